use bregman_core::shared::chains::{self, Schedule};
use bregman_core::{Discrete, Footprint, Monitor, Samples, check};

use super::effort::Effort;
use super::traits::LogNormalizer;
use crate::Error;

const MOST_RUNS: usize = 1024;

/// Annealed importance sampling (Neal, 2001) of any [`Discrete`] model's ln Z, with its error.
///
/// Chains first search for the modes, as those of [`Gibbs`](crate::Gibbs) do. Runs then move to the
/// model from a mixture of laws of independent sites, with one near each mode and the uniform one.
/// If a mode escapes both the search and the runs, the estimate is too low.
///
/// ```
/// use bregman_models::{Annealing, Boltzmann};
///
/// let found = Annealing::new().log_normalizer(&Boltzmann::zeros(40)?, 0)?;
/// assert!((found.value - 40.0 * 2f64.ln()).abs() < 3.0 * found.standard_error);
/// # Ok::<(), bregman_models::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Annealing {
    effort: Effort,
    runs: Option<usize>,
    max_steps: Option<usize>,
    target_error: Option<f64>,
}

impl Annealing {
    /// 1024 runs, lengthened up to 4096 steps until the standard error is under 0.02. A large
    /// model has fewer and shorter runs, down to 128 of 256 steps.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the number of independent runs, from 32 to 2²⁴.
    pub fn runs(mut self, runs: usize) -> Self {
        self.runs = Some(runs);
        self
    }

    /// Sets the most temperatures in a run.
    pub fn max_steps(mut self, max_steps: usize) -> Self {
        self.max_steps = Some(max_steps);
        self
    }

    /// Sets the standard error at which runs are lengthened no further.
    pub fn target_error(mut self, target_error: f64) -> Self {
        self.target_error = Some(target_error);
        self
    }

    /// Multiplies the work of every stage that has no setting of its own, by 0.01 to 10,000.
    pub fn effort(mut self, effort: f64) -> Self {
        self.effort.factor = effort;
        self
    }

    /// Starts some of the chains that search for modes at these rows, such as the data.
    pub fn starts(mut self, starts: Samples) -> Self {
        self.effort.starts = Some(starts);
        self
    }

    /// Tells `monitor` of the progress, and lets it cancel.
    pub fn monitor(mut self, monitor: Monitor) -> Self {
        self.effort.monitor = monitor;
        self
    }

    /// The peak bytes that an estimate takes.
    pub fn memory(&self, footprint: &Footprint) -> f64 {
        let runs = self.runs.unwrap_or(MOST_RUNS);
        chains::memory(footprint, self.effort.most_chains(), runs, 0)
    }

    /// Estimates the model's ln Z.
    ///
    /// # Errors
    /// If a setting is out of range, a parameter or the estimate is not finite, or it is cancelled.
    pub fn log_normalizer(&self, model: &impl Discrete, seed: u64) -> Result<LogNormalizer, Error> {
        let (effort, sweeper) = (&self.effort, self.effort.sweeper(model)?);
        let budget = effort.annealing_sweeps(&sweeper);
        let runs = self.runs.unwrap_or((budget / 2048).clamp(128, MOST_RUNS));
        check::within("the number of runs", runs as f64, 32.0..=16_777_216.0)?;
        let max_steps = self.max_steps.unwrap_or(effort.most_steps(budget / runs));
        let target_error = self.target_error.unwrap_or(0.02 / effort.factor.sqrt());
        let schedule = Schedule {
            runs,
            first_steps: effort.times(64),
            max_steps: check::at_least("the number of steps", max_steps, 1)?,
            target_error: check::non_negative("the target error", target_error)?,
            even_share: 0.2,
        };
        let modes = sweeper.find_modes(effort.search(&sweeper), seed)?;
        let weighed = sweeper.weigh(&modes, schedule, seed)?;
        Ok(LogNormalizer {
            value: weighed.log_normalizer,
            standard_error: weighed.standard_error,
        })
    }
}
