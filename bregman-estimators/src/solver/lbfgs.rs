use bregman_core::kernel::simd::largest_magnitude;
use bregman_core::{Footprint, Objective, Preconditioner, Ridge, Usage, check};

use super::history::History;
use super::line_search::{ROUNDING, Trial, search};
use super::outcome::{Progress, Solution, Watch, unwatched};
use super::settings::{ROUGH_GRADIENT, Solver, Stopping};
use super::sweep::{self, Cell, Half};
use crate::{Error, Stop};

/// From this step on, each rebuild also asks whether the objective has run away. Asking can cost a
/// pass, which most fits are spared by ending sooner.
const WATCHED_FROM: usize = 60;

/// With more parameters than this a step is bound by memory, so the solver is lean: it moves the
/// point in place, keeps its own vectors in fewer bits, and measures the preconditioner's scale
/// only after each rebuild.
const LARGE: usize = 600_000;

/// Rough evaluations end after this many steps without a smaller gradient, or this many trials in a step.
const ROUGH_PATIENCE: usize = 20;

/// The steps to remember: many while they stay in cache, and few where they would fill the memory.
fn history_length(dimension: usize) -> usize {
    match Solver::is_lean(dimension) {
        true => (6_000_000 / dimension).clamp(3, 6),
        false => (1_000_000 / dimension.max(1)).clamp(7, 30),
    }
}

impl Solver {
    /// The memory of [`minimize`](Self::minimize): four vectors and one for each remembered step,
    /// or half of that if it is lean.
    pub fn memory(&self, footprint: &Footprint) -> Usage {
        let parameters = footprint.parameters as usize;
        let steps = history_length(parameters).min(self.max_passes);
        let share = if Self::is_lean(parameters) { 0.5 } else { 1.0 };
        Usage::new(0.0, share * footprint.vectors(4.0 + steps as f64))
    }

    pub(crate) fn is_lean(parameters: usize) -> bool {
        parameters > LARGE
    }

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
        self.resume(objective, point, 0, &mut unwatched)
    }

    /// As [`minimize`](Self::minimize), with `passes` of the limit already spent.
    pub(crate) fn resume(
        &self,
        objective: &mut dyn Objective,
        point: &mut [f64],
        passes: usize,
        watch: &mut Watch<'_>,
    ) -> Result<Solution, Error> {
        self.check()?;
        check::length("parameters", objective.dimension(), point.len())?;
        check::all_finite("starting parameters", point)?;
        match Self::is_lean(point.len()) {
            true => self.complete(Run::<f32, Half>::new(objective, point, passes), watch),
            false => self.complete(Run::<f64, f32>::new(objective, point, passes), watch),
        }
    }

    fn complete(
        &self,
        mut run: Run<'_, impl Cell, impl Cell>,
        watch: &mut Watch<'_>,
    ) -> Result<Solution, Error> {
        run.start(self.max_passes)?;
        let stop = self.iterate(&mut run, watch);
        Ok(Solution {
            stop,
            progress: run.finish(),
        })
    }

    fn iterate(&self, run: &mut Run<'_, impl Cell, impl Cell>, watch: &mut Watch<'_>) -> Stop {
        let (mut steps, mut next_rebuild) = (0, 0);
        let mut stopping = Stopping::new(self, &run.progress);
        loop {
            if run
                .rough
                .as_mut()
                .is_some_and(|rough| rough.is_over(self, &run.progress))
            {
                run.make_exact();
            }
            if let Some(stop) = stopping.check(&run.progress, run.point, watch) {
                return stop;
            }
            // The curvature changes most in the first steps.
            if steps == next_rebuild {
                if steps >= WATCHED_FROM && run.objective.run_away(run.point).is_some() {
                    return Stop::Diverged;
                }
                run.rebuild_preconditioner();
                next_rebuild = 2 * steps + 4;
            }
            steps += 1;
            if run.step(self.max_passes - run.progress.passes) {
                continue;
            }
            if run.rough.is_some() {
                run.history.clear();
                run.make_exact();
            } else if run.progress.passes < self.max_passes && !run.simplify() {
                return self.at_dead_end();
            }
        }
    }
}

/// The first part of a minimisation, while the objective may be [rough](Objective::allow_rough).
struct Rough {
    rounding: f64,
    least_gradient: f64,
    idle_steps: usize,
}

impl Rough {
    /// Whether it is time for exact evaluations. Call it before each step.
    fn is_over(&mut self, solver: &Solver, progress: &Progress) -> bool {
        self.idle_steps += 1;
        if progress.gradient_norm < self.least_gradient {
            (self.least_gradient, self.idle_steps) = (progress.gradient_norm, 0);
        }
        (progress.gradient_norm < solver.tolerance.max(ROUGH_GRADIENT) && !solver.stays_rough())
            || progress.passes + 1 >= solver.max_passes
            || self.idle_steps > ROUGH_PATIENCE
    }
}

struct Identity;

impl Preconditioner for Identity {
    fn apply(&mut self, _: &mut [f64]) {}
}

/// The state of one minimisation, with vectors of `V` and a history of `P`.
struct Run<'a, V, P> {
    objective: &'a mut dyn Objective,
    point: &'a mut [f64],
    /// The point before the step that is being tried. A lean run steps back instead.
    origin: Vec<f64>,
    gradient: Vec<V>,
    progress: Progress<'static>,
    history: History<P>,
    preconditioner: Option<Box<dyn Preconditioner>>,
    /// The last step, if the objective was still falling steeply at its end.
    unfinished: Option<f64>,
    /// Minus the direction of the search.
    ascent: Vec<V>,
    /// What the objective and the preconditioner work on.
    scratch: Vec<f64>,
    rough: Option<Rough>,
    /// The multiple of the preconditioner.
    scale: Option<f64>,
    is_scale_stale: bool,
}

impl<'a, V: Cell, P: Cell> Run<'a, V, P> {
    fn new(objective: &'a mut dyn Objective, point: &'a mut [f64], passes: usize) -> Self {
        let [gradient, ascent] = [(); 2].map(|()| vec![V::default(); point.len()]);
        Self {
            objective,
            origin: match Solver::is_lean(point.len()) {
                true => Vec::new(),
                false => point.to_vec(),
            },
            scratch: vec![0.0; point.len()],
            history: History::new(history_length(point.len())),
            point,
            gradient,
            progress: Progress {
                passes,
                objective: f64::NAN,
                gradient_norm: f64::NAN,
                parameters: &[],
            },
            preconditioner: None,
            unfinished: None,
            ascent,
            rough: None,
            scale: None,
            is_scale_stale: false,
        }
    }

    fn start(&mut self, max_passes: usize) -> Result<(), Error> {
        let rounding = (self.objective).allow_rough(self.progress.passes + 2 < max_passes);
        self.rough = rounding.map(|rounding| Rough {
            rounding,
            least_gradient: f64::INFINITY,
            idle_steps: 0,
        });
        if self.evaluate() || (self.rough.is_some() && self.make_exact()) {
            return Ok(());
        }
        let value = self.progress.objective;
        Err(Error::NotFiniteAtStart { value })
    }

    /// Evaluates the objective at the point. False if that is not finite.
    fn evaluate(&mut self) -> bool {
        let progress = &mut self.progress;
        progress.passes += 1;
        progress.objective = self.objective.evaluate(self.point, &mut self.scratch);
        progress.gradient_norm = largest_magnitude(&self.scratch);
        sweep::convert(&mut self.gradient, &self.scratch);
        progress.objective.is_finite() && progress.gradient_norm.is_finite()
    }

    /// Ends the rough evaluations, and evaluates the point again.
    fn make_exact(&mut self) -> bool {
        self.rough = None;
        self.objective.allow_rough(false);
        self.evaluate()
    }

    /// Leaves the objective exact.
    fn finish(self) -> Progress<'static> {
        self.objective.allow_rough(false);
        self.progress
    }

    fn rebuild_preconditioner(&mut self) {
        // Dropped first, so that two are never in memory.
        self.preconditioner = None;
        self.preconditioner = self.objective.preconditioner(self.point, Ridge::default());
        self.is_scale_stale = true;
    }

    /// After a failed step, forgets the history, or else the preconditioner. False if neither is left.
    fn simplify(&mut self) -> bool {
        if self.history.is_empty() {
            return self.preconditioner.take().is_some();
        }
        self.history.clear();
        true
    }

    /// Sets the direction of the search. Returns the first step to try, and the slope along it.
    fn set_direction(&mut self) -> (f64, f64) {
        let no_curvature = self.preconditioner.is_none() && self.history.is_empty();
        let mut identity = Identity;
        let inverse = self.preconditioner.as_deref_mut().unwrap_or(&mut identity);
        let large = Solver::is_lean(self.gradient.len());
        if !large || self.history.is_empty() || self.scale.is_none() || self.is_scale_stale {
            let measured = self.history.scale(inverse, &mut self.scratch);
            let earlier = self.scale.filter(|_| large);
            self.scale = measured.map(|new| earlier.map_or(new, |old| (old * new).sqrt()));
            self.is_scale_stale = false;
        }
        let scale = self.scale.unwrap_or(1.0);
        let (gradient, ascent) = (&self.gradient, &mut self.ascent);
        let slope = -(self.history).apply((inverse, scale), gradient, &mut self.scratch, ascent);
        match no_curvature {
            true => (self.progress.gradient_norm.recip().min(1.0), slope),
            false => (1.0, slope),
        }
    }

    /// Takes one step within `budget` passes. False if none lowers the objective.
    fn step(&mut self, budget: usize) -> bool {
        let (first, slope) = self.set_direction();
        let first = self.unfinished.take().unwrap_or(first);
        if !(slope.is_finite() && slope < 0.0) {
            return false;
        }
        let start = Trial {
            step: 0.0,
            value: self.progress.objective,
            slope,
        };
        // A rough step keeps one pass back, for the exact evaluation.
        let (budget, rounding) = match &self.rough {
            Some(rough) => ((budget - 1).min(ROUGH_PATIENCE), rough.rounding),
            None => (budget, ROUNDING),
        };
        let (mut gradient_norm, mut taken, mut moved) = (f64::NAN, 0.0, false);
        let found = search(start, first, budget, rounding, |step| {
            moved = self.move_to(step, &mut taken);
            self.progress.passes += 1;
            let value = (self.objective).evaluate(self.point, &mut self.scratch);
            let gradients = (&self.gradient[..], &self.scratch[..]);
            let (rise, largest) = self.history.try_step(-step, &self.ascent, gradients);
            gradient_norm = largest;
            Trial {
                step,
                value,
                slope: -rise,
            }
        });
        let Some(found) = found.filter(|_| moved) else {
            self.move_to(0.0, &mut taken);
            return false;
        };
        self.unfinished = (found.slope <= slope && found.step > first).then_some(found.step);
        self.history.accept();
        sweep::convert(&mut self.origin, self.point);
        sweep::convert(&mut self.gradient, &self.scratch);
        self.progress.objective = found.value;
        self.progress.gradient_norm = gradient_norm;
        true
    }

    /// Moves the point from the step already `taken` to another. False if it stays where it was.
    fn move_to(&mut self, step: f64, taken: &mut f64) -> bool {
        let from = std::mem::replace(taken, step);
        let length = if self.origin.is_empty() {
            from - step
        } else {
            -step
        };
        sweep::set_along(self.point, &self.origin, length, &self.ascent)
    }
}
