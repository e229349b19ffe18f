use bregman_core::check;

use crate::Error;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Criterion {
    Ebic { gamma: f64 },
    CrossValidation { folds: usize },
}

/// How to choose a penalty from the data.
///
/// Penalties are tried from the strongest down, each from the solution before it, until the score
/// has stopped improving.
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct Tuning {
    pub(crate) criterion: Criterion,
    penalties: Option<Vec<f64>>,
}

impl Tuning {
    /// By the extended Bayesian information criterion, which aims at the true set of edges.
    ///
    /// `gamma` = 0 gives BIC, and larger values sparser models. 0.25 is customary.
    pub fn ebic(gamma: f64) -> Self {
        Self {
            criterion: Criterion::Ebic { gamma },
            penalties: None,
        }
    }

    /// By the method's own loss on held-out rows, which aims at prediction. 5 folds are customary.
    pub fn cross_validation(folds: usize) -> Self {
        Self {
            criterion: Criterion::CrossValidation { folds },
            penalties: None,
        }
    }

    /// Tries all of these penalties, instead of a grid that is derived from the data.
    pub fn penalties(self, penalties: Vec<f64>) -> Self {
        Self {
            penalties: Some(penalties),
            ..self
        }
    }

    /// Checks the settings, and returns the caller's penalties from the strongest down.
    pub(crate) fn checked_penalties(&self) -> Result<Option<Vec<f64>>, Error> {
        if let Criterion::Ebic { gamma } = self.criterion {
            check::non_negative("the γ of EBIC", gamma)?;
        }
        let Some(mut penalties) = self.penalties.clone() else {
            return Ok(None);
        };
        check_penalties(&penalties)?;
        penalties.sort_by(|a, b| b.total_cmp(a));
        penalties.dedup();
        Ok(Some(penalties))
    }
}

pub(super) fn check_penalties(penalties: &[f64]) -> Result<(), Error> {
    check::at_least("the number of penalties", penalties.len(), 1)?;
    let usable = |penalty: f64| penalty.is_finite() && penalty > 0.0;
    Ok(check::entries(
        "penalties",
        penalties,
        "finite and positive",
        usable,
    )?)
}
