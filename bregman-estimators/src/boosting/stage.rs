//! Eq. 15: one stage of boosting, in which the frozen experts are a number at each row.

use std::sync::Arc;

use bregman_core::kernel::shards;
use bregman_core::kernel::simd::add_scaled;
use bregman_core::{Generator, Model, Objective, RowBuffer, Samples, check};

use crate::objectives::{Form, Listed, NoiseContrast, NoiseRows, TwoSample};
use crate::{Error, Method};

/// Noise-contrastive estimation on rows that are drawn once, with the frozen experts as an offset.
/// The new experts model what is left of the log ratio.
#[derive(Clone)]
pub(super) struct Stage {
    generator: Arc<dyn Generator>,
    form: Form,
    /// The data and the noise, each with ln p_n less the frozen experts at its rows.
    sides: [(Samples, Vec<f64>); 2],
}

impl Stage {
    /// The first stage, with nothing frozen.
    pub fn new(
        contrast: &NoiseContrast,
        model: Box<dyn Model>,
        data: &Samples,
        seed: u64,
    ) -> Result<Self, Error> {
        let generator = contrast.generator.clone();
        if !generator.properties().boosting {
            return Err(Error::Unsuitable {
                method: "boosting",
                piece: format!("the {} generator", generator.name()),
                reason: "its losses on data and on noise are not mirror images; use the logistic, \
                         exponential or Brier generator",
            });
        }
        let domain = model.domain();
        let TwoSample {
            form, data, noise, ..
        } = contrast.objective("boosting", model, data, seed)?;
        check::allocation::<f64>("noise rows", &[noise.len(), domain.columns() + 2])?;
        let mut rows = RowBuffer::zeros(&domain, noise.len());
        rows.resize(0);
        let [mut weights, mut log_noise] = [(); 2].map(|()| Vec::with_capacity(noise.len()));
        for range in shards::blocks(0..noise.len()) {
            noise.visit(range, |block| {
                rows.extend(block.rows);
                weights.extend_from_slice(block.weights);
                log_noise.extend_from_slice(block.log_noise);
            });
        }
        let noise = Samples::new(domain, rows)?.with_weights(weights)?;
        Ok(Self {
            generator,
            form,
            sides: [(data.samples, data.log_noise), (noise, log_noise)],
        })
    }

    /// Freezes the experts of `part`, which are what it has beyond its `base`.
    pub fn freeze(&mut self, part: &dyn Model, base: &dyn Model) -> Result<(), Error> {
        for (rows, reference) in &mut self.sides {
            add_scaled(reference, -1.0, &part.log_densities(rows)?);
            add_scaled(reference, 1.0, &base.log_densities(rows)?);
        }
        Ok(())
    }

    /// The loss of the experts that are not frozen, as a function of their parameters and c.
    pub fn loss(&self, model: Box<dyn Model>) -> impl Objective + use<> {
        let listed = |(samples, log_noise)| Listed { samples, log_noise };
        let [data, noise] = self.sides.clone().map(listed);
        TwoSample {
            model,
            generator: self.generator.clone(),
            form: self.form,
            data,
            noise: NoiseRows::Listed(noise),
            source: None,
            rough: false,
        }
    }
}

impl<M: Model + Clone + 'static> Method<M> for Stage {
    fn name(&self) -> String {
        format!("boosting ({})", self.generator.name())
    }

    /// The data are those that the stage was made with.
    fn objective(&self, model: &M, _: &Samples, _: u64) -> Result<Box<dyn Objective>, Error> {
        Ok(Box::new(self.loss(Box::new(model.clone()))))
    }
}
