use std::sync::Arc;

use bregman_core::shared::states;
use bregman_core::{
    Footprint, Model, Objective, Preconditioner, Ridge, Samples, SiteLoss, Usage, check,
};

use super::method::Method;
use crate::Error;
use crate::objectives::{
    AnyDiscrete, ClosedLikelihood, GaussNewton, PlainSites, Simulation, Spread, memory,
};

const METHOD: &str = "maximum likelihood";
const QUICKLY_LISTED: usize = 1 << 16;

/// Maximum likelihood (Fisher, 1922). The loss is the mean of ln Z − ln p.
///
/// It is exact for a model whose ln Z has a [closed form](Model::closed_log_normalizer), such as a
/// Gaussian or a product with one expert a column, and for a discrete one with up to 2²² states.
///
/// For a Gaussian with an L1 penalty it is the graphical lasso of the correlations, with λ the
/// penalty over the total row weight and the diagonal free. EBIC then chooses as R's qgraph does.
///
/// A larger discrete model starts from the pseudolikelihood estimate. Each round then runs chains
/// on from the last, searches for new modes and weighs them, and takes a preconditioned step on the
/// likelihood that the draws give (Geyer and Thompson, 1992). The fit has converged when fresh draws
/// put the gradient under half a standard error of the data's own means in root mean square, and
/// under three everywhere, with the data taken as 1000 to 4096 rows. The solver's tolerance does
/// not apply. Such a fit has no objective, and so no standard errors but the bootstrap's.
///
/// Past 2¹⁶ states, half the pseudolikelihood chooses the penalties of such models.
///
/// ```
/// use bregman_core::Samples;
/// use bregman_estimators::{Estimator, Likelihood};
/// use bregman_models::Gaussian;
///
/// let data = Samples::real(1, vec![1.0, 5.0])?;
/// let fit = Estimator::new(Likelihood::new()).fit(Gaussian::standard(1)?, &data)?;
/// assert!((fit.into_converged()?.precision()[0] - 0.25).abs() < 1e-4);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
#[must_use]
pub struct Likelihood {}

impl Likelihood {
    /// The method.
    pub fn new() -> Self {
        Self {}
    }
}

fn closed<M: Model + Clone + 'static>(
    model: &M,
    data: &Samples,
) -> Result<ClosedLikelihood, Error> {
    let own: Box<dyn Model> = Box::new(model.clone());
    if model.domain().is_discrete() {
        let listed = ClosedLikelihood::new(Box::new(AnyDiscrete(own)), data);
        return listed.ok_or_else(|| Error::Unsuitable {
            method: METHOD,
            piece: "standard errors or a path of penalties, for over 2²² states".into(),
            reason: "chains give only its gradient; use the bootstrap, or pseudolikelihood",
        });
    }
    ClosedLikelihood::new(own, data).ok_or_else(|| Error::Unsuitable {
        method: METHOD,
        piece: "a model whose normaliser has no closed form".into(),
        reason: "the likelihood cannot be computed; try noise-contrastive estimation",
    })
}

fn needs_chains(model: &impl Model) -> bool {
    let domain = model.domain();
    let unlisted = domain.is_discrete() && states::count(&domain, states::MOST_LISTED).is_none();
    let closed = || model.closed_log_normalizer(&mut vec![0.0; model.parameters().len()]);
    unlisted && closed().is_none()
}

impl<M: Model + Clone + 'static> Method<M> for Likelihood {
    fn name(&self) -> String {
        METHOD.into()
    }

    fn objective(&self, model: &M, data: &Samples, _: u64) -> Result<Box<dyn Objective>, Error> {
        check::domain("data", &model.domain(), data.domain())?;
        match model.fast_paths().likelihood_objective(data) {
            Some(fast) => Ok(fast),
            None => Ok(Box::new(closed(model, data)?)),
        }
    }

    fn memory(&self, footprint: &Footprint) -> Usage {
        if let Some(fast) = footprint.likelihood_objective {
            return fast;
        }
        let (domain, rows) = (&footprint.workload.domain, footprint.workload.rows as f64);
        let preconditioner = (footprint.preconditioner).or(GaussNewton::memory(footprint, rows));
        let preconditioner = preconditioner.unwrap_or(0.0) + footprint.vectors(2.0) + 24.0 * rows;
        let plain = memory::by_blocks(footprint, footprint.block, preconditioner);
        if !domain.is_discrete() {
            return plain;
        }
        let own = match states::count(domain, states::MOST_LISTED) {
            Some(count) => 8.0 * count as f64,
            None => Simulation::memory(footprint),
        };
        memory::with_pilot(plain + Usage::new(0.0, own), footprint)
    }

    fn stand_in(&self, model: &M) -> Option<Arc<dyn Method<M>>> {
        let domain = model.domain();
        let is_slow = match states::count(&domain, states::MOST_LISTED) {
            // Only a model with fast conditionals has a pseudolikelihood that is quicker still.
            Some(count) => count > QUICKLY_LISTED && model.fast_paths().conditionals().is_some(),
            None => needs_chains(model),
        };
        is_slow.then(|| Arc::new(HalfPseudolikelihood) as _)
    }

    fn is_likelihood(&self) -> bool {
        true
    }

    fn simulation(&self, model: &M, data: &Samples, seed: u64) -> Option<Simulation> {
        needs_chains(model).then(|| Simulation::new(model, data, seed))
    }

    fn row_gradients(
        &self,
        model: &M,
        data: &Samples,
        _: u64,
        point: &[f64],
        spread: &mut Spread,
    ) -> Result<(), Error> {
        check::domain("data", &model.domain(), data.domain())?;
        closed(model, data)?.row_gradients(point, spread)
    }
}

/// The pseudolikelihood counts each coupling in two conditionals, so half of it has about the
/// likelihood's curvature, and suits the same penalty.
struct HalfPseudolikelihood;

impl<M: Model + Clone + 'static> Method<M> for HalfPseudolikelihood {
    fn name(&self) -> String {
        SiteLoss::Pseudolikelihood.name()
    }

    fn objective(&self, model: &M, data: &Samples, _: u64) -> Result<Box<dyn Objective>, Error> {
        let loss = SiteLoss::Pseudolikelihood;
        let fast = model.fast_paths().site_objective(data, &loss);
        Ok(Box::new(Halved(fast.unwrap_or_else(|| {
            Box::new(PlainSites {
                model: Box::new(AnyDiscrete(Box::new(model.clone()))),
                data: data.merged(),
                loss,
            })
        }))))
    }
}

struct Halved(Box<dyn Objective>);

impl Objective for Halved {
    fn dimension(&self) -> usize {
        self.0.dimension()
    }

    fn evaluate(&mut self, point: &[f64], gradient: &mut [f64]) -> f64 {
        let value = self.0.evaluate(point, gradient);
        gradient.iter_mut().for_each(|slope| *slope *= 0.5);
        0.5 * value
    }

    fn allow_rough(&mut self, allowed: bool) -> Option<f64> {
        self.0.allow_rough(allowed)
    }

    /// It is half the inverse Hessian, and the solver finds the factor.
    fn preconditioner(&mut self, point: &[f64], ridge: Ridge) -> Option<Box<dyn Preconditioner>> {
        (self.0).preconditioner(point, Ridge::new(2.0 * ridge.fields, 2.0 * ridge.weights))
    }
}
