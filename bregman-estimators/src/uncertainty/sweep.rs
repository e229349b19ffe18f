//! The inverse of a large positive definite matrix, by the sweep operator (Goodnight, 1979).
//!
//! It costs what a Cholesky factor and its inverse do, but works in place, and is nearly all
//! matrix products whose panels do not depend on the number of threads.

use bregman_core::kernel::linalg::{Cholesky, add_product, multiply, to_vec, view, view_mut};
use rayon::prelude::*;

const PANEL: usize = 128;

/// Replaces an n×n matrix, of which only the lower triangle is read, by its inverse.
///
/// `None` if the square of some pivot of its Cholesky factor is under `least`.
pub(super) fn invert(matrix: &mut [f64], n: usize, least: f64) -> Option<()> {
    let lower = |i: usize, j: usize| i.max(j) * n + i.min(j);
    for start in (0..n).step_by(PANEL) {
        let width = PANEL.min(n - start);
        let places = || (0..n).flat_map(|i| (start..start + width).map(move |j| lower(i, j)));
        let mut columns = Vec::from_iter(places().map(|at| matrix[at]));
        let own = start * width..(start + width) * width;
        let factors = Cholesky::new(&columns[own.clone()], width)?;
        if (0..width).any(|k| factors.lower()[(k, k)].powi(2) < least) {
            return None;
        }
        // With L⁻¹ on each side the update loses no more digits than a factorisation does.
        let mut root = to_vec(factors.lower().transpose());
        factors.solve(&mut root);
        let mut halves = vec![0.0; columns.len()];
        multiply(
            view_mut(&mut halves, width),
            view(&columns, width),
            view(&root, width).transpose(),
        );
        let panels = matrix.par_chunks_mut(PANEL * n).enumerate();
        panels.with_max_len(1).for_each(|(panel, cells)| {
            let (first, rows, halves) = (panel * PANEL, cells.len() / n, view(&halves, width));
            let left = view_mut(cells, n).subcols_mut(0, first + rows);
            add_product(
                left,
                -1.0,
                halves.subrows(first, rows),
                halves.subrows(0, first + rows).transpose(),
            );
        });
        multiply(
            view_mut(&mut columns, width),
            view(&halves, width),
            view(&root, width),
        );
        (columns[own].iter_mut().zip(factors.inverse())).for_each(|(cell, entry)| *cell = -entry);
        places()
            .zip(columns)
            .for_each(|(at, entry)| matrix[at] = entry);
    }
    for (i, j) in (0..n).flat_map(|i| (0..=i).map(move |j| (i, j))) {
        let entry = -matrix[i * n + j];
        (matrix[i * n + j], matrix[j * n + i]) = (entry, entry);
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_inverse_of_a_random_walk_s_covariance_is_tridiagonal() {
        for n in [1, 5, PANEL, 2 * PANEL + 3] {
            let entry = |at: usize| {
                if at % n <= at / n {
                    (at % n + 1) as f64
                } else {
                    99.0
                }
            };
            let mut matrix = Vec::from_iter((0..n * n).map(entry));
            assert_eq!(invert(&mut matrix.clone(), n, 1.01), None);
            invert(&mut matrix, n, 0.99).unwrap();
            for (at, found) in matrix.iter().enumerate() {
                let wanted = match (at / n).abs_diff(at % n) {
                    0 => 2.0 - f64::from(at + 1 == n * n),
                    gap => -f64::from(gap == 1),
                };
                assert!((found - wanted).abs() < 1e-9, "{n}, {at}: {found}");
            }
        }
    }
}
