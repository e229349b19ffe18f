use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;

use bregman_core::shared::moments::Moments;
use bregman_core::{Footprint, Model, Objective, Ridge, Samples, Usage, check, laws};

use super::fit::Fit;
use super::penalised::Penalised;
use super::problem::{Problem, Strengths};
use crate::methods::Method;
use crate::solver::{Descent, GraphicalLasso, Progress, Solution, Solver, Watch, unwatched};
use crate::{Error, Stop};

/// An allowance, in bytes, for layouts, reports and the like.
const SMALL_THINGS: f64 = 1e5;
type Boxing<M> = fn(&M) -> Box<dyn Model>;

/// A [`Method`] with a penalty and a [`Solver`], ready to fit models of type `M`.
///
/// It minimises Σ weight·loss + `l1`·Σ|J| + `l2`·ΣJ² + `field_l2`·Σh² over the rows, divided by their total
/// weight. J runs over the parameters that the model's layout marks as penalised.
///
/// Each [`SiteLoss`](crate::SiteLoss) is a method too:
///
/// ```
/// use bregman_estimators::{Estimator, SiteLoss};
/// use bregman_models::{Boltzmann, Sample};
///
/// let data = Boltzmann::new(&[0.0; 2], &[0.0, 1.0, 1.0, 0.0])?.sample(5000, 0)?.samples;
/// let fit = Estimator::new(SiteLoss::RatioMatching).l2(1.0).fit(Boltzmann::zeros(2)?, &data)?;
/// assert!((fit.into_converged()?.couplings()[1] - 1.0).abs() < 0.2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use]
pub struct Estimator<M> {
    pub(crate) method: Arc<dyn Method<M>>,
    pub(crate) l1: f64,
    pub(crate) l2: f64,
    pub(crate) field_l2: f64,
    /// Copies the model, if its weak prior applies.
    prior: Option<Boxing<M>>,
    pub(crate) solver: Solver,
    pub(crate) seed: u64,
}

impl<M: Model + Clone> Estimator<M> {
    /// The method with no penalty, the default solver and the seed 0.
    pub fn new(method: impl Method<M> + 'static) -> Self {
        Self {
            method: Arc::new(method),
            l1: 0.0,
            l2: 0.0,
            field_l2: 0.0,
            prior: None,
            solver: Solver::new(),
            seed: 0,
        }
    }

    /// Sets the L1 penalty, which makes couplings and other weights exactly zero.
    ///
    /// A group of the layout, such as a Potts block or an expert, bears it on its Euclidean norm
    /// and so vanishes as a whole. With [`l2`](Self::l2) it is the elastic net. The solver's
    /// tolerance then applies to the least subgradient.
    pub fn l1(self, l1: f64) -> Self {
        Self { l1, ..self }
    }

    /// Sets the L2 penalty on couplings and other weights.
    pub fn l2(self, l2: f64) -> Self {
        Self { l2, ..self }
    }

    /// Sets the L2 penalty on fields.
    pub fn field_l2(self, field_l2: f64) -> Self {
        Self { field_l2, ..self }
    }

    /// Adds the model's [weak prior](Model::weak_prior) to the penalties.
    pub fn weak_prior(self) -> Self
    where
        M: 'static,
    {
        Self {
            prior: Some(|model| Box::new(model.clone())),
            ..self
        }
    }

    /// Sets the solver.
    pub fn solver(self, solver: Solver) -> Self {
        Self { solver, ..self }
    }

    /// Sets the seed of whatever the method draws, such as noise.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The objective that [`fit`](Self::fit) minimises, with every penalty but the L1 one.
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
    /// Without a penalty, a discrete model is solved again under ever weaker ridges, to make sure
    /// that a finite estimate exists. That takes about three times the passes.
    ///
    /// # Errors
    /// As for [`objective`](Self::objective), or if the objective is not finite at the start.
    /// Failing to converge is no error: see [`Fit::converged`].
    pub fn fit(&self, model: M, data: &Samples) -> Result<Fit<M>, Error> {
        self.fit_watched(model, data, unwatched)
    }

    /// As [`fit`](Self::fit), and calls `watch` before each step. It cancels by returning `Break`.
    ///
    /// It may borrow and change what it likes. It does not hear of a [pilot](Method::pilot), or of
    /// the check that an estimate exists.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit).
    pub fn fit_watched(
        &self,
        model: M,
        data: &Samples,
        mut watch: impl FnMut(&Progress<'_>) -> ControlFlow<()>,
    ) -> Result<Fit<M>, Error> {
        let penalised = self.l1 > 0.0 || self.l2 > 0.0;
        if let Some(fit) = self.fit_by_chains(&model, data, penalised, &mut watch)? {
            return Ok(fit);
        }
        let mut problem = self.problem(model, data, penalised)?;
        let solution = problem.solve_watched(&self.solver, self.strengths(), &mut watch)?;
        self.finish(problem, solution, penalised)
    }

    /// The fit to which `solution` led, once it is known whether an estimate exists.
    pub(super) fn finish(
        &self,
        mut problem: Problem<M>,
        mut solution: Solution,
        penalised: bool,
    ) -> Result<Fit<M>, Error> {
        if solution.stop == Stop::Converged && !penalised && problem.model.domain().has_states() {
            solution = problem.confirm(&self.solver, solution)?;
        }
        Ok(problem.fit(solution))
    }

    /// The peak bytes of [`fit`](Self::fit), with the model and without the data.
    ///
    /// ```
    /// use bregman_core::{Domain, Workload};
    /// use bregman_estimators::{Estimator, SiteLoss};
    /// use bregman_models::Potts;
    ///
    /// // 10,000 sequences of 1000 sites on 8 threads.
    /// let workload = Workload::new(Domain::Categorical(vec![21; 1000]), 10_000, 8);
    /// let estimator = Estimator::<Potts>::new(SiteLoss::Pseudolikelihood).l2(200.0);
    /// assert!(estimator.memory(&Potts::footprint(&workload)) > 7e9);
    /// ```
    pub fn memory(&self, footprint: &Footprint) -> f64 {
        self.usage(footprint, self.l1 > 0.0).peak()
    }

    /// The memory of a [`Problem`], solved with or without an L1 penalty.
    pub(crate) fn usage(&self, footprint: &Footprint, sparse: bool) -> Usage {
        let objective = self.method.memory(footprint);
        let solver = match sparse {
            true => Descent::memory(&self.solver, footprint),
            false => self.solver.memory(footprint),
        };
        // The check that an estimate exists keeps two more points, and so does a pilot.
        let discrete = footprint.workload.domain.has_states();
        let is_lean = !sparse && Solver::is_lean(footprint.parameters as usize);
        let is_plain = is_lean && self.l2 > 0.0 && self.method.is_self_contained();
        let points = footprint.vectors(match () {
            // The model's own parameters hold the point.
            () if is_plain => -1.0,
            () if discrete => 2.0,
            () => 0.0,
        });
        let is_graphical = sparse && !discrete && self.method.is_likelihood();
        let matrices = footprint.vectors(if is_graphical { 6.0 } else { 0.0 });
        let solving = objective + solver + Usage::new(matrices, points);
        let model = Usage::new(
            footprint.model + footprint.vectors(1.0) + SMALL_THINGS,
            footprint.model + footprint.cache + footprint.inspection,
        );
        solving.in_turn_with(model)
    }

    /// `None` unless the method needs chains for this model.
    fn fit_by_chains(
        &self,
        model: &M,
        data: &Samples,
        penalised: bool,
        watch: &mut Watch<'_>,
    ) -> Result<Option<Fit<M>>, Error> {
        let Some(start) = self.stand_in(model) else {
            return Ok(None);
        };
        let mut problem = start.problem(model.clone(), data, penalised)?;
        let Some(simulation) = self.method.simulation(&problem.model, data, self.seed) else {
            return Ok(None);
        };
        problem.method = self.method.name();
        let solution = problem.simulate(simulation, &self.solver, self.strengths(), watch)?;
        Ok(Some(problem.fit(solution)))
    }

    /// The same estimator with the method's [stand-in](Method::stand_in), if it has one.
    pub(crate) fn stand_in(&self, model: &M) -> Option<Self> {
        let method = self.method.stand_in(model)?;
        Some(Self {
            method,
            ..self.clone()
        })
    }

    pub(crate) fn strengths(&self) -> Strengths {
        Strengths {
            l1: self.l1,
            l2: self.l2,
        }
    }

    /// Prepares the model for the data, and starts from its present parameters.
    pub(crate) fn problem(
        &self,
        mut model: M,
        data: &Samples,
        penalised: bool,
    ) -> Result<Problem<M>, Error> {
        self.check(&model, data)?;
        let mut preparation = model.prepare(data, penalised);
        if let Some(error) = preparation.refusal {
            return Err(error.into());
        }
        let mut objective = self.penalised(&model, data, std::mem::take(&mut preparation.fixed))?;
        let mut point = model.parameters().to_vec();
        point.resize(objective.dimension(), 0.0);
        objective.improve_start(&mut point);
        let is_graphical = self.method.is_likelihood() && self.l2 == 0.0 && self.field_l2 == 0.0;
        let normal =
            (model.fast_paths().normal_coordinates()).filter(|_| is_graphical && penalised);
        Ok(Problem {
            graphical: normal.map(|units| GraphicalLasso::new(Moments::standardised(data, units))),
            pilot: self.method.pilot(&model, data),
            model,
            method: self.method.name(),
            objective,
            preparation,
            total_weight: data.total_weight(),
            point,
            descent: None,
        })
    }

    fn check(&self, model: &M, data: &Samples) -> Result<(), Error> {
        check::non_negative("the L1 penalty", self.l1)?;
        check::non_negative("the L2 penalty", self.l2)?;
        check::non_negative("the L2 penalty on fields", self.field_l2)?;
        check::domain("data", &model.domain(), data.domain())?;
        check::length(
            "parameters in the layout",
            model.parameters().len(),
            model.layout().len(),
        )?;
        laws::periodic(model)?;
        self.solver.check()
    }

    fn penalised(&self, model: &M, data: &Samples, fixed: Vec<usize>) -> Result<Penalised, Error> {
        let total = data.total_weight();
        Ok(Penalised {
            loss: self.method.objective(model, data, self.seed)?,
            layout: model.layout(),
            ridge: Ridge::new(self.field_l2 / total, self.l2 / total),
            prior: self.prior.map(|boxed| (boxed(model), total.recip())),
            fixed: fixed.into(),
        })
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
            .field("l1", &self.l1)
            .field("l2", &self.l2)
            .field("field_l2", &self.field_l2)
            .field("solver", &self.solver)
            .field("seed", &self.seed)
            .finish()
    }
}
