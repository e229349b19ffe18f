use std::fmt;

use bregman_core::Warning;

use crate::Error;
use crate::solver::Stop;

/// What a fit did, and how it ended.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// The method's name.
    pub method: String,
    /// Why the fit stopped.
    pub stop: Stop,
    /// The evaluations of the objective.
    pub passes: usize,
    /// The penalised objective, per unit of row weight.
    pub objective: f64,
    /// The largest absolute entry of its gradient, or of its least subgradient under L1.
    pub gradient_norm: f64,
    /// What the user should know.
    pub warnings: Vec<Warning>,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            method,
            stop,
            passes,
            objective,
            gradient_norm,
            warnings,
        } = self;
        write!(
            f,
            "{method} {stop} ({passes} passes, objective {objective:.6}, gradient {gradient_norm:.1e})"
        )?;
        warnings
            .iter()
            .try_for_each(|warning| write!(f, "\nwarning: {warning}"))
    }
}

/// A model at the point where its fit stopped, which is an estimate only if the fit converged.
#[derive(Debug, Clone, PartialEq)]
#[must_use = "the fit may not have converged"]
pub struct Fit<M> {
    pub(crate) model: M,
    pub(crate) log_normalizer: Option<f64>,
    pub(crate) report: Report,
    /// Whether some of the cells that it fits were drawn, not observed.
    pub(crate) imputed: bool,
}

impl<M> Fit<M> {
    /// The model, whether or not the fit converged.
    pub fn model(&self) -> &M {
        &self.model
    }

    /// The estimate −c of ln Z, from the methods that give one.
    ///
    /// It is fitted along with the parameters, so in high dimension it flatters the model.
    pub fn log_normalizer(&self) -> Option<f64> {
        self.log_normalizer
    }

    /// What the fit did, and how it ended.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// Whether the fit found an estimate.
    pub fn converged(&self) -> bool {
        self.report.stop.is_converged()
    }

    /// The model.
    ///
    /// # Errors
    /// If the fit did not converge.
    pub fn into_converged(self) -> Result<M, Error> {
        if self.converged() {
            return Ok(self.model);
        }
        Err(Error::NotConverged {
            report: self.report.to_string(),
        })
    }
}

impl<M> fmt::Display for Fit<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.report.fmt(f)
    }
}
