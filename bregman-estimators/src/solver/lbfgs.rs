use bregman_core::kernel::check;
use bregman_core::kernel::simd::{add_scaled, dot, largest_magnitude};
use bregman_core::{Objective, Preconditioner, Ridge};

use super::history::History;
use super::line_search::{Trial, search};
use super::outcome::{Progress, Solution, Stop};
use super::settings::Solver;
use crate::Error;

/// An objective that has fallen by this many times its starting size has no lower bound.
const BOTTOMLESS: f64 = 1e20;

/// An objective has settled if this many steps lower it by less than this share of the tolerance.
const SETTLED: (usize, f64) = (10, 1e-2);

impl Solver {
    /// Minimises `objective` from `point`, and leaves the best point found there.
    ///
    /// # Errors
    /// If a setting is out of range, the point has the wrong length, or the objective is not
    /// finite at the start. Failing to converge is no error: see [`Solution::stop`].
    pub fn minimize(
        &self,
        objective: &mut dyn Objective,
        point: &mut [f64],
    ) -> Result<Solution, Error> {
        self.resume(objective, point, 0)
    }

    /// As [`minimize`](Self::minimize), with `passes` of the limit already spent.
    pub(crate) fn resume(
        &self,
        objective: &mut dyn Objective,
        point: &mut [f64],
        passes: usize,
    ) -> Result<Solution, Error> {
        self.check()?;
        check::length("parameters", objective.dimension(), point.len())?;
        check::all_finite("starting parameters", point)?;
        let mut run = Run::start(objective, point, passes)?;
        let floor = -BOTTOMLESS * run.progress.objective.abs().max(1.0);
        let (mut steps, mut next_rebuild) = (0, 0);
        let mut checkpoint = f64::INFINITY;
        let stop = loop {
            if run.progress.objective < floor {
                break Stop::Diverged;
            }
            if let Some(stop) = self.verdict(&run.progress) {
                break stop;
            }
            if self.by_objective && steps % SETTLED.0 == 0 {
                if checkpoint - run.progress.objective < SETTLED.1 * self.tolerance {
                    break Stop::Converged;
                }
                checkpoint = run.progress.objective;
            }
            // The curvature changes most in the first steps.
            if steps == next_rebuild {
                run.rebuild_preconditioner();
                next_rebuild = 2 * steps + 4;
            }
            steps += 1;
            let moved = run.step(self.max_passes - run.progress.passes);
            if !moved && run.progress.passes < self.max_passes && !run.simplify() {
                break if self.by_objective {
                    Stop::Converged
                } else {
                    Stop::Stalled
                };
            }
        };
        Ok(Solution {
            stop,
            progress: run.progress,
        })
    }
}

struct Identity;

impl Preconditioner for Identity {
    fn apply(&mut self, _: &mut [f64]) {}
}

/// The state of one minimisation.
struct Run<'a> {
    objective: &'a mut dyn Objective,
    point: &'a mut [f64],
    gradient: Vec<f64>,
    progress: Progress,
    history: History,
    preconditioner: Option<Box<dyn Preconditioner>>,
    /// The last step, if the objective was still falling steeply at its end.
    unfinished: Option<f64>,
    /// Minus the direction of the search.
    ascent: Vec<f64>,
    trial_point: Vec<f64>,
    trial_gradient: Vec<f64>,
}

impl<'a> Run<'a> {
    fn start(
        objective: &'a mut dyn Objective,
        point: &'a mut [f64],
        passes: usize,
    ) -> Result<Self, Error> {
        let [mut gradient, ascent, trial_point, trial_gradient] =
            [(); 4].map(|()| vec![0.0; point.len()]);
        let value = objective.evaluate(point, &mut gradient);
        let gradient_norm = largest_magnitude(&gradient);
        if !(value.is_finite() && gradient_norm.is_finite()) {
            return Err(Error::NotFiniteAtStart { value });
        }
        Ok(Self {
            objective,
            history: History::new(point.len()),
            point,
            gradient,
            progress: Progress {
                passes: passes + 1,
                objective: value,
                gradient_norm,
            },
            preconditioner: None,
            unfinished: None,
            ascent,
            trial_point,
            trial_gradient,
        })
    }

    fn rebuild_preconditioner(&mut self) {
        // Dropped first, so that two are never in memory.
        self.preconditioner = None;
        self.preconditioner = self.objective.preconditioner(self.point, Ridge::default());
    }

    /// After a failed step, forgets the history, or else the preconditioner. False if neither is left.
    fn simplify(&mut self) -> bool {
        if self.history.is_empty() {
            return self.preconditioner.take().is_some();
        }
        self.history.clear();
        true
    }

    /// Sets the direction of the search, and returns the first step to try.
    fn aim(&mut self) -> f64 {
        let blind = self.preconditioner.is_none() && self.history.is_empty();
        let mut identity = Identity;
        let inverse = self.preconditioner.as_deref_mut().unwrap_or(&mut identity);
        let scale = self.history.scale(inverse, &mut self.ascent).unwrap_or(1.0);
        self.ascent.copy_from_slice(&self.gradient);
        self.history.apply(inverse, scale, &mut self.ascent);
        if blind {
            self.progress.gradient_norm.recip().min(1.0)
        } else {
            1.0
        }
    }

    /// Takes one step within `budget` passes. False if none lowers the objective.
    fn step(&mut self, budget: usize) -> bool {
        let first = self.aim();
        let first = self.unfinished.take().unwrap_or(first);
        let slope = -dot(&self.gradient, &self.ascent);
        if !(slope.is_finite() && slope < 0.0) {
            return false;
        }
        let start = Trial {
            step: 0.0,
            value: self.progress.objective,
            slope,
        };
        let found = search(start, first, budget, |step| {
            self.trial_point.copy_from_slice(self.point);
            add_scaled(&mut self.trial_point, -step, &self.ascent);
            self.progress.passes += 1;
            let value = self
                .objective
                .evaluate(&self.trial_point, &mut self.trial_gradient);
            Trial {
                step,
                value,
                slope: -dot(&self.trial_gradient, &self.ascent),
            }
        });
        let Some(found) = found.filter(|_| self.trial_point != self.point) else {
            return false;
        };
        self.unfinished = (found.slope <= slope && found.step > first).then_some(found.step);
        self.point.copy_from_slice(&self.trial_point);
        std::mem::swap(&mut self.gradient, &mut self.trial_gradient);
        let (step, change) = (&mut self.ascent, &mut self.trial_gradient);
        step.iter_mut().for_each(|entry| *entry *= -found.step);
        change
            .iter_mut()
            .zip(&self.gradient)
            .for_each(|(old, new)| *old = new - *old);
        self.history.push(step, change);
        self.progress.objective = found.value;
        self.progress.gradient_norm = largest_magnitude(&self.gradient);
        true
    }
}
