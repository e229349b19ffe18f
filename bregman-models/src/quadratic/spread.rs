//! What all the preconditioners of one score-matching objective share.

use std::sync::{Arc, OnceLock};

use bregman_core::kernel::linalg::Eigen;

/// The least eigenvalue that is inverted, relative to the largest.
pub(super) const FLOOR: f64 = 1e-13;

/// Gives a constant column, whose parameters are held anyway, a variance that is harmless.
pub(super) fn with_spread(mut covariance: Vec<f64>, d: usize) -> Vec<f64> {
    let variances = covariance.iter_mut().step_by(d + 1);
    variances
        .filter(|variance| **variance == 0.0)
        .for_each(|variance| *variance = 1.0);
    covariance
}

/// The columns' mean weights A and their covariance C.
pub(super) struct Spread {
    pub weights: Vec<f64>,
    pub covariance: Vec<f64>,
    eigen: OnceLock<Option<Eigen>>,
}

impl Spread {
    pub fn new(weights: &[f64], covariance: Vec<f64>) -> Arc<Self> {
        let positive = |&a: &f64| if a > 0.0 { a } else { 1.0 };
        Arc::new(Self {
            weights: weights.iter().map(positive).collect(),
            covariance,
            eigen: OnceLock::new(),
        })
    }

    /// Of C relative to A. It is found once, and only if a step needs it.
    pub fn eigen(&self) -> Option<&Eigen> {
        self.eigen.get_or_init(|| self.decomposed()).as_ref()
    }

    fn decomposed(&self) -> Option<Eigen> {
        let (weights, d) = (&self.weights, self.weights.len());
        let mut scaled = with_spread(self.covariance.clone(), d);
        for (k, entry) in scaled.iter_mut().enumerate() {
            *entry /= (weights[k / d] * weights[k % d]).sqrt();
        }
        let mut eigen = Eigen::new(&scaled, d)?;
        (eigen.vectors.iter_mut().zip(weights.iter().cycle()))
            .for_each(|(entry, a)| *entry /= a.sqrt());
        let least = FLOOR * eigen.values[d - 1];
        eigen
            .values
            .iter_mut()
            .for_each(|value| *value = value.max(least));
        Some(eigen)
    }
}
