//! The likelihood of any model whose normaliser has a closed form.

use bregman_core::kernel::shards::{self, BLOCK_ROWS};
use bregman_core::kernel::simd::dot;
use bregman_core::{Model, Objective, Preconditioner, Ridge, Samples, check};

use super::spread::Spread;
use super::without_constant::WithoutConstant;
use crate::Error;

/// The mean of ln Z − ln p.
pub(crate) struct ClosedLikelihood {
    model: Box<dyn Model>,
    data: Samples,
}

impl ClosedLikelihood {
    /// `None` if the model's ln Z has no closed form.
    pub fn new(model: Box<dyn Model>, data: &Samples) -> Option<Self> {
        model.closed_log_normalizer(&mut vec![0.0; model.parameters().len()])?;
        let data = data.merged();
        Some(Self { model, data })
    }

    /// The gradient of ln Z is the same for every row, so it adds nothing to their spread.
    pub fn row_gradients(mut self, point: &[f64], spread: &mut Spread) -> Result<(), Error> {
        check::length("parameters", self.dimension(), point.len())?;
        self.model.parameters_mut().copy_from_slice(point);
        let Self { model, data } = &self;
        spread.add_blocks(data.len(), |range, weights, out| {
            weights.copy_from_slice(&data.weights()[range.clone()]);
            for (row, gradient) in range.zip(out.chunks_mut(point.len())) {
                model.add_gradient(data.rows().block(row..row + 1), &[-1.0], gradient);
            }
            Ok(())
        })
    }
}

impl Objective for ClosedLikelihood {
    fn dimension(&self) -> usize {
        self.model.parameters().len()
    }

    fn evaluate(&mut self, point: &[f64], gradient: &mut [f64]) -> f64 {
        self.model.parameters_mut().copy_from_slice(point);
        let Self { model, data } = &*self;
        let energy = shards::sum(data.len(), BLOCK_ROWS, gradient, |range, gradient| {
            let (weights, mut energy) = (&data.weights()[range.clone()], 0.0);
            let mut loss = |densities: &mut [f64]| {
                let slopes = Vec::from_iter(weights.iter().map(|w| -w / data.total_weight()));
                energy = dot(densities, &slopes);
                densities.copy_from_slice(&slopes);
            };
            let scratch = &mut [0.0; BLOCK_ROWS][..range.len()];
            model.backpropagate(data.rows().block(range), scratch, &mut loss, gradient);
            energy
        });
        energy + model.closed_log_normalizer(gradient).unwrap_or(f64::NAN)
    }

    /// The Hessian is about the covariance of ∇θ ln p, for which the data stand in for the model.
    fn preconditioner(&mut self, point: &[f64], ridge: Ridge) -> Option<Box<dyn Preconditioner>> {
        self.model.parameters_mut().copy_from_slice(point);
        WithoutConstant::of_any(&*self.model, &self.data, ridge)
    }
}
