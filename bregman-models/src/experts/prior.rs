//! A weak prior, under which a product of experts has a finite estimate that is a distribution.

use bregman_core::kernel::linalg::view;
use bregman_core::kernel::simd::dot;

use super::matrices::Matrices;
use super::model::{Experts, Term};

/// The prior variance of a bias, and of each entry of a whitened filter.
const VARIANCE: f64 = 9.0;

impl Experts {
    /// Minus its logarithm. Adds the gradient of that to `gradient`.
    ///
    /// Spare experts would otherwise sharpen without end on skewed or repeated values, and heavy
    /// tails would drive the precision of a Gaussian term below zero.
    pub(super) fn prior(&self, gradient: &mut [f64]) -> f64 {
        if self.term == Term::Isotropic {
            return 0.0;
        }
        let root = self
            .whitening
            .as_ref()
            .map(|own| view(&own.root, self.columns() + 1));
        let whiten = |matrices: Matrices| match root {
            Some(root) => matrices.times(root),
            None => matrices,
        };
        let mut white = whiten(Matrices {
            quadratic: None,
            ..self.parameter_matrices(&self.parameters)
        });
        let value = 0.5 * dot(&white.filters, &white.filters) / VARIANCE;
        white
            .filters
            .iter_mut()
            .for_each(|entry| *entry /= VARIANCE);
        self.add_as_gradient(&whiten(white), gradient);
        value + self.form().map_or(0.0, |form| form.barrier(gradient))
    }
}
