use std::fmt;
use std::sync::Arc;

use bregman_core::generator::KullbackLeibler;
use bregman_core::{
    Contrast, Footprint, Generator, Model, Objective, Perturbation, Samples, Usage, check,
};

use super::method::Method;
use crate::Error;
use crate::objectives::{PerturbedRows, Spread, memory};

/// Contrasts the data with perturbed copies of themselves (Eq. 16).
///
/// For each map F the loss is mean α·S0(g(F⁻¹x)) + β·S0(g(x)) − S1(g(x)), where β = 1 − α and
/// g(u) = p(u)/(α·p(Fu) + β·p(u)). When the maps are all the changes of one site,
/// [`SiteLoss::Contrast`](crate::SiteLoss::Contrast) gives the same objective many times faster.
///
/// The method is that of Gutmann and Hirayama (2011).
///
/// ```
/// use bregman_estimators::{Estimator, Perturbed};
/// use bregman_models::{Boltzmann, Sample};
/// use bregman_noise::BitFlips;
///
/// let data = Boltzmann::new(&[1.0], &[0.0])?.sample(5000, 0)?.samples;
/// let fit = Estimator::new(Perturbed::new(BitFlips::new(1))).fit(Boltzmann::zeros(1)?, &data)?;
/// assert!((fit.into_converged()?.fields()[0] - 1.0).abs() < 0.1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Perturbed {
    perturbation: Arc<dyn Perturbation>,
    generator: Arc<dyn Generator>,
    alpha: f64,
}

impl Perturbed {
    /// The Kullback-Leibler generator, with α = ½.
    pub fn new(perturbation: impl Perturbation + 'static) -> Self {
        Self {
            perturbation: Arc::new(perturbation),
            generator: Arc::new(KullbackLeibler),
            alpha: 0.5,
        }
    }

    /// Sets the generator.
    pub fn generator(self, generator: impl Generator + 'static) -> Self {
        Self {
            generator: Arc::new(generator),
            ..self
        }
    }

    /// Sets α, the share of the noise that is perturbed: above 0 and at most 1.
    pub fn alpha(self, alpha: f64) -> Self {
        Self { alpha, ..self }
    }
}

impl<M: Model + Clone + 'static> Method<M> for Perturbed {
    fn name(&self) -> String {
        format!("perturbation ({})", self.generator.name())
    }

    fn pilot(&self, model: &M, data: &Samples) -> Option<Box<dyn Objective>> {
        model.fast_paths().pilot(data)
    }

    fn objective(&self, model: &M, data: &Samples, seed: u64) -> Result<Box<dyn Objective>, Error> {
        check::domain("data", &model.domain(), data.domain())?;
        check::domain("perturbation", &model.domain(), &self.perturbation.domain())?;
        check::at_least("the number of maps", self.perturbation.maps(), 1)?;
        Ok(Box::new(PerturbedRows {
            model: Box::new(model.clone()),
            data: data.merged(),
            perturbation: self.perturbation.clone(),
            contrast: Contrast::new(self.generator.clone(), self.alpha)?,
            seed,
        }))
    }

    fn memory(&self, footprint: &Footprint) -> Usage {
        let own = memory::by_differences(footprint, self.perturbation.maps());
        memory::with_pilot(own, footprint)
    }

    fn row_gradients(
        &self,
        model: &M,
        data: &Samples,
        seed: u64,
        point: &[f64],
        spread: &mut Spread,
    ) -> Result<(), Error> {
        spread.add_rows(data, seed, point, |row, seed| {
            self.objective(model, row, seed)
        })
    }
}

impl fmt::Debug for Perturbed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Perturbed")
            .field("generator", &self.generator)
            .field("alpha", &self.alpha)
            .finish_non_exhaustive()
    }
}
