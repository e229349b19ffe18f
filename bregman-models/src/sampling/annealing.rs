use bregman_core::{check, stream};
use rayon::prelude::*;

use super::chain::{Chain, Conditionals, Independent, Pairwise};
use super::schedule::Schedule;
use super::traits::LogNormalizer;
use crate::Error;

/// Annealed importance sampling of ln Z, with a standard error.
///
/// Runs move from independent sites with roughly the model's marginals to the model itself. Like
/// any such estimate it cannot see a mode that no run reaches, and then it is too low.
#[derive(Debug, Clone)]
#[must_use]
pub struct Annealing {
    runs: usize,
    schedule: Schedule,
}

impl Default for Annealing {
    fn default() -> Self {
        Self::new()
    }
}

impl Annealing {
    /// 128 runs, lengthened up to 4096 steps until the standard error is under 0.02.
    pub fn new() -> Self {
        Self {
            runs: 128,
            schedule: Schedule {
                max_steps: 4096,
                target_error: 0.02,
            },
        }
    }

    /// Sets the number of independent runs, from 32 to 2²⁴.
    pub fn runs(self, runs: usize) -> Self {
        Self { runs, ..self }
    }

    /// Sets the most temperatures in a run.
    pub fn max_steps(mut self, max_steps: usize) -> Self {
        self.schedule.max_steps = max_steps;
        self
    }

    /// Sets the standard error at which runs are lengthened no further.
    pub fn target_error(mut self, target_error: f64) -> Self {
        self.schedule.target_error = target_error;
        self
    }

    /// Estimates the model's ln Z.
    ///
    /// # Errors
    /// If a setting is out of range, or a parameter or the estimate is not finite.
    pub fn log_normalizer(&self, model: &impl Pairwise, seed: u64) -> Result<LogNormalizer, Error> {
        check::within("the number of runs", self.runs as f64, 32.0..=16_777_216.0)?;
        self.schedule.check()?;
        check::all_finite("parameters", model.parameters())?;
        check::discrete("model", &model.domain())?;
        let (levels, conditionals) = (model.domain().levels(), model.conditionals());
        let base = marginals(&conditionals, &levels, seed);
        self.schedule.run(256, |steps| {
            let run = |index: usize| {
                let rng = stream(seed, "annealing", (steps as u64) << 24 | index as u64);
                log_weight(Chain::new(&conditionals, &levels, rng), &base, steps)
            };
            (0..self.runs).into_par_iter().map(run).collect()
        })
    }
}

/// The logarithm of one run's importance weight, whose mean is Z.
fn log_weight(mut chain: Chain<'_, impl Conditionals>, base: &Independent, steps: usize) -> f64 {
    let mut total = 0.0;
    for step in 0..steps {
        chain.tempered_sweep(base, step as f64 / steps as f64);
        let sites = base.iter().zip(&chain.states);
        let at_base: f64 = sites.map(|(law, &state)| law[usize::from(state)]).sum();
        total += chain.log_density - at_base;
    }
    total / steps as f64
}

/// The smoothed frequencies of each site's states along a few short chains.
fn marginals(conditionals: &impl Conditionals, levels: &[usize], seed: u64) -> Independent {
    const CHAINS: usize = 16;
    const SWEEPS: usize = 100;
    let mut counts: Independent = levels.iter().map(|&count| vec![1.0; count]).collect();
    for index in 0..CHAINS {
        let mut chain = Chain::new(
            conditionals,
            levels,
            stream(seed, "annealing base", index as u64),
        );
        chain.scatter((index as f64 + 0.5) / CHAINS as f64);
        (0..SWEEPS).for_each(|_| chain.sweep());
        for _ in 0..SWEEPS {
            chain.sweep();
            for (counts, &state) in counts.iter_mut().zip(&chain.states) {
                counts[usize::from(state)] += 1.0;
            }
        }
    }
    for counts in &mut counts {
        let total: f64 = counts.iter().sum();
        counts
            .iter_mut()
            .for_each(|count| *count = (*count / total).ln());
    }
    counts
}
