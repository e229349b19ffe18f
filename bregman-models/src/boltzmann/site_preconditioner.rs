//! An approximate inverse Hessian of the site-wise objective.
//!
//! Each site's field is eliminated exactly, at that site's curvature-weighted mean row. With C the
//! covariance of the rows and A the sites' mean curvatures, what remains for the couplings is close
//! to V ↦ CVA + AVC, which the eigenvectors of A^(−½)·C·A^(−½) invert. That inverse is rescaled to
//! the true diagonal. On wide tables the diagonal serves alone.

use bregman_core::kernel::pairs;
use bregman_core::kernel::simd::dot;
use bregman_core::shared::sites::SiteTable;
use bregman_core::{Preconditioner, Ridge};

use super::moments::Moments;
use crate::kronecker::Kronecker;

/// Keeps the inverse finite where the loss is flat, as for a constant column.
pub(super) const LEAST_CURVATURE: f64 = 1e-14;

pub(super) struct SitePreconditioner {
    /// Each site's mean curvature.
    curvatures: Vec<f64>,
    /// For each pair i < j, the mean of xⱼ as site i weighs the rows.
    row_centres: Vec<f64>,
    /// For each pair i < j, the mean of xᵢ as site j weighs the rows.
    column_centres: Vec<f64>,
    /// Applied to the couplings before and after the Kronecker inverse.
    scales: Vec<f64>,
    kronecker: Option<Kronecker>,
}

impl SitePreconditioner {
    /// `sums` holds the mean of each site's curvature times (x, 1).
    pub fn new(n: usize, sums: &SiteTable, moments: Option<&Moments>, ridge: Ridge) -> Self {
        let curvature = |i| sums.get(n, i).max(LEAST_CURVATURE) + 2.0 * ridge.fields;
        let curvatures: Vec<f64> = (0..n).map(curvature).collect();
        let centre =
            |site: usize, other| (sums.get(other, site) / curvatures[site]).clamp(0.0, 1.0);
        let row_centres = pairs::from_fn(n, centre);
        let column_centres = pairs::from_fn(n, |i, j| centre(j, i));
        let penalty = 2.0 * ridge.weights + LEAST_CURVATURE;
        let diagonal = |i: usize, j: usize| {
            let at = pairs::index(n, i, j);
            let spread = |mean: f64| mean * (1.0 - mean);
            curvatures[i] * spread(row_centres[at])
                + curvatures[j] * spread(column_centres[at])
                + penalty
        };
        let spectral = moments.and_then(|moments| {
            // Adding λ/aᵢ to the variances adds exactly the ridge, 2λV, to CVA + AVC.
            let variance = |i: usize| moments.covariance(i, i) + 0.5 * penalty / curvatures[i];
            let variances: Vec<f64> = (0..n).map(variance).collect();
            let entry = |i, j| {
                if i == j {
                    variances[i]
                } else {
                    moments.covariance(i, j)
                }
            };
            let scales: Vec<f64> = curvatures.iter().map(|a| a.sqrt().recip()).collect();
            Some((Kronecker::new(&scales, entry, |a, b| a + b)?, variances))
        });
        let scales = pairs::from_fn(n, |i, j| {
            let assumed = spectral.as_ref().map_or(1.0, |(_, variances)| {
                curvatures[i] * variances[j] + curvatures[j] * variances[i]
            });
            (assumed / diagonal(i, j)).sqrt()
        });
        let kronecker = spectral.map(|(kronecker, _)| kronecker);
        Self {
            curvatures,
            row_centres,
            column_centres,
            scales,
            kronecker,
        }
    }
}

impl Preconditioner for SitePreconditioner {
    fn apply(&mut self, vector: &mut [f64]) {
        self.solve(vector, &[]);
    }

    fn apply_within(&mut self, vector: &mut [f64], free: &[bool]) {
        self.solve(vector, &free[self.curvatures.len()..]);
    }
}

impl SitePreconditioner {
    /// Holds at zero the couplings that `free` marks as false.
    fn solve(&mut self, vector: &mut [f64], free: &[bool]) {
        let n = self.curvatures.len();
        let (fields, couplings) = vector.split_at_mut(n);
        let row_of = |i: usize| pairs::index(n, i, i + 1)..pairs::index(n, i, n);
        for (i, row) in pairs::rows_mut(n, couplings).enumerate() {
            let centres = self.row_centres[row_of(i)]
                .iter()
                .zip(&self.column_centres[row_of(i)]);
            let others = fields[i + 1..].iter().zip(&self.scales[row_of(i)]);
            for ((entry, (own, other)), (field, scale)) in row.iter_mut().zip(centres).zip(others) {
                *entry = scale * (*entry - own * fields[i] - other * field);
            }
        }
        pairs::keep(couplings, free);
        if let Some(kronecker) = &mut self.kronecker {
            kronecker.apply(couplings, &mut []);
            pairs::keep(couplings, free);
        }
        fields
            .iter_mut()
            .zip(&self.curvatures)
            .for_each(|(field, curvature)| *field /= curvature);
        for (i, row) in pairs::rows_mut(n, couplings).enumerate() {
            let others = self.column_centres[row_of(i)]
                .iter()
                .zip(&self.scales[row_of(i)]);
            for ((entry, field), (centre, scale)) in
                row.iter_mut().zip(&mut fields[i + 1..]).zip(others)
            {
                *entry *= scale;
                *field -= centre * *entry;
            }
            fields[i] -= dot(row, &self.row_centres[row_of(i)]);
        }
    }
}
