use std::sync::Arc;

use bregman_core::{Generator, Objective, Preconditioner, Ridge, Samples};

use super::log_ratio::LogRatio;
use crate::objectives::{Form, Listed, NoiseRows, TwoSample};

/// Eq. 12 in the coefficients of a log ratio, plus its ridges.
pub(super) struct BetweenSamples {
    loss: TwoSample,
    penalties: Vec<f64>,
}

impl BetweenSamples {
    pub fn new(
        fit: &LogRatio,
        [above, below]: &[Samples; 2],
        generator: Arc<dyn Generator>,
    ) -> Self {
        // Eq. 13 with p_n = 1 makes the model the ratio itself.
        let listed = |samples: &Samples| Listed {
            samples: samples.clone(),
            log_noise: vec![0.0; samples.len()],
        };
        let loss = TwoSample {
            model: Box::new(fit.clone()),
            generator,
            form: Form::Ratio {
                nu: below.total_weight() / above.total_weight(),
            },
            data: listed(above),
            noise: NoiseRows::Listed(listed(below)),
            source: None,
            rough: false,
        };
        Self {
            loss,
            penalties: fit.basis.penalties(fit.ridges).collect(),
        }
    }
}

impl Objective for BetweenSamples {
    fn dimension(&self) -> usize {
        self.loss.dimension()
    }

    fn evaluate(&mut self, point: &[f64], gradient: &mut [f64]) -> f64 {
        let mut value = self.loss.evaluate(point, gradient);
        for ((slope, x), penalty) in gradient.iter_mut().zip(point).zip(&self.penalties) {
            value += penalty * x * x;
            *slope += 2.0 * penalty * x;
        }
        value
    }

    /// The log ratio knows its own ridges.
    fn preconditioner(&mut self, point: &[f64], _: Ridge) -> Option<Box<dyn Preconditioner>> {
        self.loss.preconditioner(point, Ridge::default())
    }
}
