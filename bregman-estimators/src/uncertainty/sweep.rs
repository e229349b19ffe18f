//! The inverse of a large positive definite matrix, by the sweep operator (Goodnight, 1979).
//!
//! It costs what a Cholesky factor and its inverse do, but works in place, and is nearly all
//! matrix products whose panels do not depend on the number of threads.

use bregman_core::kernel::float::Float;
use bregman_core::kernel::linalg::faer::{MatMut, MatRef};
use bregman_core::kernel::linalg::{
    Cholesky, add_product, add_single_product, to_vec, view, view_mut,
};
use rayon::prelude::*;

const PANEL: usize = 192;

/// From this size on, single precision is tried first.
const LARGE: usize = 8 * PANEL;
/// It is kept if no variance is inflated more than this, which leaves four digits or so.
const MOST_INFLATION: f32 = 100.0;

type AddProduct<T> = fn(MatMut<'_, T>, T, MatRef<'_, T>, MatRef<'_, T>);

/// Replaces an n×n matrix with a unit diagonal by its inverse. Only the lower triangle is read.
///
/// `None` if the square of some pivot of its Cholesky factor is under `least`.
pub(super) fn invert(matrix: &mut [f64], n: usize, least: f64) -> Option<()> {
    if n >= LARGE {
        let mut narrow: Vec<f32> = matrix.par_iter().map(|&entry| entry as f32).collect();
        let least = least.max(MOST_INFLATION.recip().into());
        let found = sweep(&mut narrow, n, least, add_single_product);
        if found.is_some() && narrow.iter().step_by(n + 1).all(|&x| x <= MOST_INFLATION) {
            (matrix.par_iter_mut().zip(&narrow)).for_each(|(wide, &entry)| *wide = entry.into());
            return found;
        }
    }
    sweep(matrix, n, least, add_product)
}

fn sweep<T: Float>(matrix: &mut [T], n: usize, least: f64, add: AddProduct<T>) -> Option<()> {
    let (one, minus) = (T::narrow(1.0), T::narrow(-1.0));
    for start in (0..n).step_by(PANEL) {
        let width = PANEL.min(n - start);
        let lower = |i: usize, k: usize| i.max(start + k) * n + i.min(start + k);
        let mut columns = vec![T::default(); n * width];
        let rows = columns.par_chunks_mut(width).enumerate();
        rows.for_each(|(i, row)| (0..width).for_each(|k| row[k] = matrix[lower(i, k)]));
        let own = start * width..(start + width) * width;
        let block = Vec::from_iter(columns[own.clone()].iter().map(|&entry| entry.into()));
        let factors = Cholesky::new(&block, width)?;
        if (0..width).any(|k| factors.lower()[(k, k)].powi(2) < least) {
            return None;
        }
        // With L⁻¹ on each side the update loses no more digits than a factorisation does.
        let mut root = to_vec(factors.lower().transpose());
        factors.solve(&mut root);
        let root = Vec::from_iter(root.into_iter().map(T::narrow));
        let times = |rows: &[T], square: MatRef<'_, T>| {
            let (mut out, cells) = (vec![T::default(); rows.len()], PANEL * width);
            (out.par_chunks_mut(cells).zip(rows.par_chunks(cells)))
                .for_each(|(out, rows)| add(view_mut(out, width), one, view(rows, width), square));
            out
        };
        let halves = times(&columns, view(&root, width).transpose());
        let panels = matrix.par_chunks_mut(PANEL * n).enumerate();
        panels.with_max_len(1).for_each(|(panel, cells)| {
            let (first, rows, halves) = (panel * PANEL, cells.len() / n, view(&halves, width));
            let left = view_mut(cells, n).subcols_mut(0, first + rows);
            add(
                left,
                minus,
                halves.subrows(first, rows),
                halves.subrows(0, first + rows).transpose(),
            );
        });
        columns = times(&halves, view(&root, width));
        for (cell, entry) in columns[own].iter_mut().zip(factors.inverse()) {
            *cell = T::narrow(-entry);
        }
        for (i, row) in columns.chunks(width).enumerate() {
            (0..width).for_each(|k| matrix[lower(i, k)] = row[k]);
        }
    }
    for_mirrored(n, |below, above| {
        let entry = minus * matrix[below];
        (matrix[below], matrix[above]) = (entry, entry);
    });
    Some(())
}

/// Visits the places of (i, j) and (j, i) in an n×n matrix for all j ≤ i, a few cache lines at a time.
pub(super) fn for_mirrored(n: usize, mut visit: impl FnMut(usize, usize)) {
    const SIDE: usize = 16;
    for top in (0..n).step_by(SIDE) {
        for j in 0..n.min(top + SIDE) {
            (top.max(j)..n.min(top + SIDE)).for_each(|i| visit(i * n + j, j * n + i));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_autoregression_has_a_tridiagonal_inverse_in_either_precision() {
        let n = LARGE;
        for (r, error) in [(0.9f64, 1e-4), (0.999, 1e-9)] {
            let entry = |at: usize| r.powi((at / n).abs_diff(at % n) as i32);
            let floored = |at| Some(entry(at)).filter(|&x| x > 1e-15).unwrap_or(0.0);
            let mut matrix = Vec::from_iter((0..n * n).map(floored));
            invert(&mut matrix, n, 1e-8).unwrap();
            let row = &matrix[700 * n + 698..][..4];
            for (found, wanted) in row.iter().zip([0.0, -r, 1.0 + r * r, -r]) {
                assert!(
                    (found * (1.0 - r * r) - wanted).abs() < error,
                    "{r}: {row:?}"
                );
            }
        }
    }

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
