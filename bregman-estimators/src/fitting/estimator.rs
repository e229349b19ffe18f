use std::fmt;
use std::sync::Arc;

use bregman_core::kernel::check;
use bregman_core::{Model, Objective, Ridge, Samples, Warning};

use super::existence;
use super::fit::{Fit, Report};
use super::penalised::Penalised;
use crate::Error;
use crate::methods::Method;
use crate::solver::{Solution, Solver, Stop};

/// A [`Method`] with a penalty and a [`Solver`], ready to fit models of type `M`.
///
/// It minimises Σ weight·loss + `l2`·ΣJ² + `field_l2`·Σh² over the rows, divided by their total
/// weight. J runs over the parameters that the model's layout marks as penalised.
pub struct Estimator<M> {
    pub(crate) method: Arc<dyn Method<M>>,
    pub(crate) l2: f64,
    pub(crate) field_l2: f64,
    pub(crate) solver: Solver,
    pub(crate) seed: u64,
}

impl<M: Model + Clone> Estimator<M> {
    /// The method with no penalty, the default solver and the seed 0.
    pub fn new(method: impl Method<M> + 'static) -> Self {
        Self {
            method: Arc::new(method),
            l2: 0.0,
            field_l2: 0.0,
            solver: Solver::new(),
            seed: 0,
        }
    }

    /// Sets the L2 penalty on couplings and other weights.
    pub fn l2(self, l2: f64) -> Self {
        Self { l2, ..self }
    }

    /// Sets the L2 penalty on fields.
    pub fn field_l2(self, field_l2: f64) -> Self {
        Self { field_l2, ..self }
    }

    /// Sets the solver.
    pub fn solver(self, solver: Solver) -> Self {
        Self { solver, ..self }
    }

    /// Sets the seed of whatever the method draws, such as noise.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The penalised objective that [`fit`](Self::fit) minimises.
    ///
    /// Its points are the model's parameters, followed by c = −ln Z if the method estimates it.
    ///
    /// # Errors
    /// If a setting is out of range, or the model, method and data do not suit each other.
    pub fn objective(&self, model: &M, data: &Samples) -> Result<Box<dyn Objective>, Error> {
        self.check(model, data)?;
        Ok(Box::new(self.penalised(model, data, Vec::new())?))
    }

    /// Fits the model to the data, starting from its present parameters.
    ///
    /// Without a penalty, a discrete model is driven on past the tolerance, to make sure that a
    /// finite estimate exists. That takes about twice the passes.
    ///
    /// # Errors
    /// As for [`objective`](Self::objective), or if the objective is not finite at the start.
    /// Failing to converge is no error: see [`Fit::converged`].
    pub fn fit(&self, mut model: M, data: &Samples) -> Result<Fit<M>, Error> {
        self.check(&model, data)?;
        let penalised = self.l2 > 0.0;
        let preparation = model.prepare(data, penalised);
        if let Some(error) = preparation.refusal {
            return Err(error.into());
        }
        let mut warnings = preparation.warnings;
        let mut objective = self.penalised(&model, data, preparation.fixed)?;
        let mut point = model.parameters().to_vec();
        point.resize(objective.dimension(), 0.0);
        objective.improve_start(&mut point);

        let mut solver = self.solver.clone();
        solver.by_objective = model.has_kinks();
        let mut solution = solver.minimize(&mut objective, &mut point)?;
        if preparation.no_finite_estimate && solution.stop != Stop::Cancelled {
            solution.stop = Stop::NoFiniteEstimate;
        } else if solution.stop == Stop::Converged && !penalised && data.domain().is_discrete() {
            let (confirmed, warning) = existence::confirm(
                &self.solver,
                &mut objective,
                &model.layout(),
                &mut point,
                solution,
            )?;
            solution = confirmed;
            warnings.extend(warning);
        }
        warnings.extend(objective.warnings(&point));

        let (parameters, constant) = point.split_at(model.parameters().len());
        model.parameters_mut().copy_from_slice(parameters);
        let Solution { stop, progress } = solution;
        let stop = verdict(&model, stop, &mut warnings);
        let report = Report {
            method: self.method.name(),
            stop,
            passes: progress.passes,
            objective: progress.objective,
            gradient_norm: progress.gradient_norm,
            warnings,
        };
        Ok(Fit {
            model,
            log_normalizer: constant.first().map(|c| -c),
            report,
        })
    }

    fn check(&self, model: &M, data: &Samples) -> Result<(), Error> {
        check::non_negative("the L2 penalty", self.l2)?;
        check::non_negative("the L2 penalty on fields", self.field_l2)?;
        check::domain("data", &model.domain(), data.domain())?;
        check::length(
            "parameters in the layout",
            model.parameters().len(),
            model.layout().len(),
        )?;
        self.solver.check()
    }

    fn penalised(&self, model: &M, data: &Samples, fixed: Vec<usize>) -> Result<Penalised, Error> {
        let total = data.total_weight();
        Ok(Penalised {
            loss: self.method.objective(model, data, self.seed)?,
            layout: model.layout(),
            ridge: Ridge {
                fields: self.field_l2 / total,
                weights: self.l2 / total,
            },
            fixed: fixed.into(),
        })
    }
}

/// What stands of the solver's `stop`, once the objective has warned and the model is examined.
pub(crate) fn verdict(model: &impl Model, stop: Stop, warnings: &mut Vec<Warning>) -> Stop {
    if matches!(stop, Stop::Cancelled | Stop::NoFiniteEstimate) {
        return stop;
    }
    if warnings
        .iter()
        .any(|w| matches!(w, Warning::RunAway { .. }))
    {
        return Stop::Diverged;
    }
    let Some(column) = model.improper_column() else {
        return stop;
    };
    warnings.push(Warning::NoDistribution { column });
    if stop.is_converged() {
        Stop::NoDistribution
    } else {
        stop
    }
}

impl<M> Clone for Estimator<M> {
    fn clone(&self) -> Self {
        Self {
            method: self.method.clone(),
            solver: self.solver.clone(),
            ..*self
        }
    }
}

impl<M> fmt::Debug for Estimator<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Estimator")
            .field("method", &self.method.name())
            .field("l2", &self.l2)
            .field("field_l2", &self.field_l2)
            .field("solver", &self.solver)
            .field("seed", &self.seed)
            .finish()
    }
}
