use bregman_core::Samples;
use bregman_core::kernel::pairs;

use super::density;

/// The weighted mean and covariance of binary rows.
pub(super) struct Moments {
    pub means: Vec<f64>,
    /// The mean of xᵢxⱼ for each pair.
    pub products: Vec<f64>,
}

impl Moments {
    pub fn new(data: &Samples) -> Self {
        let mut means = density::feature_sums(data, data.weights());
        means
            .iter_mut()
            .for_each(|sum| *sum = (*sum / data.total_weight()).clamp(0.0, 1.0));
        let products = means.split_off(data.columns());
        Self { means, products }
    }

    pub fn covariance(&self, i: usize, j: usize) -> f64 {
        let Self { means, products } = self;
        let product = if i == j {
            means[i]
        } else {
            pairs::get(means.len(), products, i, j)
        };
        product - means[i] * means[j]
    }
}
