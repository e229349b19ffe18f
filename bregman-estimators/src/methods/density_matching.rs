use std::sync::Arc;

use bregman_core::generator::KullbackLeibler;
use bregman_core::{Footprint, Generator, Model, Noise, Objective, Samples, Usage, check};

use super::method::Method;
use crate::Error;
use crate::objectives::{Form, NoiseContrast, Spread, TwoSample, memory};

const METHOD: &str = "density matching";

/// Matches the density itself, with its integral taken by importance sampling (Eq. 11).
///
/// The loss is mean ρ·S0(p(y)/ρ)/p_n(y) − mean S1(p(x)/ρ) over noise y and data x. In high
/// dimension p is tiny, and most generators would look converged at once, so it is measured
/// against a level ρ: by default the geometric mean of p_n over the data.
///
/// It fails on distant or scarce noise as [`NoiseContrastive`](crate::NoiseContrastive) does, and
/// suffers more from it. On a continuous domain a power generator with β ≤ ½ has infinite
/// variance.
///
/// The method is that of Gutmann and Hirayama (2011).
///
/// ```
/// use bregman_estimators::{DensityMatching, Estimator};
/// use bregman_models::{Boltzmann, Sample};
/// use bregman_noise::Bernoulli;
///
/// let data = Boltzmann::new(&[1.0], &[0.0])?.sample(5000, 0)?.samples;
/// let fit = Estimator::new(DensityMatching::new(Bernoulli::fair(1))).fit(Boltzmann::zeros(1)?, &data)?;
/// assert!((fit.into_converged()?.fields()[0] - 1.0).abs() < 0.1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct DensityMatching {
    contrast: NoiseContrast,
    log_level: Option<f64>,
    weighted: bool,
}

impl DensityMatching {
    /// The Kullback-Leibler generator, with 10 noise rows per unit of row weight.
    pub fn new(noise: impl Noise + 'static) -> Self {
        Self {
            contrast: NoiseContrast::new(noise, KullbackLeibler),
            log_level: None,
            weighted: false,
        }
    }

    /// Sets the generator.
    pub fn generator(mut self, generator: impl Generator + 'static) -> Self {
        self.contrast.generator = Arc::new(generator);
        self
    }

    /// Sets the number of noise rows drawn per unit of row weight.
    pub fn nu(mut self, nu: f64) -> Self {
        self.contrast.nu = nu;
        self
    }

    /// Uses these draws from the noise instead of new ones.
    pub fn noise_rows(mut self, rows: Samples) -> Self {
        self.contrast.given = Some(rows);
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
        let objective = self.contrast.objective(METHOD, model, data, seed)?;
        let generator = &objective.generator;
        let integrable = generator.properties().s0_vanishes_at_zero;
        if !(integrable || self.weighted || data.domain().is_discrete()) {
            return Err(Error::Unsuitable {
                method: METHOD,
                piece: format!("the {} generator on continuous data", generator.name()),
                reason: "its S0 does not vanish at 0, so the integral diverges; try the KL generator",
            });
        }
        let log_level = match self.log_level {
            Some(log_level) => check::finite("the log level", log_level)?,
            None => objective.data.samples.mean(&objective.data.log_noise)?,
        };
        let form = if self.weighted {
            Form::WeightedDensity { log_level }
        } else {
            Form::Density { log_level }
        };
        Ok(TwoSample { form, ..objective })
    }
}

impl<M: Model + Clone + 'static> Method<M> for DensityMatching {
    fn name(&self) -> String {
        format!("{METHOD} ({})", self.contrast.generator.name())
    }

    fn pilot(&self, model: &M, data: &Samples) -> Option<Box<dyn Objective>> {
        model.fast_paths().pilot(data)
    }

    fn objective(&self, model: &M, data: &Samples, seed: u64) -> Result<Box<dyn Objective>, Error> {
        Ok(Box::new(self.two_sample(
            Box::new(model.clone()),
            data,
            seed,
        )?))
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
        self.two_sample(Box::new(model.clone()), data, seed)?
            .row_gradients(point, spread)
    }
}
