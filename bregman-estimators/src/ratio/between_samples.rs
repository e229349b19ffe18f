use std::sync::Arc;

use bregman_core::{Generator, Model, Objective, Samples};

use crate::objectives::{Form, Listed, NoiseRows, TwoSample, check_generator};
use crate::{Error, Method};

/// Eq. 12: the model's ln p, plus the constant c, is the log ratio of the data to `denominator`.
pub(super) struct BetweenSamples {
    denominator: Samples,
    generator: Arc<dyn Generator>,
}

impl BetweenSamples {
    pub fn new(denominator: Samples, generator: Arc<dyn Generator>) -> Result<Self, Error> {
        check_generator("density-ratio estimation", &*generator)?;
        Ok(Self {
            denominator,
            generator,
        })
    }
}

impl<M: Model + Clone + 'static> Method<M> for BetweenSamples {
    fn name(&self) -> String {
        format!("density-ratio estimation ({})", self.generator.name())
    }

    fn objective(&self, model: &M, data: &Samples, _: u64) -> Result<Box<dyn Objective>, Error> {
        // Eq. 13 with p_n = 1 makes the model the ratio itself.
        let listed = |samples: &Samples| Listed {
            samples: samples.clone(),
            log_noise: vec![0.0; samples.len()],
        };
        Ok(Box::new(TwoSample {
            model: Box::new(model.clone()),
            generator: self.generator.clone(),
            form: Form::Ratio {
                nu: self.denominator.total_weight() / data.total_weight(),
            },
            data: listed(data),
            noise: NoiseRows::Listed(listed(&self.denominator)),
            source: None,
            rough: false,
        }))
    }
}
