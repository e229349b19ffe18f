use std::sync::Arc;

use bregman_core::generator::KullbackLeibler;
use bregman_core::kernel::check;
use bregman_core::{Generator, Model, Noise, Objective, Samples};

use super::method::Method;
use super::noise_rows::NoiseSource;
use super::spread::Spread;
use super::two_sample::{Form, TwoSample, check_generator};
use crate::Error;

/// Matches the density itself, with its integral taken by importance sampling (Eq. 11).
///
/// The loss is mean ρ·S0(p(y)/ρ)/p_n(y) − mean S1(p(x)/ρ) over noise y and data x. In high
/// dimension p is tiny, and most generators would look converged at once, so it is measured
/// against a level ρ: by default the geometric mean of p_n over the data.
///
/// On a continuous domain a power generator with β ≤ ½ has infinite variance.
#[derive(Clone)]
pub struct DensityMatching {
    source: NoiseSource,
    generator: Arc<dyn Generator>,
    log_level: Option<f64>,
    weighted: bool,
}

impl DensityMatching {
    /// The Kullback-Leibler generator, with 10 noise rows per unit of row weight.
    pub fn new(noise: impl Noise + 'static) -> Self {
        let (source, generator) = (NoiseSource::new(noise), Arc::new(KullbackLeibler));
        Self {
            source,
            generator,
            log_level: None,
            weighted: false,
        }
    }

    /// Sets the generator.
    pub fn generator(self, generator: impl Generator + 'static) -> Self {
        Self {
            generator: Arc::new(generator),
            ..self
        }
    }

    /// Sets the number of noise rows drawn per unit of row weight.
    pub fn nu(mut self, nu: f64) -> Self {
        self.source.nu = nu;
        self
    }

    /// Uses these draws from the noise instead of new ones.
    pub fn noise_rows(mut self, rows: Samples) -> Self {
        self.source.given = Some(rows);
        self
    }

    /// Sets ln ρ. With 0 the objective is Eq. 11 as printed.
    pub fn log_level(self, log_level: f64) -> Self {
        Self {
            log_level: Some(log_level),
            ..self
        }
    }

    /// Weighs the divergence by p_n, as in the paper's first footnote.
    ///
    /// The loss is then mean S0(p(y)/ρ) − mean S1(p(x)/ρ)·p_n(x)/ρ.
    pub fn weighted_by_noise(self) -> Self {
        Self {
            weighted: true,
            ..self
        }
    }

    fn two_sample(
        &self,
        model: Box<dyn Model>,
        data: &Samples,
        seed: u64,
    ) -> Result<TwoSample, Error> {
        const METHOD: &str = "density matching";
        check_generator(METHOD, &*self.generator)?;
        let integrable = self.generator.properties().s0_vanishes_at_zero;
        if !(integrable || self.weighted || data.domain().is_discrete()) {
            return Err(Error::Unsuitable {
                method: METHOD,
                piece: format!("the {} generator on continuous data", self.generator.name()),
                reason: "its S0 does not vanish at 0, so the integral diverges; try the KL generator",
            });
        }
        let (data, noise, _) = self.source.contrast(&model.domain(), data, seed)?;
        let log_level = match self.log_level {
            Some(log_level) => check::finite("the log level", log_level)?,
            None => data.samples.mean(&data.log_noise)?,
        };
        let form = if self.weighted {
            Form::WeightedDensity { log_level }
        } else {
            Form::Density { log_level }
        };
        Ok(TwoSample {
            model,
            generator: self.generator.clone(),
            form,
            data,
            noise,
        })
    }
}

impl<M: Model + Clone + 'static> Method<M> for DensityMatching {
    fn name(&self) -> String {
        format!("density matching ({})", self.generator.name())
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
