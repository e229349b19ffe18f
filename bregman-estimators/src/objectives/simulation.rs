//! The draws from which maximum likelihood estimates its gradient, and how noisy that is.

use std::sync::{Arc, OnceLock};

use bregman_core::kernel::simd::add_scaled;
use bregman_core::rand::RngExt;
use bregman_core::shared::chains::{self, Population, Schedule, Search, Sweeper};
use bregman_core::{Footprint, Model, Monitor, Objective, RowBuffer, Samples, stream};

use super::any_discrete::AnyDiscrete;
use super::drawn_likelihood::{DrawnLikelihood, gradient_sum};
use crate::Error;

/// The groups of chains whose differences show the noise.
const GROUPS: usize = 32;
/// The chains that search for modes in each round.
const CHAINS: usize = 128;
/// The most annealing runs, if the modes need weighing.
const MOST_RUNS: usize = 8192;
/// A round has an annealing run for every so many of its sweeps.
const SWEEPS_A_RUN: usize = 256;
/// The most draws of a round, for each row of [`reference_rows`].
const DRAWS_A_ROW: f64 = 12.0;
/// The nominal seconds of the longest round.
const MOST_SECONDS: f64 = 30.0;

/// The size of the table whose standard errors measure a fit to `rows` rows.
pub(crate) fn reference_rows(rows: f64) -> f64 {
    rows.clamp(1000.0, 4096.0)
}

/// A model's chains, which persist from one round of a fit to the next.
pub struct Simulation {
    copy: Box<dyn Fn() -> Box<dyn Model> + Send>,
    data: Samples,
    seed: u64,
    /// Where the last round's chains ended.
    ends: Vec<Vec<u8>>,
    /// The steps that their annealing needed.
    steps: usize,
}

/// What one round's draws show at their point.
pub(crate) struct Round {
    /// The likelihood nearby.
    pub objective: Box<dyn Objective>,
    /// Once it is set, the objective's preconditioner is the inverse of this diagonal.
    pub diagonal: Arc<OnceLock<Vec<f64>>>,
    /// The variance of each entry of ∇θ ln p under the model.
    pub variances: Vec<f64>,
    /// The Monte Carlo variance of its mean.
    pub noise: Vec<f64>,
    /// The most sweeps that a round of this model may make.
    pub most_sweeps: usize,
}

impl Simulation {
    pub(crate) fn new<M: Model + Clone + 'static>(model: &M, data: &Samples, seed: u64) -> Self {
        let model = model.clone();
        Self {
            copy: Box::new(move || Box::new(model.clone())),
            data: data.merged(),
            seed,
            ends: Vec::new(),
            steps: 0,
        }
    }

    /// The peak bytes of a round, while the last one's objective is still there.
    pub(crate) fn memory(footprint: &Footprint) -> f64 {
        let workload = &footprint.workload;
        let rows = (DRAWS_A_ROW * reference_rows(workload.total_weight)) as usize;
        let draws = workload.with_rows(rows);
        let kept = 2.0 * (footprint.model + footprint.cache + workload.bytes()) + draws.bytes();
        let drawing = chains::memory(footprint, CHAINS, MOST_RUNS, rows);
        let sums = footprint.vectors(4.0) + draws.sum_bytes(footprint.parameters);
        kept + drawing.max(sums + 2.0 * draws.bytes() + draws.merging().peak())
    }

    fn model_at(&self, point: &[f64]) -> AnyDiscrete {
        let mut model = AnyDiscrete((self.copy)());
        model.parameters_mut().copy_from_slice(point);
        model
    }

    /// The data and the last chains, with half of the weight each.
    ///
    /// The chains count alike, so that a mode which the fit has made light is still watched.
    fn starts(&self) -> Result<Samples, Error> {
        let (domain, data) = (self.data.domain(), &self.data);
        let mut cells = RowBuffer::zeros(domain, self.ends.len());
        cells.states_mut().copy_from_slice(&self.ends.concat());
        cells.extend(data.rows());
        let mut weights = vec![data.total_weight() / self.ends.len() as f64; self.ends.len()];
        weights.extend(data.weights());
        Ok(Samples::new(domain.clone(), cells)?.with_weights(weights)?)
    }

    /// Draws from the model at `point`, with about this many sweeps.
    pub(crate) fn round(
        &mut self,
        point: &[f64],
        sweeps: usize,
        monitor: &Monitor,
    ) -> Result<Round, Error> {
        self.seed = stream(self.seed, "likelihood round", 0).random();
        let model = self.model_at(point);
        let sweeper = Sweeper::new(&model).monitor(monitor);
        let most_rows = DRAWS_A_ROW * reference_rows(self.data.total_weight());
        let (rows, starts) = ((sweeps / 2).min(most_rows as usize), self.starts()?);
        let search = Search {
            chains: CHAINS,
            sweeps: (sweeps / (2 * CHAINS)).clamp(128, 4096),
            starts: Some(&starts),
        };
        let runs = (sweeps / SWEEPS_A_RUN).clamp(256, MOST_RUNS);
        let schedule = Schedule {
            runs,
            first_steps: (self.steps / 2).max(16),
            max_steps: (sweeps / runs).max(128),
            target_error: (0.5 / runs as f64).sqrt(),
            even_share: 0.25,
        };
        let population = sweeper.population(search, schedule, self.seed)?;
        let each = (rows / population.ends.len()).max(1);
        let rows = each * population.ends.len();
        let cells = sweeper.draw(&population.ends, rows, (sweeps / rows).max(1), self.seed)?;
        let most_sweeps = sweeper.sweeps_in(MOST_SECONDS);
        drop(sweeper);
        let draws = Samples::new(model.domain(), cells)?;
        let (variances, noise) = self.scatter(&model, &draws, &population);
        let shares = population
            .shares()
            .into_iter()
            .map(|share| share / each as f64);
        let draws = draws
            .with_weights(Vec::from_iter(shares).repeat(each))?
            .merged();
        (self.ends, self.steps) = (population.ends, population.steps.unwrap_or(0));
        let objective = DrawnLikelihood::new(model.0, &self.data, draws);
        Ok(Round {
            diagonal: objective.diagonal.clone(),
            objective: Box::new(objective),
            variances,
            noise,
            most_sweeps,
        })
    }

    /// The variance of ∇θ ln p, and that of its mean over the draws.
    ///
    /// A model gives only sums of gradients. The squares of the groups' centred sums add up to the
    /// second variance, and they add up to the first if each row has a random sign.
    fn scatter(
        &self,
        model: &dyn Model,
        draws: &Samples,
        chains: &Population,
    ) -> (Vec<f64>, Vec<f64>) {
        let (count, shares) = (chains.ends.len(), chains.shares());
        let share = |row: usize| shares[row % count] * count as f64 / draws.len() as f64;
        let [mut means, mut sums, mut variances, mut noise] =
            [(); 4].map(|()| vec![0.0; model.parameters().len()]);
        let all: Vec<f64> = (0..draws.len()).map(share).collect();
        gradient_sum(model, draws.rows(), &all, &mut means);
        let mut rng = stream(self.seed, "signs", 0);
        for group in 0..GROUPS {
            let (mut cells, mut plain) = (RowBuffer::zeros(draws.domain(), 0), Vec::new());
            for row in (0..draws.len()).filter(|row| row % count % GROUPS == group) {
                cells.extend(draws.rows().block(row..row + 1));
                plain.push(all[row]);
            }
            let signed = |share: &f64| share.sqrt().copysign(rng.random::<f64>() - 0.5);
            let signed: Vec<f64> = plain.iter().map(signed).collect();
            for (weights, squares) in [(&plain, &mut noise), (&signed, &mut variances)] {
                gradient_sum(model, cells.rows(), weights, &mut sums);
                add_scaled(&mut sums, -weights.iter().sum::<f64>(), &means);
                for (square, sum) in squares.iter_mut().zip(&sums) {
                    *square += sum * sum;
                }
            }
        }
        (variances, noise)
    }

    /// The mean of ln Z − ln p at `point`, to about 0.05.
    pub(crate) fn loss(&self, point: &[f64], monitor: &Monitor) -> Result<f64, Error> {
        let (model, starts) = (self.model_at(point), self.starts()?);
        let sweeper = Sweeper::new(&model).monitor(monitor);
        let search = Search {
            chains: CHAINS,
            sweeps: 128,
            starts: Some(&starts),
        };
        let schedule = Schedule {
            runs: 256,
            first_steps: 32,
            max_steps: 1024,
            target_error: 0.05,
            even_share: 0.2,
        };
        let weighed =
            sweeper.weigh(&sweeper.find_modes(search, self.seed)?, schedule, self.seed)?;
        Ok(weighed.log_normalizer - self.data.mean(&model.log_densities(&self.data)?)?)
    }
}
