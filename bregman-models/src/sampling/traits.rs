use bregman_core::Samples;

use crate::Error;

/// A model that rows can be drawn from.
pub trait Sample {
    /// Draws `rows` rows: exactly where that is possible, and otherwise from Markov chains.
    fn sample(&self, rows: usize, seed: u64) -> Result<Draws, Error>;
}

/// Rows drawn from a model, and how far to trust them.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Draws {
    /// The rows.
    pub samples: Samples,
    /// The Gelman-Rubin statistic of the chains, near 1 if they agree; `None` for exact draws.
    pub r_hat: Option<f64>,
    /// If the chains kept to different modes and were weighed, how many of equal weight they count
    /// for. A mode's share of the rows has a standard error of at most 0.5 over the root of this.
    pub effective_chains: Option<f64>,
    /// The share of proposals that were accepted; `None` where none can be rejected.
    pub acceptance: Option<f64>,
}

impl Draws {
    pub(crate) fn exact(samples: Samples) -> Self {
        Self {
            samples,
            r_hat: None,
            effective_chains: None,
            acceptance: None,
        }
    }

    /// Whether the draws are exact, or their chains agree (R-hat under 1.1), or their modes were
    /// weighed by at least 100 effective chains.
    pub fn is_reliable(&self) -> bool {
        match self.effective_chains {
            Some(chains) => chains >= 100.0,
            None => self.r_hat.is_none_or(|r_hat| r_hat < 1.1),
        }
    }
}

/// A model whose normaliser Z can be computed or estimated.
pub trait Normalize {
    /// ln Z: exact where that is possible, and otherwise an estimate with its error.
    fn log_normalizer(&self, seed: u64) -> Result<LogNormalizer, Error>;
}

/// The logarithm of a model's normaliser, and how far to trust it.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct LogNormalizer {
    /// ln Z.
    pub value: f64,
    /// Its Monte Carlo standard error; 0 if it is exact.
    pub standard_error: f64,
}

impl LogNormalizer {
    pub(crate) fn exact(value: f64) -> Self {
        Self {
            value,
            standard_error: 0.0,
        }
    }

    /// The logarithm of the mean of importance weights, with its error by the delta method.
    pub(crate) fn from_log_weights(log_weights: &[f64]) -> Self {
        let count = log_weights.len() as f64;
        let value = bregman_core::math::log_sum_exp(log_weights) - count.ln();
        let squares: f64 = log_weights
            .iter()
            .map(|w| (w - value).exp_m1().powi(2))
            .sum();
        Self {
            value,
            standard_error: (squares / (count * (count - 1.0))).sqrt(),
        }
    }

    /// Whether the standard error is under 0.25.
    ///
    /// Above that a few importance weights carry the estimate. It is then probably too low, and
    /// by more than its error says.
    pub fn is_reliable(&self) -> bool {
        self.standard_error < 0.25
    }
}
