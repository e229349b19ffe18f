use std::fmt;

use crate::{Error, Report};

/// A model at the point where its fit stopped, which is an estimate only if the fit converged.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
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

    /// Takes the model, whether or not the fit converged. See [`into_converged`](Self::into_converged).
    pub fn into_model(self) -> M {
        self.model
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

    /// The error of a caller that needed this fit to converge.
    pub(crate) fn into_error(self) -> Error {
        Error::NotConverged {
            report: Box::new(self.report),
        }
    }

    /// The model.
    ///
    /// # Errors
    /// If the fit did not converge.
    pub fn into_converged(self) -> Result<M, Error> {
        if self.converged() {
            return Ok(self.model);
        }
        Err(self.into_error())
    }
}

impl<M> fmt::Display for Fit<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.report.fmt(f)
    }
}
