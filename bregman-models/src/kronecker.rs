//! The inverse of a map on symmetric matrices that is diagonal in one eigenbasis.

use bregman_core::kernel::linalg::{Eigen, multiply, view, view_mut};
use bregman_core::kernel::pairs;

/// Whether n³ work on the couplings is small beside a pass over `rows` rows.
pub(crate) fn is_worthwhile(sites: usize, rows: usize) -> bool {
    sites > 1 && (sites <= 128 || rows >= 8 * sites)
}

/// The map G ↦ Bᵀ(F ∘ BGBᵀ)B on the pairs, where B = Uᵀ·diag(scales) for eigenvectors U.
pub(crate) struct Kronecker {
    sites: usize,
    basis: Vec<f64>,
    factors: Vec<f64>,
    scratch: Vec<f64>,
}

impl Kronecker {
    /// The peak bytes of building the map, which are more than those of using it.
    pub fn memory(n: f64) -> f64 {
        8.0 * n * n + Eigen::memory(n)
    }

    /// Decomposes the matrix scalesᵢ·entry(i, j)·scalesⱼ, and sets F to 1/`combine`(λₖ, λₗ).
    pub fn new(
        scales: &[f64],
        entry: impl Fn(usize, usize) -> f64,
        combine: impl Fn(f64, f64) -> f64,
    ) -> Option<Self> {
        let n = scales.len();
        let cells = || (0..n * n).map(|at| (at / n, at % n));
        let matrix: Vec<f64> = cells()
            .map(|(i, j)| scales[i] * entry(i, j) * scales[j])
            .collect();
        let Eigen {
            values,
            vectors: mut basis,
        } = Eigen::new(&matrix, n)?;
        basis
            .iter_mut()
            .zip(scales.iter().cycle())
            .for_each(|(cell, scale)| *cell *= scale);
        // Duplicate columns make the matrix singular.
        let floor = 1e-4 * values[n / 2].max(1e-6 * values[n - 1]);
        let factor =
            |(k, l): (usize, usize)| 1.0 / combine(values[k].max(floor), values[l].max(floor));
        let factors = cells().map(factor).collect();
        Some(Self {
            sites: n,
            basis,
            factors,
            scratch: vec![0.0; n * n],
        })
    }

    /// Maps the matrix with these pairs and this `diagonal`, which may be empty if it is zero.
    pub fn apply(&mut self, vector: &mut [f64], diagonal: &mut [f64]) {
        let Self {
            sites: n,
            basis,
            factors,
            scratch,
        } = self;
        let (n, basis) = (*n, view(basis, *n));
        let mut matrix = pairs::to_matrix(n, vector);
        for (i, entry) in diagonal.iter().enumerate() {
            matrix[i * n + i] = *entry;
        }
        multiply(view_mut(scratch, n), basis, view(&matrix, n));
        multiply(
            view_mut(&mut matrix, n),
            view(scratch, n),
            basis.transpose(),
        );
        matrix
            .iter_mut()
            .zip(factors)
            .for_each(|(cell, factor)| *cell *= *factor);
        multiply(view_mut(scratch, n), basis.transpose(), view(&matrix, n));
        multiply(view_mut(&mut matrix, n), view(scratch, n), basis);
        pairs::fill(n, vector, |i, j| matrix[i * n + j]);
        for (i, entry) in diagonal.iter_mut().enumerate() {
            *entry = matrix[i * n + i];
        }
    }
}
