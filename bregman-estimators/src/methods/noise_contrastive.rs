use std::sync::Arc;

use bregman_core::generator::Logistic;
use bregman_core::{Footprint, Generator, Model, Noise, Objective, Samples, Usage};

use super::method::Method;
use crate::Error;
use crate::objectives::{NoiseContrast, Spread, memory};

const METHOD: &str = "noise-contrastive estimation";

/// Noise-contrastive estimation with any generator (Eq. 13). It estimates ln Z too.
///
/// The loss is ν·mean S0(g(y)) − mean S1(g(x)) over noise y and data x, where g = p/(ν·p_n).
/// The closer the noise is to the data the better. For discrete rows the closest is usually an
/// autoregressive model, fitted under the same penalty. A fit ends as
/// [`DistantNoise`](crate::Stop::DistantNoise) if the rows that effectively count, of the data or of
/// fresh noise, are under a third of the data and under ten for each parameter.
///
/// Generators that are not bounded below can diverge, and the Kullback-Leibler one has infinite
/// variance if the noise has lighter tails than the data.
///
/// The method is that of Gutmann and Hyvärinen (2010), and with other generators that of Pihlaja,
/// Gutmann and Hyvärinen (2010).
///
/// ```
/// use bregman_estimators::{Estimator, NoiseContrastive};
/// use bregman_models::{Boltzmann, Sample};
/// use bregman_noise::Bernoulli;
///
/// let data = Boltzmann::new(&[1.0], &[0.0])?.sample(5000, 0)?.samples;
/// let fit = Estimator::new(NoiseContrastive::new(Bernoulli::fair(1))).fit(Boltzmann::zeros(1)?, &data)?;
/// assert!((fit.log_normalizer().unwrap() - 1f64.exp().ln_1p()).abs() < 0.1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct NoiseContrastive {
    contrast: NoiseContrast,
}

impl NoiseContrastive {
    /// The logistic generator, with ν = 10.
    pub fn new(noise: impl Noise + 'static) -> Self {
        Self {
            contrast: NoiseContrast::new(noise, Logistic),
        }
    }

    /// Sets the generator.
    pub fn generator(mut self, generator: impl Generator + 'static) -> Self {
        self.contrast.generator = Arc::new(generator);
        self
    }

    /// Sets ν, the number of noise rows drawn per unit of row weight.
    pub fn nu(mut self, nu: f64) -> Self {
        self.contrast.nu = nu;
        self
    }

    /// Uses these draws from the noise instead of new ones. Their weight then decides ν.
    pub fn noise_rows(mut self, rows: Samples) -> Self {
        self.contrast.given = Some(rows);
        self
    }
}

impl<M: Model + Clone + 'static> Method<M> for NoiseContrastive {
    fn name(&self) -> String {
        format!("{METHOD} ({})", self.contrast.generator.name())
    }

    fn pilot(&self, model: &M, data: &Samples) -> Option<Box<dyn Objective>> {
        model.fast_paths().pilot(data)
    }

    fn objective(&self, model: &M, data: &Samples, seed: u64) -> Result<Box<dyn Objective>, Error> {
        let model = Box::new(model.clone());
        Ok(Box::new(
            self.contrast.objective(METHOD, model, data, seed)?,
        ))
    }

    fn memory(&self, footprint: &Footprint) -> Usage {
        memory::with_pilot(self.contrast.memory(footprint), footprint)
    }

    fn given_noise(&self) -> Option<&Samples> {
        self.contrast.given.as_ref()
    }

    fn with_given_noise(&self, rows: Samples) -> Option<Arc<dyn Method<M>>> {
        Some(Arc::new(self.clone().noise_rows(rows)))
    }

    fn row_gradients(
        &self,
        model: &M,
        data: &Samples,
        seed: u64,
        point: &[f64],
        spread: &mut Spread,
    ) -> Result<(), Error> {
        let model = Box::new(model.clone());
        let objective = self.contrast.objective(METHOD, model, data, seed)?;
        objective.row_gradients(point, spread)
    }
}
