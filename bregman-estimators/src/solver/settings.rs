use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;

use bregman_core::{Monitor, check};

use super::outcome::{Progress, Watch};
use crate::{Error, Stop};

/// Rough evaluations are not trusted with a smaller gradient than this.
pub(super) const ROUGH_GRADIENT: f64 = 1e-6;

type Observer = dyn Fn(&Progress) -> ControlFlow<()> + Send + Sync;

/// L-BFGS, started at each step from the objective's own approximate inverse Hessian.
///
/// ```
/// use std::ops::ControlFlow;
/// use bregman_estimators::Solver;
///
/// let solver = Solver::new().tolerance(1e-8).on_progress(|progress| {
///     eprintln!("pass {}: {}", progress.passes, progress.objective);
///     ControlFlow::Continue(())
/// });
/// ```
#[derive(Clone)]
#[must_use]
pub struct Solver {
    pub(crate) tolerance: f64,
    pub(crate) max_passes: usize,
    pub(crate) relative_tolerance: f64,
    /// Whether an objective that no longer falls counts as converged, as at a kink.
    pub(crate) by_objective: bool,
    /// A step that lowers the objective by less than this ends a rough solution. 0 for an exact one.
    pub(crate) least_gain: f64,
    /// Whether the solution only ranks penalties, so that rough evaluations may judge it too.
    pub(crate) only_ranks: bool,
    pub(crate) monitor: Monitor,
    observer: Option<Arc<Observer>>,
}

impl Default for Solver {
    fn default() -> Self {
        Self::new()
    }
}

impl Solver {
    /// A solver with a tolerance of 1e-5 and at most 2000 passes.
    pub fn new() -> Self {
        Self {
            tolerance: 1e-5,
            max_passes: 2000,
            relative_tolerance: 0.0,
            by_objective: false,
            least_gain: 0.0,
            only_ranks: false,
            monitor: Monitor::default(),
            observer: None,
        }
    }

    /// Sets the size that every entry of the gradient must fall below.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Also counts a fit as converged once the objective is within this share of its minimum.
    ///
    /// That is judged from how fast the gains of the last six steps fall, so it suits objectives
    /// that a strong L2 penalty makes well conditioned. By default it is 0.
    pub fn relative_tolerance(self, relative_tolerance: f64) -> Self {
        Self {
            relative_tolerance,
            ..self
        }
    }

    /// Sets the most evaluations of the objective.
    pub fn max_passes(self, max_passes: usize) -> Self {
        Self { max_passes, ..self }
    }

    /// Calls `observer` before each step. It cancels the fit by returning `Break`.
    ///
    /// Fits that run side by side share it. For a callback that borrows or changes things, see
    /// [`Estimator::fit_watched`](crate::Estimator::fit_watched).
    pub fn on_progress(
        self,
        observer: impl Fn(&Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self {
            observer: Some(Arc::new(observer)),
            ..self
        }
    }

    /// Tells `monitor` of each step, and of the loops around the fits: searches, errors and so on.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        check::positive("the tolerance", self.tolerance)?;
        check::non_negative("the relative tolerance", self.relative_tolerance)?;
        check::at_least("the limit on passes", self.max_passes, 1)?;
        Ok(())
    }

    pub(crate) fn stays_rough(&self) -> bool {
        self.only_ranks && self.tolerance >= ROUGH_GRADIENT
    }

    /// Why to stop when no step lowers the objective.
    pub(super) fn at_dead_end(&self) -> Stop {
        if self.by_objective {
            Stop::Converged
        } else {
            Stop::Stalled
        }
    }

    /// Reports the progress if anyone is watching, and says whether they cancel.
    pub(crate) fn is_cancelled<'a>(&self, progress: impl FnOnce() -> Progress<'a>) -> bool {
        let progress = progress();
        let observed = self.observer.as_ref().map(|observe| observe(&progress));
        let reported = self.monitor.report("fitting", progress.passes, None);
        reported.is_err() || observed.is_some_and(|flow| flow.is_break())
    }

    /// Reports the progress, and says whether it is a reason to stop.
    fn verdict(&self, progress: &Progress, watch: &mut Watch<'_>) -> Option<Stop> {
        let cancelled = watch(progress).is_break() | self.is_cancelled(|| *progress);
        if progress.gradient_norm < self.tolerance {
            Some(Stop::Converged)
        } else if cancelled {
            Some(Stop::Cancelled)
        } else {
            (progress.passes >= self.max_passes).then_some(Stop::MaxPasses)
        }
    }
}

/// The reasons to stop that both minimisers share.
pub(super) struct Stopping<'a> {
    solver: &'a Solver,
    floor: f64,
    steps: usize,
    checkpoint: f64,
    /// The latest objectives, latest first.
    recent: [f64; 7],
}

impl<'a> Stopping<'a> {
    /// An objective that has fallen by this many times its starting size has no lower bound.
    const UNBOUNDED: f64 = 1e12;
    /// A model with kinks has converged if this many steps gain under this share of the tolerance.
    const SETTLED: (usize, f64) = (10, 1e-2);

    pub fn new(solver: &'a Solver, start: &Progress) -> Self {
        Self {
            solver,
            floor: -Self::UNBOUNDED * start.objective.abs().max(1.0),
            steps: 0,
            checkpoint: f64::INFINITY,
            recent: [f64::INFINITY; 7],
        }
    }

    /// Whether the gains to come, if they go on falling as they do, are within the relative tolerance.
    fn is_near(&self) -> bool {
        let [now, _, _, middle, _, _, first] = self.recent;
        let (later, earlier) = (middle - now, first - middle);
        // Gains fall more slowly toward the end, and three poor steps must not pass for it.
        let left = (2.0 * later * later / (earlier - later)).max(0.5 * later);
        earlier.is_finite()
            && 0.0 < later
            && later < earlier
            && left < self.solver.relative_tolerance * now.abs()
    }

    /// Why to stop now, if at all. Call it before each step.
    pub fn check(
        &mut self,
        progress: &Progress,
        parameters: &[f64],
        watch: &mut Watch<'_>,
    ) -> Option<Stop> {
        let progress = &Progress {
            parameters,
            ..*progress
        };
        let (solver, objective, (period, share)) = (self.solver, progress.objective, Self::SETTLED);
        if objective < self.floor {
            return Some(Stop::Diverged);
        }
        let due = solver.by_objective && self.steps.is_multiple_of(period);
        self.steps += 1;
        let gain = due.then(|| std::mem::replace(&mut self.checkpoint, objective) - objective);
        let settled = gain.is_some_and(|gain| gain < share * solver.tolerance);
        // The first step is a guess at the scale, so its gain says little.
        self.recent.rotate_right(1);
        self.recent[0] = objective;
        let last_gain = self.recent[1] - objective;
        let enough = (self.steps > 2 && last_gain.abs() < solver.least_gain) || self.is_near();
        (solver.verdict(progress, watch)).or((settled || enough).then_some(Stop::Converged))
    }
}

impl fmt::Debug for Solver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Solver")
            .field("tolerance", &self.tolerance)
            .field("max_passes", &self.max_passes)
            .finish_non_exhaustive()
    }
}
