use bregman_core::kernel::simd::{add_scaled, dot, largest_magnitude};
use bregman_core::rand::RngExt;
use bregman_core::{Footprint, Objective, Preconditioner, Ridge, Usage, check, stream};

use super::face::Face;
use super::lasso::{Lasso, inner, norm};
use crate::Error;
use crate::solver::history::History;
use crate::solver::line_search::{ROUNDING, Trial, search};
use crate::solver::outcome::{Progress, Solution, Watch};
use crate::solver::settings::{Solver, Stopping};

/// How often one step may narrow its face and compute its direction again.
const MOST_DIRECTIONS: usize = 3;
/// The most steps that one preconditioner serves.
const LONGEST_USE: usize = 30;

/// The steps to remember. They are fewer than without L1, since each is copied to every face.
fn history_length(dimension: usize) -> usize {
    (2_000_000 / dimension.max(1)).clamp(5, 20)
}

/// A point with the value and gradient of the smooth part.
#[derive(Clone)]
struct Iterate {
    point: Vec<f64>,
    gradient: Vec<f64>,
    smooth: f64,
}

/// A minimisation that keeps its history and preconditioner from one penalty to the next.
pub(crate) struct Descent {
    lasso: Lasso,
    strength: f64,
    current: Iterate,
    trial: Iterate,
    /// The least subgradient at the current point.
    slopes: Vec<f64>,
    direction: Vec<f64>,
    history: History,
    preconditioner: Option<Box<dyn Preconditioner>>,
    /// The multiple of the preconditioner that suited the last step.
    scale: f64,
    /// The mean of the preconditioner's diagonal in each group, if groups have several entries.
    inverse_curvatures: Vec<f64>,
    steps: usize,
    next_rebuild: usize,
    /// Evaluations since the last solution.
    passes: usize,
    /// The relative error of the current value, if its evaluation was rough.
    rounding: Option<f64>,
}

impl Descent {
    /// The memory of a descent, apart from the preconditioner that it keeps.
    pub fn memory(solver: &Solver, footprint: &Footprint) -> Usage {
        let steps = history_length(footprint.parameters as usize).min(solver.max_passes) as f64;
        // A weak penalty leaves every entry on the face, where each step is copied in full precision.
        let face = footprint.vectors(2.0 * steps + 5.5) + 32.0 * footprint.groups;
        Usage::new(
            footprint.vectors(6.2 + steps) + 24.0 * footprint.groups,
            face,
        )
    }

    pub fn start(
        objective: &mut dyn Objective,
        lasso: Lasso,
        point: &[f64],
    ) -> Result<Self, Error> {
        check::length("parameters", objective.dimension(), point.len())?;
        check::all_finite("starting parameters", point)?;
        let mut gradient = vec![0.0; point.len()];
        let smooth = objective.evaluate(point, &mut gradient);
        if !(smooth.is_finite() && largest_magnitude(&gradient).is_finite()) {
            return Err(Error::NotFiniteAtStart { value: smooth });
        }
        let current = Iterate {
            point: point.to_vec(),
            gradient,
            smooth,
        };
        Ok(Self {
            lasso,
            strength: 0.0,
            trial: current.clone(),
            current,
            slopes: vec![0.0; point.len()],
            direction: vec![0.0; point.len()],
            history: History::new(history_length(point.len())),
            preconditioner: None,
            scale: 1.0,
            inverse_curvatures: Vec::new(),
            steps: 0,
            next_rebuild: 0,
            passes: 1,
            rounding: None,
        })
    }

    pub fn point(&self) -> &[f64] {
        &self.current.point
    }

    /// The value of the objective at the point, without the L1 penalty.
    pub fn smooth(&self) -> f64 {
        self.current.smooth
    }

    /// Minimises `objective`, the one it started with, plus `strength` times the penalty.
    pub fn minimize(
        &mut self,
        solver: &Solver,
        objective: &mut dyn Objective,
        strength: f64,
        watch: &mut Watch<'_>,
    ) -> Solution {
        self.strength = strength;
        let rounding = objective.allow_rough(solver.stays_rough());
        if std::mem::replace(&mut self.rounding, rounding).is_some() && rounding.is_none() {
            let current = &mut self.current;
            current.smooth = objective.evaluate(&current.point, &mut current.gradient);
        }
        let mut progress = self.progress();
        let mut stopping = Stopping::new(solver, &progress);
        let stop = loop {
            if let Some(stop) = stopping.check(&progress, self.point(), watch) {
                break stop;
            }
            if self.steps == self.next_rebuild {
                self.rebuild_preconditioner(objective);
                self.next_rebuild += (self.steps + 4).min(LONGEST_USE);
            }
            self.steps += 1;
            let moved = self.step(
                objective,
                progress.objective,
                solver.max_passes - self.passes,
            );
            progress = self.progress();
            if !moved && self.passes < solver.max_passes && !self.simplify() {
                break solver.at_dead_end();
            }
        };
        objective.allow_rough(false);
        self.passes = 0;
        Solution { stop, progress }
    }

    fn progress(&mut self) -> Progress<'static> {
        let Iterate {
            point,
            gradient,
            smooth,
        } = &self.current;
        self.lasso
            .least_subgradient(self.strength, point, gradient, &mut self.slopes);
        Progress {
            passes: self.passes,
            objective: smooth + self.strength * self.lasso.value(point),
            gradient_norm: largest_magnitude(&self.slopes),
            parameters: &[],
        }
    }

    fn rebuild_preconditioner(&mut self, objective: &mut dyn Objective) {
        // Dropped first, so that two are never in memory.
        self.preconditioner = None;
        let groups = &self.lasso.groups;
        let wide = groups.iter().any(|group| group.len() > 1);
        // This is the curvature of the penalty at a group of norm 1. Without it, entries that
        // the data never touch would seem to have no curvature at all.
        let ridge = match wide {
            true => Ridge::new(0.0, 0.5 * self.strength.min(1.0)),
            false => Ridge::default(),
        };
        self.preconditioner = objective.preconditioner(&self.current.point, ridge);
        self.inverse_curvatures.clear();
        if let Some(inverse) = &mut self.preconditioner
            && wide
        {
            // Hutchinson's estimate of each group's trace, from one vector of random signs.
            let mut rng = stream(0, "diagonal probe", 0);
            let mut signs = vec![0.0; self.slopes.len()];
            for k in groups.iter().cloned().flatten() {
                signs[k] = if rng.random() { 1.0 } else { -1.0 };
            }
            let mut image = signs.clone();
            inverse.apply(&mut image);
            self.inverse_curvatures.extend(groups.iter().map(|group| {
                inner(&signs[group.clone()], &image[group.clone()]).abs() / group.len() as f64
            }));
        }
    }

    /// After a failed step, forgets the history, or else the preconditioner. False if neither is left.
    fn simplify(&mut self) -> bool {
        if self.history.is_empty() {
            self.inverse_curvatures.clear();
            return self.preconditioner.take().is_some();
        }
        self.history.clear();
        true
    }

    /// Sets the direction of the search, and returns the first step to try.
    fn set_direction(&mut self) -> f64 {
        let mut free = self.lasso.movable.clone();
        for group in &self.lasso.groups {
            let is_zero = |vector: &[f64]| norm(&vector[group.clone()]) == 0.0;
            if is_zero(&self.current.point) && is_zero(&self.slopes) {
                free[group.clone()].fill(false);
            }
        }
        let (mut leaving, mut curvature_known) = (Vec::new(), false);
        for _ in 0..MOST_DIRECTIONS {
            (free, curvature_known) = self.set_direction_within(free);
            if !curvature_known {
                break;
            }
            // A group that the direction carries through zero, or uphill from zero, leaves the
            // face. The direction is then computed without it.
            let before = leaving.len();
            for group in self.lasso.groups.iter().cloned() {
                let [point, slopes, direction] =
                    [&self.current.point, &self.slopes, &self.direction]
                        .map(|vector| &vector[group.clone()]);
                let size = inner(point, point);
                let blocked = if size > 0.0 {
                    inner(point, direction) < -size && inner(point, slopes) > 0.0
                } else {
                    inner(slopes, direction) > 0.0
                };
                if blocked {
                    free[group.clone()].fill(false);
                    leaving.push(group);
                }
            }
            if leaving.len() == before {
                break;
            }
        }
        for k in leaving.into_iter().flatten() {
            self.direction[k] = -self.current.point[k];
        }
        if curvature_known {
            1.0
        } else {
            largest_magnitude(&self.slopes).recip().min(1.0)
        }
    }

    /// Sets the quasi-Newton direction on a face. Returns the face, and whether curvature was known.
    fn set_direction_within(&mut self, free: Vec<bool>) -> (Vec<bool>, bool) {
        let inverse_curvature =
            |k: usize| self.scale * self.inverse_curvatures.get(k).unwrap_or(&1.0);
        let at = (&*self.current.point, &*self.slopes);
        let face = Face::new(free, &self.lasso, self.strength, at, inverse_curvature);
        let mut ascent = face.gather(&self.slopes);
        let inverse = |vector: &mut [f64]| {
            face.damp(vector);
            if let Some(preconditioner) = &mut self.preconditioner {
                face.scatter(vector, &mut self.direction);
                preconditioner.apply_within(&mut self.direction, &face.free);
                vector.copy_from_slice(&face.gather(&self.direction));
            }
            face.damp(vector);
        };
        let scale = face.two_loop(&self.history, inverse, &mut ascent);
        self.scale = scale.unwrap_or(1.0);
        ascent.iter_mut().for_each(|entry| *entry = -*entry);
        face.scatter(&ascent, &mut self.direction);
        (face.free, scale.is_some() || self.preconditioner.is_some())
    }

    /// Evaluates the point that is `step` along the direction, with groups stopped at zero.
    fn attempt(&mut self, objective: &mut dyn Objective, step: f64) -> Trial {
        let Iterate {
            point,
            gradient,
            smooth,
        } = &mut self.trial;
        point.copy_from_slice(&self.current.point);
        add_scaled(point, step, &self.direction);
        let mut stopped = Vec::new();
        let (mut penalty, mut penalty_slope) = (0.0, 0.0);
        for group in self.lasso.groups.iter().cloned() {
            let (from, to) = (
                &self.current.point[group.clone()],
                &mut point[group.clone()],
            );
            let size = norm(to);
            if norm(from) > 0.0 && inner(from, to) <= 0.0 {
                to.fill(0.0);
                stopped.push(group);
            } else if size > 0.0 {
                penalty += size;
                penalty_slope += inner(to, &self.direction[group]) / size;
            }
        }
        self.passes += 1;
        *smooth = objective.evaluate(point, gradient);
        let lost = stopped
            .into_iter()
            .flatten()
            .map(|k| gradient[k] * self.direction[k]);
        Trial {
            step,
            value: *smooth + self.strength * penalty,
            slope: dot(gradient, &self.direction) - lost.sum::<f64>()
                + self.strength * penalty_slope,
        }
    }

    /// Takes one step down from `value` within `budget` passes. False if none lowers it.
    fn step(&mut self, objective: &mut dyn Objective, value: f64, budget: usize) -> bool {
        let first = self.set_direction();
        let slope = dot(&self.slopes, &self.direction);
        if !(slope.is_finite() && slope < 0.0) {
            return false;
        }
        let start = Trial {
            step: 0.0,
            value,
            slope,
        };
        let rounding = self.rounding.unwrap_or(ROUNDING);
        let found = search(start, first, budget, rounding, |step| {
            self.attempt(objective, step)
        });
        if found.is_none() || self.trial.point == self.current.point {
            return false;
        }
        std::mem::swap(&mut self.current, &mut self.trial);
        let Iterate {
            point: step,
            gradient: change,
            ..
        } = &mut self.trial;
        for (old, new) in [
            (&mut *step, &self.current.point),
            (&mut *change, &self.current.gradient),
        ] {
            old.iter_mut()
                .zip(new)
                .for_each(|(old, new)| *old = new - *old);
        }
        self.history.push(step, change);
        true
    }
}
