use std::fmt;

use super::diagnose::{diverging, surplus};
use super::search::{EXACT, Found};
use crate::cp::Cp;
use crate::error::Error;

/// A fitted CP model and the account of its fit.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use = "the fit may not have converged"]
pub struct CpFit {
    /// The model, [normalised](Cp::normalized), with as many components as were asked for.
    pub cp: Cp,
    /// How far to trust it.
    pub report: Report,
}

/// How a decomposition went.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// ‖T − model‖ / ‖T‖ over the entries present, and 0 for a zero tensor. `None` for an operator, whose norm is unknown.
    pub relative_error: Option<f64>,
    /// Whether the best start met the tolerance.
    pub converged: bool,
    /// The Gauss-Newton steps of the best start, or its sweeps.
    pub iterations: usize,
    /// The starts that were run.
    pub starts: usize,
    /// Those that ended at the components returned, the best included.
    pub agreeing_starts: usize,
    /// Reasons for care.
    pub warnings: Vec<Warning>,
}

impl Report {
    /// The report of a fit that another crate made, from one start.
    #[doc(hidden)]
    pub fn of_one_start(relative_error: f64, iterations: usize, converged: bool) -> Self {
        Self {
            relative_error: Some(relative_error),
            converged,
            iterations,
            starts: 1,
            agreeing_starts: 1,
            warnings: Vec::new(),
        }
    }
}

/// A reason not to take a decomposition at face value. Components count from 0, and from 1 in the
/// message.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Warning {
    /// Every entry is zero.
    ZeroTensor,
    /// These components are zero, repeat others, or explain no more than noise would.
    Surplus(Vec<usize>),
    /// These components are large and cancel, as when no best fit of this rank exists.
    Diverging(Vec<usize>),
    /// The model is far larger where entries are missing than where they are present, so the fit
    /// does not count as converged.
    Unsupported,
    /// No second start found the components returned.
    StartsDisagreed,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |components: &[usize]| match components {
            [first, .., last] if components.len() > 3 && last - first + 1 == components.len() => {
                format!("{} to {}", first + 1, last + 1)
            }
            _ => components
                .iter()
                .map(|r| (r + 1).to_string())
                .collect::<Vec<_>>()
                .join(", "),
        };
        match self {
            Self::ZeroTensor => write!(
                f,
                "the tensor is all zero, so every weight is 0 and the factors are arbitrary"
            ),
            Self::Surplus(components) => write!(
                f,
                "surplus components ({}): they add nothing beyond noise, so a lower rank fits as well",
                list(components)
            ),
            Self::Diverging(components) => write!(
                f,
                "diverging components ({}): they are large and cancel, so no best fit of this rank may exist; try a lower rank",
                list(components)
            ),
            Self::Unsupported => write!(
                f,
                "the model runs off where entries are missing, since too few are present; try a lower rank or non-negative factors"
            ),
            Self::StartsDisagreed => write!(
                f,
                "no two starts agreed on these components: they may not be unique, or a better fit may exist"
            ),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = if self.converged {
            "converged"
        } else {
            "NOT converged"
        };
        write!(f, "{verdict} after {} steps", self.iterations)?;
        if let Some(error) = self.relative_error {
            write!(f, ", relative error {error:.4e}")?;
        }
        if self.starts > 1 {
            write!(
                f,
                "; {} of {} starts agreed",
                self.agreeing_starts, self.starts
            )?;
        }
        self.warnings
            .iter()
            .try_for_each(|warning| write!(f, "\nwarning: {warning}"))
    }
}

/// What is needed to turn a model of the scaled tensor into a [`CpFit`].
pub(super) struct Outcome {
    pub found: Found,
    /// What the tensor was divided by.
    pub norm: f64,
    pub relative_error: Option<f64>,
    /// The squared relative error that one component could fit in noise.
    pub noise_gain: f64,
}

impl Outcome {
    /// Scales the weights back, pads the model to `rank` with zero weights, and diagnoses it.
    pub(super) fn into_fit(self, rank: usize) -> Result<CpFit, Error> {
        let Found {
            best,
            starts,
            agreeing,
        } = self.found;
        let (mut cp, mut warnings) = (best.cp, Vec::new());
        let mut spare = surplus(&cp, self.noise_gain + EXACT);
        spare.extend(cp.rank()..rank);
        let cancelling = diverging(&cp);
        warnings.extend((self.norm == 0.0).then_some(Warning::ZeroTensor));
        warnings.extend((!spare.is_empty()).then_some(Warning::Surplus(spare)));
        warnings.extend((!cancelling.is_empty()).then_some(Warning::Diverging(cancelling)));
        warnings.extend((starts > 1 && agreeing == 1).then_some(Warning::StartsDisagreed));

        cp.weights
            .iter_mut()
            .for_each(|weight| *weight *= self.norm);
        if cp.weights.iter().any(|weight| !weight.is_finite()) {
            return Err(Error::Overflow);
        }
        cp.weights.resize(rank, 0.0);
        for factor in &mut cp.factors {
            let rows = factor.nrows();
            factor.resize_with(rows, rank, |i, r| f64::from(i == r % rows));
        }
        let report = Report {
            relative_error: self.relative_error,
            converged: best.converged,
            iterations: best.iterations,
            starts,
            agreeing_starts: agreeing,
            warnings,
        };
        Ok(CpFit { cp, report })
    }
}
