use bregman_core::check;

use super::traits::LogNormalizer;
use crate::Error;

/// How long annealing runs may become, and the standard error at which they are long enough.
#[derive(Debug, Clone, Copy)]
pub(super) struct Schedule {
    pub max_steps: usize,
    pub target_error: f64,
}

impl Schedule {
    pub fn check(&self) -> Result<(), Error> {
        check::at_least("the number of steps", self.max_steps, 1)?;
        check::non_negative("the target error", self.target_error)?;
        Ok(())
    }

    /// Calls `log_weights(steps)` with ever more steps, from `first`, until ln Z is precise enough.
    pub fn run(
        &self,
        first: usize,
        log_weights: impl Fn(usize) -> Vec<f64>,
    ) -> Result<LogNormalizer, Error> {
        let mut steps = self.max_steps.min(first);
        loop {
            let estimate = LogNormalizer::from_log_weights(&log_weights(steps));
            check::finite("ln Z", estimate.value)?;
            if estimate.standard_error <= self.target_error || steps == self.max_steps {
                return Ok(estimate);
            }
            steps = steps.saturating_mul(4).min(self.max_steps);
        }
    }
}
