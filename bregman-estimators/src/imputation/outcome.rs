use std::fmt;

use bregman_core::Samples;

use crate::Fit;

/// The outcome of an [`Imputation`](crate::Imputation).
#[derive(Debug, Clone, PartialEq)]
#[must_use = "the fit may not have converged"]
pub struct Imputed<M> {
    pub(super) fit: Fit<M>,
    pub(super) rounds: usize,
    pub(super) completion: Samples,
}

impl<M> Imputed<M> {
    /// The last fit. Its passes are those of all the rounds, and its objective is on the draws.
    pub fn fit(&self) -> &Fit<M> {
        &self.fit
    }

    /// The fit alone.
    pub fn into_fit(self) -> Fit<M> {
        self.fit
    }

    /// The number of fits and searches that were made.
    pub fn rounds(&self) -> usize {
        self.rounds
    }

    /// The distinct rows of the table with each gap filled by one draw from the model.
    pub fn completion(&self) -> &Samples {
        &self.completion
    }
}

impl<M> fmt::Display for Imputed<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.fit.fmt(f)
    }
}
