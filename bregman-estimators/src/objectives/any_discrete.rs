//! What every model of discrete rows can do, whichever traits it has.

use bregman_core::kernel::shards::{self, BLOCK_ROWS};
use bregman_core::kernel::simd::add_scaled;
use bregman_core::math::{self, log_sum_exp};
use bregman_core::shared::states;
use bregman_core::{
    Discrete, Domain, FastPaths, Layout, Model, Preconditioner, Ridge, Rows, Samples,
};

/// A model with the default conditionals, and a ln Z found by listing its states if they are few.
pub(crate) struct AnyDiscrete(pub Box<dyn Model>);

impl Discrete for AnyDiscrete {}

impl Model for AnyDiscrete {
    fn domain(&self) -> Domain {
        self.0.domain()
    }

    fn parameters(&self) -> &[f64] {
        self.0.parameters()
    }

    fn parameters_mut(&mut self) -> &mut [f64] {
        self.0.parameters_mut()
    }

    fn log_density(&self, rows: Rows<'_>, out: &mut [f64]) {
        self.0.log_density(rows, out);
    }

    fn add_gradient(&self, rows: Rows<'_>, weights: &[f64], gradient: &mut [f64]) {
        self.0.add_gradient(rows, weights, gradient);
    }

    fn layout(&self) -> Layout {
        self.0.layout()
    }

    fn backpropagate(
        &self,
        rows: Rows<'_>,
        scratch: &mut [f64],
        loss: &mut dyn FnMut(&mut [f64]),
        gradient: &mut [f64],
    ) {
        self.0.backpropagate(rows, scratch, loss, gradient);
    }

    fn fast_paths(&self) -> &dyn FastPaths {
        self.0.fast_paths()
    }

    fn preconditioner(&self, rows: &Samples, ridge: Ridge) -> Option<Box<dyn Preconditioner>> {
        self.0.preconditioner(rows, ridge)
    }

    fn closed_log_normalizer(&self, gradient: &mut [f64]) -> Option<f64> {
        if let Some(closed) = self.0.closed_log_normalizer(gradient) {
            return Some(closed);
        }
        let domain = self.domain();
        let count = states::count(&domain, states::MOST_LISTED)?;
        let mut chances = shards::map(count, |numbers, out| {
            self.log_density(states::rows(&domain, numbers).rows(), out);
        });
        let log_normalizer = log_sum_exp(&chances);
        chances
            .iter_mut()
            .for_each(|chance| *chance -= log_normalizer);
        math::exp(&mut chances);
        let mut means = vec![0.0; gradient.len()];
        shards::sum(count, BLOCK_ROWS, &mut means, |numbers, sums| {
            let rows = states::rows(&domain, numbers.clone());
            self.add_gradient(rows.rows(), &chances[numbers], sums);
            0.0
        });
        add_scaled(gradient, 1.0, &means);
        Some(log_normalizer)
    }
}
