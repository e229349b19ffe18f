use super::{FastPaths, Layout, Preconditioner, Ridge};
use crate::kernel::shards;
use crate::{Domain, Error, Rows, Samples, Warning, check};

/// An unnormalised density p with real parameters θ.
///
/// The first five methods are all that the contrastive estimators need. Those that take
/// [`Rows`] are for you to implement and estimators to call: they may assume rows of the model's
/// domain and slices of the stated lengths. To evaluate a model, call
/// [`log_densities`](Self::log_densities), which checks its input.
pub trait Model: Send + Sync {
    /// The rows on which p is defined.
    fn domain(&self) -> Domain;

    /// The parameters θ.
    fn parameters(&self) -> &[f64];

    /// The parameters, to change. Drop here whatever is cached from them.
    fn parameters_mut(&mut self) -> &mut [f64];

    /// Writes ln p of each row to `out`.
    fn log_density(&self, rows: Rows<'_>, out: &mut [f64]);

    /// Adds Σ `weights[r]`·∇θ ln p(row r) to `gradient`.
    fn add_gradient(&self, rows: Rows<'_>, weights: &[f64], gradient: &mut [f64]);

    /// What each parameter means. By default all are penalised weights.
    fn layout(&self) -> Layout {
        Layout::new().weights(self.parameters().len())
    }

    /// Writes ln p to `scratch`, lets `loss` turn that into weights, and adds their gradient.
    ///
    /// Override it where the two halves share work.
    fn backpropagate(
        &self,
        rows: Rows<'_>,
        scratch: &mut [f64],
        loss: &mut dyn FnMut(&mut [f64]),
        gradient: &mut [f64],
    ) {
        self.log_density(rows, scratch);
        loss(scratch);
        self.add_gradient(rows, scratch, gradient);
    }

    /// The model's own faster ways to compute some objectives. By default it has none.
    fn fast_paths(&self) -> &dyn FastPaths {
        &()
    }

    /// Looks at the data before a fit, and may move the parameters to a better start.
    ///
    /// `penalised` says whether a penalty will keep the penalised parameters finite.
    fn prepare(&mut self, data: &Samples, penalised: bool) -> Preparation {
        let _ = (data, penalised);
        Preparation::default()
    }

    /// Whether ln p has kinks in x or θ. Fits then converge by their objective, since the gradient
    /// need not vanish, and methods that need derivatives in x refuse the model.
    fn has_kinks(&self) -> bool {
        false
    }

    /// If p has no finite integral, the column that leads a direction in which it does not decay.
    ///
    /// A fit that ends at such a model says so, and samplers and normalisers refuse it.
    fn improper_column(&self) -> Option<usize> {
        None
    }

    /// ln Z, if it has a closed form, which is infinite if p is no distribution.
    ///
    /// Adds ∇θ ln Z to `gradient`. Whether there is such a form must not depend on θ.
    fn closed_log_normalizer(&self, gradient: &mut [f64]) -> Option<f64> {
        let _ = gradient;
        None
    }

    /// Minus the logarithm of a prior on θ that is worth a row or two, and under which an estimate
    /// is finite and a distribution. Adds its gradient to `gradient`. By default it is flat.
    fn weak_prior(&self, gradient: &mut [f64]) -> f64 {
        let _ = gradient;
        0.0
    }

    /// An approximate inverse of Σ w·φφᵀ plus the Hessian of `ridge`, over the weighted `rows`.
    ///
    /// Here φ is ∇θ ln p with a 1 appended for the normaliser. Without this, estimators build
    /// their own from [`add_gradient`](Self::add_gradient), which suits a few hundred parameters.
    fn preconditioner(&self, rows: &Samples, ridge: Ridge) -> Option<Box<dyn Preconditioner>> {
        let _ = (rows, ridge);
        None
    }

    /// ln p of every row of `data`, computed in parallel.
    ///
    /// # Errors
    /// If the data are not of the model's domain.
    fn log_densities(&self, data: &Samples) -> Result<Vec<f64>, Error> {
        check::domain("data", &self.domain(), data.domain())?;
        Ok(shards::map(data.len(), |range, out| {
            self.log_density(data.rows().block(range), out)
        }))
    }
}

/// What a [`Model`] learns from the data before it is fitted.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Preparation {
    /// The parameters that must keep their present values.
    pub fixed: Vec<usize>,
    /// What the user should know.
    pub warnings: Vec<Warning>,
    /// Whether the data are already known to have no finite estimate.
    pub no_finite_estimate: bool,
    /// Why the data cannot be fitted at all.
    pub refusal: Option<Error>,
}

impl Preparation {
    /// Stops the fit with this error.
    pub fn refused(error: Error) -> Self {
        Self {
            refusal: Some(error),
            ..Self::default()
        }
    }
}
