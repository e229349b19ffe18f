//! An approximate inverse of the second moments of the features (x, xᵢxⱼ, 1).
//!
//! Centred at the mean row, the constant, linear and pair features are nearly uncorrelated. With C
//! the covariance of the rows, the pairs' own covariance is close to V ↦ CVC, as for a Gaussian.
//!
//! That holds for a whole matrix V. The square of a centred bit is 1 − 2m times that bit, up to a
//! constant, so the fields stand in for its diagonal. Without it, rare and strongly correlated
//! columns take three times the passes.

use bregman_core::kernel::linalg::Cholesky;
use bregman_core::kernel::pairs;
use bregman_core::kernel::simd::{add_scaled, dot};
use bregman_core::{Preconditioner, Ridge, Samples};

use super::moments::Moments;
use crate::kronecker::{self, Kronecker};

/// Up to here the estimators' own dense Hessian is cheap, and far more accurate.
pub(super) const MOST_SITES_FOR_DENSE: usize = 24;

struct DensityPreconditioner {
    moments: Moments,
    total_weight: f64,
    /// The variances, raised to account for the ridge.
    variances: Vec<f64>,
    correlated: Option<(Cholesky, Kronecker)>,
}

pub(super) fn new(rows: &Samples, ridge: Ridge) -> Option<Box<dyn Preconditioner>> {
    let (n, total_weight) = (rows.columns(), rows.total_weight());
    if n <= MOST_SITES_FOR_DENSE {
        return None;
    }
    let moments = Moments::new(rows);
    let floor = (2.0 * ridge.weights / total_weight)
        .sqrt()
        .max(1.0 / rows.len() as f64);
    let variances: Vec<f64> = (0..n).map(|i| moments.covariance(i, i) + floor).collect();
    let correlated = || {
        let entry = |i, j| {
            if i == j {
                variances[i]
            } else {
                moments.covariance(i, j)
            }
        };
        let matrix: Vec<f64> = (0..n * n).map(|at| entry(at / n, at % n)).collect();
        let scales: Vec<f64> = variances.iter().map(|v| v.sqrt().recip()).collect();
        Some((
            Cholesky::new(&matrix, n)?,
            Kronecker::new(&scales, entry, |a, b| a * b)?,
        ))
    };
    let correlated = kronecker::is_worthwhile(n, rows.len())
        .then(correlated)
        .flatten();
    Some(Box::new(DensityPreconditioner {
        moments,
        total_weight,
        variances,
        correlated,
    }))
}

impl Preconditioner for DensityPreconditioner {
    fn apply(&mut self, vector: &mut [f64]) {
        self.solve(vector, &[]);
    }

    fn apply_within(&mut self, vector: &mut [f64], free: &[bool]) {
        self.solve(vector, &free[self.variances.len()..]);
    }
}

impl DensityPreconditioner {
    /// Holds at zero the couplings that `free` marks as false.
    fn solve(&mut self, vector: &mut [f64], free: &[bool]) {
        let Moments { means, products } = &self.moments;
        let (n, variances) = (means.len(), &self.variances);
        vector
            .iter_mut()
            .for_each(|entry| *entry /= self.total_weight);
        let Some((constant, rest)) = vector.split_last_mut() else {
            return;
        };
        let (fields, couplings) = rest.split_at_mut(n);

        add_scaled(fields, -*constant, means);
        add_scaled(couplings, -*constant, products);
        for (i, row) in pairs::rows_mut(n, couplings).enumerate() {
            add_scaled(row, -fields[i], &means[i + 1..]);
            add_scaled(row, -means[i], &fields[i + 1..]);
        }

        pairs::keep(couplings, free);
        if let Some((covariance, kronecker)) = &mut self.correlated {
            // The bound keeps a rare column from stepping much further than its own curvature allows.
            let skew = |i: usize| {
                let bound = 2.0 * variances[i].sqrt();
                (1.0 - 2.0 * means[i]).clamp(-bound, bound)
            };
            let whole = if free.contains(&false) { 0 } else { n };
            let mut diagonal: Vec<f64> = (0..whole).map(|i| skew(i) * fields[i]).collect();
            covariance.solve(fields);
            kronecker.apply(couplings, &mut diagonal);
            for (i, entry) in diagonal.iter().enumerate() {
                fields[i] += 0.5 * skew(i) * entry;
            }
            pairs::keep(couplings, free);
        } else {
            for (i, row) in pairs::rows_mut(n, couplings).enumerate() {
                fields[i] /= variances[i];
                row.iter_mut()
                    .zip(&variances[i + 1..])
                    .for_each(|(entry, v)| *entry /= v * variances[i]);
            }
        }

        for (i, row) in pairs::rows_mut(n, couplings).enumerate() {
            fields[i] -= dot(row, &means[i + 1..]);
            add_scaled(&mut fields[i + 1..], -means[i], row);
        }
        *constant -= dot(fields, means) + dot(couplings, products);
    }
}
