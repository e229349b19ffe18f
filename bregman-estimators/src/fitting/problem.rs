use bregman_core::{Model, Objective, Preparation, Ridge, Warning};

use super::existence;
use super::fit::Fit;
use super::penalised::Penalised;
use crate::solver::{Descent, GraphicalLasso, Lasso, Solution, Solver, Watch, unwatched};
use crate::{Error, Report, Stop};

/// The passes between two checks for divergence.
const CHECK_EVERY: usize = 100;
/// The share of its size that an objective must lose between two checks to be diverging.
const STEEP: f64 = 0.1;

/// The strengths of the penalties on couplings and other weights, for the whole of the data.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Strengths {
    pub l1: f64,
    pub l2: f64,
}

/// A model and its data, which can be solved at one penalty after another.
pub(crate) struct Problem<M> {
    pub model: M,
    pub method: String,
    pub objective: Penalised,
    /// The method's pilot, until the first solution has started from it.
    pub pilot: Option<Box<dyn Objective>>,
    pub preparation: Preparation,
    pub total_weight: f64,
    /// Where the next solution starts, and the last one ended.
    pub point: Vec<f64>,
    pub descent: Option<Descent>,
    /// For the likelihood of a Gaussian. The general solver then only confirms what it finds.
    pub graphical: Option<GraphicalLasso>,
}

impl<M: Model + Clone> Problem<M> {
    pub fn lasso(&self) -> Lasso {
        Lasso::new(&self.objective.layout, &self.point, &self.objective.fixed)
    }

    /// Moves the point to the minimum at these strengths.
    pub fn solve(&mut self, solver: &Solver, strengths: Strengths) -> Result<Solution, Error> {
        self.solve_watched(solver, strengths, &mut unwatched)
    }

    /// As [`solve`](Self::solve), and tells `watch` of each step after the pilot's.
    pub fn solve_watched(
        &mut self,
        solver: &Solver,
        strengths: Strengths,
        watch: &mut Watch<'_>,
    ) -> Result<Solution, Error> {
        if let Some(pilot) = self.pilot.take() {
            let start = self.point.clone();
            self.follow(pilot, solver, strengths);
            match self.solve_watched(solver, strengths, watch) {
                // On separable data a pilot runs far out, where another loss may overflow.
                Err(Error::NotFiniteAtStart { .. }) => self.point = start,
                solved => return solved,
            }
        }
        if let Some(lasso) =
            (self.graphical.as_mut()).filter(|_| strengths.l1 > 0.0 && strengths.l2 == 0.0)
        {
            let go_on = || solver.monitor.report("fitting", 0, None).is_ok();
            lasso.solve(
                strengths.l1 / self.total_weight,
                0.1 * solver.tolerance,
                &go_on,
            );
            if let Some(point) = lasso.parameters() {
                self.point = point;
            }
        }
        let mut solver = solver.clone();
        solver.by_objective = self.model.has_kinks();
        let ridge = strengths.l2 / self.total_weight;
        let same_ridge = std::mem::replace(&mut self.objective.ridge.weights, ridge) == ridge;
        let resumed = self
            .descent
            .take()
            .filter(|old| same_ridge && old.point() == self.point);
        let mut solution = if strengths.l1 > 0.0 {
            let mut descent = match resumed {
                Some(descent) => descent,
                None => {
                    let lasso = self.lasso();
                    Descent::start(&mut self.objective, lasso, &self.point)?
                }
            };
            let strength = (strengths.l1 / self.total_weight).min(f64::MAX);
            let solution = self.descend(&mut descent, &solver, strength, watch);
            self.descent = Some(descent);
            solution
        } else {
            self.minimize(&solver, watch)?
        };
        if self.preparation.no_finite_estimate && solution.stop != Stop::Cancelled {
            solution.stop = Stop::NoFiniteEstimate;
        }
        Ok(solution)
    }

    fn minimize(&mut self, solver: &Solver, watch: &mut Watch<'_>) -> Result<Solution, Error> {
        let dimension = self.point.len();
        if !Solver::is_lean(dimension) || dimension != self.model.parameters().len() {
            return solver.resume(&mut self.objective, &mut self.point, 0, watch);
        }
        // Nothing reads the model meanwhile, so its parameters hold the point.
        let point = self.model.parameters_mut();
        point.copy_from_slice(&std::mem::take(&mut self.point));
        let solution = solver.resume(&mut self.objective, point, 0, watch);
        self.point = point.to_vec();
        solution
    }

    /// Minimises under an L1 penalty, and checks for divergence at intervals.
    ///
    /// A loss with no lower bound may fall so slowly that its size never shows it. So a fit also
    /// diverges if the loss keeps falling steeply while the model is no distribution.
    fn descend(
        &mut self,
        descent: &mut Descent,
        solver: &Solver,
        strength: f64,
        watch: &mut Watch<'_>,
    ) -> Solution {
        let (mut passes, mut last) = (0, None);
        loop {
            let limited = solver
                .clone()
                .max_passes(CHECK_EVERY.min(solver.max_passes - passes));
            let mut solution = descent.minimize(&limited, &mut self.objective, strength, watch);
            self.point.copy_from_slice(descent.point());
            passes += solution.progress.passes;
            solution.progress.passes = passes;
            if solution.stop != Stop::MaxPasses || passes >= solver.max_passes {
                return solution;
            }
            let value = solution.progress.objective;
            let falling = last
                .replace(value)
                .is_some_and(|last| last - value > STEEP * value.abs());
            if falling && self.is_improper() {
                solution.stop = Stop::Diverged;
                return solution;
            }
        }
    }

    fn model_at_point(&self) -> M {
        let mut model = self.model.clone();
        let parameters = model.parameters_mut();
        parameters.copy_from_slice(&self.point[..parameters.len()]);
        model
    }

    /// Whether the model at the point is no distribution.
    pub fn is_improper(&self) -> bool {
        !self.model.domain().is_discrete() && self.model_at_point().improper_column().is_some()
    }

    /// Moves the point to the rough minimum of `pilot`, if that has one.
    fn follow(&mut self, pilot: Box<dyn Objective>, solver: &Solver, strengths: Strengths) {
        let start = self.point.clone();
        self.point.truncate(pilot.dimension());
        let loss = std::mem::replace(&mut self.objective.loss, pilot);
        self.objective.improve_start(&mut self.point);
        let rough = solver.clone().tolerance(solver.tolerance.max(1e-3));
        let found = self.solve(&rough.max_passes(solver.max_passes.min(100)), strengths);
        (self.objective.loss, self.descent) = (loss, None);
        if found.is_ok_and(|found| found.stop != Stop::Diverged) {
            self.point.resize(start.len(), 0.0);
            self.objective.improve_start(&mut self.point);
        } else {
            self.point = start;
        }
    }

    /// Checks whether a converged `solution` without a penalty is an estimate.
    pub fn confirm(&mut self, solver: &Solver, solution: Solution) -> Result<Solution, Error> {
        let layout = self.model.layout();
        let (confirmed, run_away) = existence::confirm(
            solver,
            &mut self.objective,
            &layout,
            &mut self.point,
            solution,
        )?;
        self.preparation
            .warnings
            .extend(run_away.map(Warning::from));
        Ok(confirmed)
    }

    /// The loss per unit of row weight at the point, without any penalty.
    pub fn loss(&mut self) -> f64 {
        let is_bare = self.objective.ridge == Ridge::default() && self.objective.prior.is_none();
        if let Some(descent) =
            (self.descent.as_ref()).filter(|it| is_bare && it.point() == self.point)
        {
            return descent.smooth();
        }
        let mut gradient = vec![0.0; self.point.len()];
        self.objective.loss.evaluate(&self.point, &mut gradient)
    }

    /// The fit at the point, to which `solution` led.
    pub fn fit(&mut self, solution: Solution) -> Fit<M> {
        let model = self.model_at_point();
        let mut warnings = self.preparation.warnings.clone();
        warnings.extend(self.objective.warnings(&self.point));
        let constant = &self.point[model.parameters().len()..];
        let Solution { stop, progress } = solution;
        let run_away = self.objective.run_away(&self.point);
        warnings.extend(run_away.map(Warning::from));
        let stop = match (run_away, stop) {
            (None, _) | (_, Stop::Cancelled | Stop::NoFiniteEstimate) => {
                verdict(&model, stop, &mut warnings)
            }
            (Some(_), _) => Stop::Diverged,
        };
        Fit {
            imputed: false,
            model,
            log_normalizer: constant.first().map(|c| -c),
            report: Report {
                method: self.method.clone(),
                stop,
                passes: progress.passes,
                objective: progress.objective,
                gradient_norm: progress.gradient_norm,
                warnings,
            },
        }
    }
}

/// What stands of the solver's `stop`, once it is known whether the model is a distribution and
/// whether its noise reached it.
pub(crate) fn verdict(model: &impl Model, stop: Stop, warnings: &mut Vec<Warning>) -> Stop {
    if matches!(stop, Stop::Cancelled | Stop::NoFiniteEstimate) {
        return stop;
    }
    let Some(column) = model.improper_column() else {
        let is_distant = |warning: &Warning| {
            matches!(
                warning,
                Warning::DistantNoise { .. } | Warning::UnreachedData { .. }
            )
        };
        return match stop {
            Stop::Converged | Stop::HeldOut if warnings.iter().any(is_distant) => {
                Stop::DistantNoise
            }
            _ => stop,
        };
    };
    warnings.push(Warning::NoDistribution { column });
    if stop.is_converged() {
        Stop::NoDistribution
    } else {
        stop
    }
}
