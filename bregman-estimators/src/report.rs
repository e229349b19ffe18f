//! How a fit ended.

use std::fmt;

use bregman_core::Warning;

/// Why a fit stopped.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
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
    /// The objective has a minimum, but the noise is too far from the data for it to be trusted.
    DistantNoise,
    /// The estimate still drifted when an imputation reached its limit on rounds.
    Unsettled,
    /// The model's chains mix too slowly to bring its means to the data's.
    Unmixed,
    /// The loss on held-out rows had stopped falling. The estimate is the step where it was least.
    HeldOut,
}

impl Stop {
    /// Whether the fit found an estimate.
    pub fn is_converged(self) -> bool {
        matches!(self, Self::Converged | Self::HeldOut)
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Converged => "converged",
            Self::HeldOut => "stopped where the held-out loss was least",
            Self::MaxPasses => "not converged: the limit on passes was reached",
            Self::Cancelled => "not converged: cancelled",
            Self::Stalled => "not converged: no step lowers the objective",
            Self::Diverged => "not converged: the objective falls without bound",
            Self::NoFiniteEstimate => "not converged: no finite estimate exists",
            Self::NoDistribution => "not converged: the minimum is no distribution",
            Self::Unmixed => "not converged: the Markov chains mix too slowly",
            Self::DistantNoise => "not converged: the noise is too far from the data",
            Self::Unsettled => "not converged: the imputation had not settled",
        })
    }
}

/// What a fit did, and how it ended.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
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

impl Report {
    /// The message, with columns called by `names` instead of by position.
    pub fn with_names(&self, names: &[String]) -> String {
        let Self {
            method,
            stop,
            passes,
            objective,
            gradient_norm,
            warnings,
        } = self;
        let summary = format!(
            "{method} {stop} ({passes} passes, objective {objective:.6}, gradient {gradient_norm:.1e})"
        );
        warnings.iter().fold(summary, |text, warning| {
            text + "\nwarning: " + &warning.with_names(names)
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.with_names(&[]))
    }
}
