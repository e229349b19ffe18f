//! The loss of denoising on a block of rows.

use bregman_core::{Domain, Order, RowBuffer, stream};
use rand_distr::{Distribution, StandardNormal};

use super::score_rows::{Block, RowLoss};

/// The loss ½‖g‖² + g·ε/σ² at noisy copies of the rows.
pub(crate) struct Reconstruction {
    pub sigma: f64,
    pub pairs: usize,
    pub seed: u64,
}

impl RowLoss for Reconstruction {
    fn order(&self) -> Order {
        Order::First
    }

    fn add_block(&self, block: &Block<'_>, gradient: &mut [f64]) -> f64 {
        let (sigma, pairs, d) = (self.sigma, self.pairs, block.rows.columns());
        let units = block.scaling.scale().repeat(block.rows.len());
        let share = |share: &f64| std::iter::repeat_n(0.5 * share / pairs as f64, d);
        let shares: Vec<f64> = block.shares.iter().flat_map(share).collect();
        let [mut normals, mut scratch] = [(); 2].map(|()| vec![0.0; units.len()]);
        let mut noisy = RowBuffer::zeros(&Domain::Real(d), 0);
        let (mut rng, mut value) = (stream(self.seed, "denoising", block.start as u64), 0.0);
        for _ in 0..pairs {
            normals.fill_with(|| StandardNormal.sample(&mut rng));
            for step in [sigma, -sigma] {
                noisy.assign(block.rows);
                for ((x, normal), unit) in noisy.reals_mut().iter_mut().zip(&normals).zip(&units) {
                    *x += step * unit * normal;
                }
                let mut loss = |score: &mut [f64], _: &mut [f64]| {
                    for (((slot, normal), unit), share) in
                        score.iter_mut().zip(&normals).zip(&units).zip(&shares)
                    {
                        let (g, pull) = (*slot * unit, normal * step.recip());
                        value += share * g * (0.5 * g + pull);
                        *slot = share * unit * (g + pull);
                    }
                };
                block.model.backpropagate_derivatives(
                    noisy.rows(),
                    Order::First,
                    &mut scratch,
                    &mut loss,
                    gradient,
                );
            }
        }
        value
    }
}
