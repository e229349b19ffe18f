use std::time::Duration;

use crate::{Error, Estimate, Report};

/// One estimator's row in a [`Comparison`](crate::Comparison).
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Standing {
    /// The name that it was entered under.
    pub name: String,
    /// How it did, or why it has no score.
    pub outcome: Result<Marks, Error>,
    /// The time that building it and choosing its penalty took.
    pub tuning_time: Duration,
}

/// How an estimator did.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Marks {
    /// The mean score of the held-out rows. Higher is better.
    pub score: Estimate,
    /// The score less the best estimator's.
    ///
    /// Its error is that of the differences row by row, which is far below that of either score.
    /// Both errors are over held-out rows alone: other training rows would give other fits.
    pub difference: Estimate,
    /// The L2 penalty that cross-validation chose.
    pub l2: f64,
    /// The report of the fit with that penalty.
    pub report: Report,
    /// The time of that one fit, from a cold start.
    pub fit_time: Duration,
}
