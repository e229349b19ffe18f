use std::fmt;
use std::sync::Arc;

use bregman_core::{Generator, Model, Noise, Samples, check};

use super::noise_rows::{Listed, NoiseRows};
use super::two_sample::{Form, TwoSample, check_generator};
use crate::Error;

/// The settings of every method that sets the data against a noise distribution.
#[derive(Clone)]
pub(crate) struct NoiseContrast {
    noise: Arc<dyn Noise>,
    pub generator: Arc<dyn Generator>,
    /// Noise rows per unit of row weight, unless they are given.
    pub nu: f64,
    pub given: Option<Samples>,
}

impl NoiseContrast {
    pub fn new(noise: impl Noise + 'static, generator: impl Generator + 'static) -> Self {
        Self {
            noise: Arc::new(noise),
            generator: Arc::new(generator),
            nu: 10.0,
            given: None,
        }
    }

    /// The objective of Eq. 13 on the distinct data rows. Errors name `method`.
    pub fn objective(
        &self,
        method: &'static str,
        model: Box<dyn Model>,
        data: &Samples,
        seed: u64,
    ) -> Result<TwoSample, Error> {
        check_generator(method, &*self.generator)?;
        check::domain("data", &model.domain(), data.domain())?;
        check::domain("noise", &model.domain(), &self.noise.domain())?;
        let total = data.total_weight();
        let (noise, nu) = match &self.given {
            Some(given) => (
                NoiseRows::listed(&*self.noise, given.merged())?,
                given.total_weight() / total,
            ),
            None => {
                let nu = check::positive("nu", self.nu)?;
                (NoiseRows::draw(&self.noise, nu * total, seed)?, nu)
            }
        };
        Ok(TwoSample {
            model,
            generator: self.generator.clone(),
            form: Form::Ratio { nu },
            data: Listed::new(&*self.noise, data.merged())?,
            noise,
            rough: false,
        })
    }
}

impl fmt::Debug for NoiseContrast {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NoiseContrast")
            .field("generator", &self.generator)
            .field("nu", &self.nu)
            .finish_non_exhaustive()
    }
}
