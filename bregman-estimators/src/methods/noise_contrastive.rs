use std::sync::Arc;

use bregman_core::generator::Logistic;
use bregman_core::{Generator, Model, Noise, Objective, Samples};

use super::method::Method;
use super::noise_rows::NoiseSource;
use super::spread::Spread;
use super::two_sample::{Form, TwoSample, check_generator};
use crate::Error;

/// Noise-contrastive estimation with any generator (Eq. 13). It estimates ln Z too.
///
/// The loss is ν·mean S0(g(y)) − mean S1(g(x)) over noise y and data x, where g = p/(ν·p_n).
/// The closer the noise is to the data the better; a fit warns if its rows have an effective
/// sample size under 1% of their number. Generators that are not bounded below can diverge, and
/// the Kullback-Leibler one has infinite variance if the noise has lighter tails than the data.
#[derive(Clone)]
pub struct NoiseContrastive {
    source: NoiseSource,
    generator: Arc<dyn Generator>,
}

impl NoiseContrastive {
    /// The logistic generator, with ν = 10.
    pub fn new(noise: impl Noise + 'static) -> Self {
        Self {
            source: NoiseSource::new(noise),
            generator: Arc::new(Logistic),
        }
    }

    /// Sets the generator.
    pub fn generator(self, generator: impl Generator + 'static) -> Self {
        Self {
            generator: Arc::new(generator),
            ..self
        }
    }

    /// Sets ν, the number of noise rows drawn per unit of row weight.
    pub fn nu(mut self, nu: f64) -> Self {
        self.source.nu = nu;
        self
    }

    /// Uses these draws from the noise instead of new ones. Their weight then decides ν.
    pub fn noise_rows(mut self, rows: Samples) -> Self {
        self.source.given = Some(rows);
        self
    }

    fn two_sample(
        &self,
        model: Box<dyn Model>,
        data: &Samples,
        seed: u64,
    ) -> Result<TwoSample, Error> {
        check_generator("noise-contrastive estimation", &*self.generator)?;
        let (data, noise, nu) = self.source.contrast(&model.domain(), data, seed)?;
        Ok(TwoSample {
            model,
            generator: self.generator.clone(),
            form: Form::Ratio { nu },
            data,
            noise,
        })
    }
}

impl<M: Model + Clone + 'static> Method<M> for NoiseContrastive {
    fn name(&self) -> String {
        format!("noise-contrastive estimation ({})", self.generator.name())
    }

    fn pilot(&self, model: &M, data: &Samples) -> Option<Box<dyn Objective>> {
        model.pilot(data)
    }

    fn objective(&self, model: &M, data: &Samples, seed: u64) -> Result<Box<dyn Objective>, Error> {
        Ok(Box::new(self.two_sample(
            Box::new(model.clone()),
            data,
            seed,
        )?))
    }

    fn row_gradients(
        &self,
        model: &M,
        data: &Samples,
        seed: u64,
        point: &[f64],
        spread: &mut Spread,
    ) -> Result<(), Error> {
        self.two_sample(Box::new(model.clone()), data, seed)?
            .row_gradients(point, spread)
    }
}
