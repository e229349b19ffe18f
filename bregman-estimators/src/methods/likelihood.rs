use bregman_core::{Model, Objective, Samples, check};

use super::method::Method;
use crate::Error;
use crate::objectives::{ClosedLikelihood, Spread};

const METHOD: &str = "maximum likelihood";

/// Maximum likelihood (Fisher, 1922). The loss is the mean of ln Z − ln p.
///
/// It needs a model whose ln Z has a [closed form](Model::closed_log_normalizer), such as a
/// Gaussian, or a product with one expert a column.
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
    ClosedLikelihood::new(Box::new(model.clone()), data).ok_or_else(|| Error::Unsuitable {
        method: METHOD,
        piece: "a model whose normaliser has no closed form".into(),
        reason: "the likelihood cannot be computed; try noise-contrastive estimation",
    })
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
