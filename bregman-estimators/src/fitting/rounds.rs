//! Maximum likelihood by chains: rounds that draw from the model, test it, and step.

use bregman_core::kernel::simd::{dot, largest_magnitude};
use bregman_core::{Model, Objective};

use super::problem::{Problem, Strengths};
use crate::objectives::{Round, Simulation, reference_rows};
use crate::solver::{Progress, Solution, Solver, Watch};
use crate::{Error, Stop};

/// The gradient of a converged fit, in standard errors of the data's own means: its root mean
/// square, and its largest entry.
const TOLERANCES: (f64, f64) = (0.5, 3.0);
/// The Monte Carlo error, in the same units, that leaves room to meet them.
const WANTED_NOISE: f64 = 0.35;
const FIRST_SWEEPS: usize = 16_384;
/// The passes over one round's draws: with the model's preconditioner, and then with a diagonal one.
const PASSES: (usize, usize) = (16, 10);
/// The rounds without a gain after which the chains get more sweeps, or else the fit ends.
const PATIENCE: usize = 4;

/// The size of a gradient, in standard errors of the data's means.
#[derive(Debug, Clone, Copy)]
struct Misfit {
    typical: f64,
    largest: f64,
    /// The part of `typical` that the draws' own noise explains.
    noise: f64,
}

impl Misfit {
    fn new(gradient: &[f64], variances: &[f64], noise: &[f64], rows: f64) -> Self {
        let (mut squares, mut noises, mut count, mut largest) = (0.0, 0.0, 0.0, 0.0f64);
        for (k, slope) in gradient.iter().enumerate().filter(|(_, g)| **g != 0.0) {
            // One row is the least error of a count, and a feature that never varies counts less.
            let variance = variances[k] + 1.0 / rows;
            let square = slope * slope * rows / variance;
            squares += square;
            noises += noise[k] * rows / variance;
            count += variances[k] / variance;
            largest = largest.max(square);
        }
        Self {
            typical: (squares / count.max(1.0)).sqrt(),
            largest: largest.sqrt(),
            noise: (noises / count.max(1.0)).sqrt(),
        }
    }

    /// At most 1 if the fit has converged.
    fn excess(&self) -> f64 {
        (self.typical.max(self.noise) / TOLERANCES.0).max(self.largest / TOLERANCES.1)
    }
}

/// The sweeps of a round, which grow only when noise is what holds the fit back.
struct Work {
    sweeps: usize,
    best: f64,
    idle: usize,
}

impl Work {
    /// Takes in a round's misfit. False if nothing more can be gained.
    fn goes_on(&mut self, misfit: Misfit, most: usize) -> bool {
        let gained = misfit.excess() < 0.9 * self.best;
        (self.best, self.idle) = match gained {
            true => (misfit.excess(), 0),
            false => (self.best, self.idle + 1),
        };
        let noisy = misfit.noise > 1.2 * WANTED_NOISE && misfit.typical < 2.0 * misfit.noise;
        if (noisy || self.idle >= PATIENCE) && self.sweeps < most {
            let growth = (misfit.noise / WANTED_NOISE).powi(2).clamp(2.0, 4.0);
            self.sweeps = most.min((growth * self.sweeps as f64) as usize);
            (self.best, self.idle) = (f64::INFINITY, 0);
        }
        self.idle < PATIENCE
    }
}

impl<M: Model + Clone> Problem<M> {
    /// Moves the point to the maximum of the likelihood. The objective must be that of its
    /// stand-in, which gives the start unless the model is already fitted.
    pub fn simulate(
        &mut self,
        mut simulation: Simulation,
        solver: &Solver,
        strengths: Strengths,
        watch: &mut Watch<'_>,
    ) -> Result<Solution, Error> {
        let is_zero = |range: std::ops::Range<usize>| self.point[range].iter().all(|&j| j == 0.0);
        let fresh = self.objective.layout.penalised_ranges().all(is_zero);
        let penalised = strengths.l1 > 0.0 || strengths.l2 > 0.0;
        let mut last = Solution {
            stop: Stop::Converged,
            progress: Progress {
                passes: 0,
                objective: f64::NAN,
                gradient_norm: f64::NAN,
                parameters: &[],
            },
        };
        if fresh || !penalised {
            last = self.solve_watched(solver, strengths, watch)?;
            // Where the likelihood has no maximum, neither has the pseudolikelihood.
            if last.stop.is_converged() && !penalised {
                last = self.confirm(solver, last)?;
            }
            if matches!(last.stop, Stop::Cancelled | Stop::NoFiniteEstimate) {
                return Ok(last);
            }
        }
        let progress = &mut last.progress;
        last.stop = match self.rounds(&mut simulation, solver, strengths, progress, watch) {
            Err(Error::Input(bregman_core::Error::Cancelled)) => Stop::Cancelled,
            ended => ended?,
        };
        Ok(last)
    }

    fn rounds(
        &mut self,
        simulation: &mut Simulation,
        solver: &Solver,
        strengths: Strengths,
        progress: &mut Progress,
        watch: &mut Watch<'_>,
    ) -> Result<Stop, Error> {
        self.objective.ridge.weights = strengths.l2 / self.total_weight;
        let (l1, rows) = (
            strengths.l1 / self.total_weight,
            reference_rows(self.total_weight),
        );
        let mut work = Work {
            sweeps: FIRST_SWEEPS,
            best: f64::INFINITY,
            idle: 0,
        };
        let mut steps = 0;
        let stop = loop {
            let Round {
                objective,
                diagonal,
                variances,
                noise,
                most_sweeps,
            } = simulation.round(&self.point, work.sweeps, &solver.monitor)?;
            (self.objective.loss, self.descent) = (objective, None);
            let [mut gradient, mut least] = [(); 2].map(|()| vec![0.0; self.point.len()]);
            self.objective.evaluate(&self.point, &mut gradient);
            (self.lasso()).least_subgradient(l1, &self.point, &gradient, &mut least);
            let misfit = Misfit::new(&least, &variances, &noise, rows);
            progress.passes += 1;
            progress.gradient_norm = largest_magnitude(&least);
            drop((gradient, least, noise));
            // Means alone hide errors along directions of little variance, which steps remove.
            if misfit.excess() <= 1.0 && steps >= 3 {
                break Stop::Converged;
            }
            if progress.passes >= solver.max_passes {
                break Stop::MaxPasses;
            }
            if !work.goes_on(misfit, most_sweeps.max(8 * rows as usize)) {
                break Stop::Unmixed;
            }
            let mut step = |problem: &mut Self, passes: usize| {
                let left = solver.max_passes.saturating_sub(progress.passes).max(1);
                let found = problem.solve_watched(
                    &solver.clone().max_passes(passes.min(left)),
                    strengths,
                    watch,
                )?;
                progress.passes += found.progress.passes;
                match found.stop {
                    Stop::Cancelled => Err(Error::from(bregman_core::Error::Cancelled)),
                    _ => Ok(()),
                }
            };
            step(self, PASSES.0)?;
            // A solve that is cut short leaves a gradient along the few directions in which all
            // the means move together. A diagonal preconditioner takes those first.
            diagonal.get_or_init(|| variances.iter().map(|v| v + 1.0 / rows).collect());
            self.descent = None;
            step(self, PASSES.1)?;
            steps += 1;
        };
        let squares =
            |range: std::ops::Range<usize>| dot(&self.point[range.clone()], &self.point[range]);
        let terms = self.objective.ridge.terms(&self.objective.layout);
        let ridge: f64 = terms
            .map(|(range, strength)| strength * squares(range))
            .sum();
        let penalty = ridge + l1 * self.lasso().value(&self.point);
        progress.objective = simulation.loss(&self.point, &solver.monitor)? + penalty;
        Ok(stop)
    }
}
