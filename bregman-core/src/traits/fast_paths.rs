use super::{Conditionals, Objective, Preconditioner, Ridge};
use crate::{Footprint, Rows, Samples, Scaling, SiteLoss, Weighting, Workload};

/// A model's own faster ways to compute what estimators can also compute without them.
///
/// Every method is optional. A model hands them all out through
/// [`Model::fast_paths`](super::Model::fast_paths), so a wrapper that leaves ln p and the
/// parameters as they are keeps them by forwarding that one method.
pub trait FastPaths: Send + Sync {
    /// The mean over `data` of `loss` summed over the sites of a discrete model.
    ///
    /// Without this, estimators evaluate the model at every change of one site.
    fn site_objective(&self, data: &Samples, loss: &SiteLoss) -> Option<Box<dyn Objective>> {
        let _ = (data, loss);
        None
    }

    /// A discrete model's conditional laws at its present parameters, for Gibbs chains.
    ///
    /// Without this, chains ask for [`site_logits`](super::Discrete::site_logits) at every step.
    fn conditionals(&self) -> Option<Box<dyn Conditionals + '_>> {
        None
    }

    /// The coordinates z of a normal model −½zᵀKz + ηᵀz, for the graphical lasso.
    ///
    /// Its parameters must be η, the diagonal of K, and −Kᵢⱼ for i < j in row order.
    fn normal_coordinates(&self) -> Option<&Scaling> {
        None
    }

    /// The mean over `data` of ln Z − ln p, for a model whose normaliser has a closed form.
    fn likelihood_objective(&self, data: &Samples) -> Option<Box<dyn Objective>> {
        let _ = data;
        None
    }

    /// The score-matching loss: the mean over `data` of Σ ½hg² + h·∂g + h′g, for the score g and
    /// the weight h, in standardised coordinates.
    fn score_objective(&self, data: &Samples, weighting: Weighting) -> Option<Box<dyn Objective>> {
        let _ = (data, weighting);
        None
    }

    /// An approximate inverse of the Hessian of the score-matching loss plus `ridge`.
    ///
    /// Without this, estimators build their own, which suits a few hundred parameters.
    fn score_preconditioner(
        &self,
        data: &Samples,
        weighting: Weighting,
        ridge: Ridge,
    ) -> Option<Box<dyn Preconditioner>> {
        let _ = (data, weighting, ridge);
        None
    }

    /// A cheap convex objective to start other methods from, unless the model is already fitted.
    fn pilot(&self, data: &Samples) -> Option<Box<dyn Objective>> {
        let _ = data;
        None
    }

    /// The model in lower precision, where that is faster.
    fn low_precision(&self) -> Option<&dyn LowPrecision> {
        None
    }

    /// The memory that the model and these paths take. [`Footprint::of`] asks for it.
    fn footprint_for(&self, workload: &Workload) -> Option<Footprint> {
        let _ = workload;
        None
    }
}

/// No fast paths.
impl FastPaths for () {}

/// A faster and less exact gradient, which a solver uses only until it is near the minimum.
pub trait LowPrecision {
    /// A bound on the relative error of a loss that is computed this way.
    fn relative_error(&self) -> f64;

    /// As [`Model::backpropagate`](super::Model::backpropagate).
    fn backpropagate_roughly(
        &self,
        rows: Rows<'_>,
        scratch: &mut [f64],
        loss: &mut dyn FnMut(&mut [f64]),
        gradient: &mut [f64],
    );
}
