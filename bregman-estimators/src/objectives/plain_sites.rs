//! The site-wise losses, for models without a fast path.

use bregman_core::kernel::shards::{self, BLOCK_ROWS};
use bregman_core::{Discrete, Objective, Preconditioner, Ridge, RowBuffer, Samples, SiteLoss};

use super::gauss_newton::GaussNewton;
use super::without_constant::WithoutConstant;

/// Evaluates the model at every change of one site.
pub(crate) struct PlainSites {
    pub model: Box<dyn Discrete>,
    pub data: Samples,
    pub loss: SiteLoss,
}

impl Objective for PlainSites {
    fn dimension(&self) -> usize {
        self.model.parameters().len()
    }

    fn evaluate(&mut self, point: &[f64], gradient: &mut [f64]) -> f64 {
        self.model.parameters_mut().copy_from_slice(point);
        let Self { model, data, loss } = &*self;
        shards::sum(data.len(), BLOCK_ROWS, gradient, |range, gradient| {
            let rows = data.rows().block(range.clone());
            let shares: Vec<f64> = data.weights()[range]
                .iter()
                .map(|w| w / data.total_weight())
                .collect();
            let mut changed = RowBuffer::zeros(data.domain(), 0);
            let mut total = 0.0;
            for (site, states) in data.domain().levels().into_iter().enumerate() {
                let [mut logits, mut slopes] = [(); 2].map(|()| vec![0.0; rows.len() * states]);
                model.site_logits(rows, site, &mut logits);
                let laws = logits.chunks(states).zip(slopes.chunks_mut(states));
                for ((logits, slopes), (row, share)) in laws.zip(rows.state_rows().zip(&shares)) {
                    total += share * loss.states(logits, row[site].into(), slopes);
                }
                changed.assign(rows);
                for state in 0..states {
                    changed
                        .states_mut()
                        .chunks_mut(rows.columns())
                        .for_each(|row| row[site] = state as u8);
                    let weights: Vec<f64> = slopes
                        .chunks(states)
                        .zip(&shares)
                        .map(|(slopes, share)| share * slopes[state])
                        .collect();
                    model.add_gradient(changed.rows(), &weights, gradient);
                }
            }
            total
        })
    }

    fn preconditioner(&mut self, _: &[f64], ridge: Ridge) -> Option<Box<dyn Preconditioner>> {
        let levels = self.data.domain().levels();
        GaussNewton::of_differences(
            &*self.model,
            &self.data,
            levels.len(),
            ridge,
            |_, site, row| {
                let state = &mut row.states_mut()[site];
                *state = ((usize::from(*state) + 1) % levels[site]) as u8;
            },
        )
        .or_else(|| WithoutConstant::of(&*self.model, &self.data, ridge))
    }
}
