use bregman_core::shared::chains::{self, Schedule};
use bregman_core::{Discrete, Footprint, Monitor, Samples, check};

use super::effort::Effort;
use super::traits::Draws;
use crate::Error;

/// The most chains that draw rows when modes are weighed. They fix a mode's share to about 0.01.
const MOST_RUNS: usize = 4096;

/// Gibbs sampling (Geman and Geman, 1984) of any [`Discrete`] model, which finds and weighs modes.
///
/// Many chains start far apart. If they agree, the rows come from them. If not, the modes that
/// they found are weighed as by [`Annealing`](crate::Annealing), and chains are shared out among
/// the modes by weight. No method can be sure to find a mode that only a few rows lead to, so give
/// the data as [`starts`](Self::starts) if you have them.
///
/// ```
/// use bregman_models::{Boltzmann, Gibbs};
///
/// // Thirty spins that hold each other in line, so that no chain ever turns them over.
/// let couplings: Vec<f64> = (0..900).map(|k| if k % 31 == 0 { 0.0 } else { 0.2 }).collect();
/// let model = Boltzmann::from_spins(&[0.0; 30], &couplings)?;
/// let draws = Gibbs::new().sample(&model, 1000, 0)?;
/// let up = draws.samples.rows().state_rows().filter(|row| row[0] == 1).count();
/// assert!(draws.is_reliable() && (470..530).contains(&up));
/// # Ok::<(), bregman_models::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Gibbs {
    effort: Effort,
    thinning: Option<usize>,
}

impl Gibbs {
    /// Up to 256 chains, and fewer for a large model, each with 1000 sweeps of burn-in and 10
    /// between rows.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the number of chains that search for modes, from 2 to 65536.
    pub fn chains(mut self, chains: usize) -> Self {
        self.effort.chains = Some(chains);
        self
    }

    /// Sets the sweeps that each chain makes before its first row, at least 4.
    pub fn burn_in(mut self, burn_in: usize) -> Self {
        self.effort.burn_in = Some(burn_in);
        self
    }

    /// Sets the sweeps between the rows of a chain, at least 1.
    pub fn thinning(mut self, thinning: usize) -> Self {
        self.thinning = Some(thinning);
        self
    }

    /// Multiplies the work of every stage that has no setting of its own, by 0.01 to 10,000.
    pub fn effort(mut self, effort: f64) -> Self {
        self.effort.factor = effort;
        self
    }

    /// Starts some of the chains at these rows, such as the data.
    pub fn starts(mut self, starts: Samples) -> Self {
        self.effort.starts = Some(starts);
        self
    }

    /// Tells `monitor` of the progress, and lets it cancel.
    pub fn monitor(mut self, monitor: Monitor) -> Self {
        self.effort.monitor = monitor;
        self
    }

    /// The peak bytes that drawing `rows` rows takes, with the rows.
    pub fn memory(&self, footprint: &Footprint, rows: usize) -> f64 {
        chains::memory(footprint, self.effort.most_chains(), MOST_RUNS, rows)
    }

    /// Draws `rows` rows, taking them from the chains in turn.
    ///
    /// # Errors
    /// If a setting is out of range, `rows` is zero, a parameter is not finite, or it is cancelled.
    pub fn sample(&self, model: &impl Discrete, rows: usize, seed: u64) -> Result<Draws, Error> {
        let sweeper = self.effort.sweeper(model)?;
        let thinning = self.thinning.unwrap_or(self.effort.times(10));
        check::at_least("the thinning", thinning, 1)?;
        check::at_least("the number of rows", rows, 1)?;
        check::allocation::<f64>("sample", &[rows, model.domain().columns()])?;
        let budget = self.effort.annealing_sweeps(&sweeper);
        let runs = rows.min(budget / 1024).clamp(256, MOST_RUNS);
        let schedule = Schedule {
            runs,
            first_steps: self.effort.times(32),
            max_steps: self.effort.most_steps(budget / runs),
            target_error: (0.5 / runs as f64).sqrt(),
            even_share: 0.1,
        };
        let population = sweeper.population(self.effort.search(&sweeper), schedule, seed)?;
        let starts = population.resampled(rows.min(population.ends.len()), seed);
        let cells = sweeper.draw(&starts, rows, thinning, seed)?;
        Ok(Draws {
            r_hat: Some(population.r_hat),
            effective_chains: population.steps.map(|_| population.effective_size()),
            ..Draws::exact(Samples::new(model.domain(), cells)?)
        })
    }
}
