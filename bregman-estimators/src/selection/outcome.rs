use std::fmt;

use crate::Fit;

/// A penalty that was tried.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Candidate {
    /// The penalty, as [`l1`](crate::Estimator::l1) or [`l2`](crate::Estimator::l2) takes it.
    pub penalty: f64,
    /// Its EBIC, or its held-out loss per unit of row weight. Lower is better.
    pub score: f64,
}

/// The penalty that the data chose, and the fit to all the rows with it.
#[derive(Debug, Clone, PartialEq)]
#[must_use = "the fit may not have converged"]
pub struct Selected<M> {
    pub(super) fit: Fit<M>,
    pub(super) penalty: f64,
    pub(super) candidates: Vec<Candidate>,
}

impl<M> Selected<M> {
    /// The chosen penalty.
    pub fn penalty(&self) -> f64 {
        self.penalty
    }

    /// The penalties that were scored, from the strongest down.
    pub fn candidates(&self) -> &[Candidate] {
        &self.candidates
    }

    /// The fit. Its passes include the search, and its warnings count any degenerate folds.
    pub fn fit(&self) -> &Fit<M> {
        &self.fit
    }

    /// The fit alone.
    pub fn into_fit(self) -> Fit<M> {
        self.fit
    }
}

impl<M> fmt::Display for Selected<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.fit.fmt(f)
    }
}

/// The position of the lowest score, the earliest among equals.
pub(crate) fn best(candidates: &[Candidate]) -> usize {
    let lowest = candidates
        .iter()
        .enumerate()
        .min_by(|a, b| a.1.score.total_cmp(&b.1.score));
    lowest.map_or(0, |(position, _)| position)
}
