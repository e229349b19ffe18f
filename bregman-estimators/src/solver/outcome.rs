use std::fmt;

/// Why a fit stopped.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// The gradient fell below the tolerance or, for a model with kinks, the objective settled.
    Converged,
    /// The limit on passes was reached.
    MaxPasses,
    /// The progress callback asked to stop.
    Cancelled,
    /// No step lowers the objective, though the gradient is above the tolerance.
    Stalled,
    /// The objective falls without bound.
    Diverged,
    /// The objective is bounded, but only approaches its infimum as parameters grow.
    NoFiniteEstimate,
    /// The objective has a minimum, but the density there has no finite integral.
    NoDistribution,
    /// The estimate still drifted when an imputation reached its limit on rounds.
    Unsettled,
}

impl Stop {
    /// Whether the fit found an estimate.
    pub fn is_converged(self) -> bool {
        self == Self::Converged
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Converged => "converged",
            Self::MaxPasses => "not converged: the limit on passes was reached",
            Self::Cancelled => "not converged: cancelled",
            Self::Stalled => "not converged: no step lowers the objective",
            Self::Diverged => "not converged: the objective falls without bound",
            Self::NoFiniteEstimate => "not converged: no finite estimate exists",
            Self::NoDistribution => "not converged: the minimum is no distribution",
            Self::Unsettled => "not converged: the imputation had not settled",
        })
    }
}

/// Where the solver stands.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// Evaluations of the objective so far.
    pub passes: usize,
    /// The objective.
    pub objective: f64,
    /// The largest absolute entry of its gradient.
    pub gradient_norm: f64,
}

/// Where the solver ended, and why.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[must_use = "the solver may not have converged"]
pub struct Solution {
    /// Why it stopped.
    pub stop: Stop,
    /// Its last state.
    pub progress: Progress,
}
