//! Second moments and their factorisation, both indifferent to the scale of each column.

use bregman_core::Rows;
use bregman_core::kernel::elementary::vectorised;
use bregman_core::kernel::linalg::{add_product, view, view_mut};
use bregman_core::kernel::simd::{add_scaled, dot};

use crate::Error;

/// A column counts as dependent if whitening it would magnify relative errors in the covariance
/// more than this. Rounding alone leaves an exactly dependent column near 1e15.
const MAX_MAGNIFICATION: f64 = 1e13;

/// The rows minus `centre`.
pub(super) fn centred(rows: Rows<'_>, centre: &[f64]) -> Vec<f64> {
    let mut cells = rows.reals().to_vec();
    vectorised(
        #[inline(always)]
        |_| {
            for row in cells.chunks_exact_mut(centre.len()) {
                for (cell, centre) in row.iter_mut().zip(centre) {
                    *cell -= centre;
                }
            }
        },
    );
    cells
}

/// Adds Σ w·d and then Σ w·ddᵀ to `moments`, where d is a row minus `centre`.
pub(super) fn add_moments(rows: Rows<'_>, weights: &[f64], centre: &[f64], moments: &mut [f64]) {
    let n = centre.len();
    let (first, second) = moments.split_at_mut(n);
    let mut scaled = vec![0.0; rows.reals().len()];
    let mut kept = 0;
    vectorised(
        #[inline(always)]
        |_| {
            // Most rows have no share in a given component of a well-separated mixture.
            for (row, weight) in rows.real_rows().zip(weights) {
                if *weight > 0.0 {
                    let root = weight.sqrt();
                    let slots = scaled[kept..][..n].iter_mut().zip(first.iter_mut());
                    for ((slot, sum), (cell, centre)) in slots.zip(row.iter().zip(centre)) {
                        *slot = root * (cell - centre);
                        *sum += root * *slot;
                    }
                    kept += n;
                }
            }
        },
    );
    let scaled = view(&scaled[..kept], n);
    add_product(view_mut(second, n), 1.0, scaled.transpose(), scaled);
}

/// The mean and the scatter about it, from the [moments](add_moments) of rows of this total weight.
pub(super) fn mean_and_scatter(
    centre: &[f64],
    moments: &[f64],
    total: f64,
) -> (Vec<f64>, Vec<f64>) {
    let n = centre.len();
    let (first, second) = moments.split_at(n);
    let shift: Vec<f64> = first
        .iter()
        .map(|sum| sum / total.max(f64::MIN_POSITIVE))
        .collect();
    let mut scatter = vec![0.0; n * n];
    for i in 0..n {
        for j in 0..=i {
            scatter[i * n + j] = second[i * n + j] - first[i] * shift[j];
            scatter[j * n + i] = scatter[i * n + j];
        }
    }
    let mean = centre
        .iter()
        .zip(&shift)
        .map(|(centre, shift)| centre + shift);
    (mean.collect(), scatter)
}

/// The Cholesky factor L of a covariance, and its inverse.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Factors {
    pub(super) lower: Vec<f64>,
    pub(super) inverse: Vec<f64>,
}

impl Factors {
    /// Factorises row by row, so that a failure names the first column at fault.
    pub(super) fn new(covariance: &[f64], n: usize) -> Result<Self, Error> {
        let variance = |column: usize| covariance[column * n + column];
        let (mut lower, mut inverse) = (vec![0.0; n * n], vec![0.0; n * n]);
        for column in 0..n {
            match variance(column) {
                0.0 => return Err(Error::ConstantColumn { column }),
                ..0.0 => return Err(Error::Indefinite { column }),
                v if !v.is_normal() => return Err(Error::VarianceOutOfRange { column }),
                _ => {}
            }
            let (done, row) = lower.split_at_mut(column * n);
            let (inverted, residual) = inverse.split_at_mut(column * n);
            // The combination of columns that is left when the earlier ones are regressed out.
            let residual = &mut residual[..=column];
            residual[column] = 1.0;
            for j in 0..column {
                let explained = dot(&row[..j], &done[j * n..][..j]);
                row[j] = (covariance[column * n + j] - explained) / done[j * n + j];
                add_scaled(&mut residual[..=j], -row[j], &inverted[j * n..][..=j]);
            }
            let pivot = variance(column) - dot(&row[..column], &row[..column]);
            let terms = residual
                .iter()
                .enumerate()
                .map(|(j, c)| c * variance(j) * c);
            let rounding = terms.sum::<f64>() / MAX_MAGNIFICATION;
            if pivot < -rounding {
                return Err(Error::Indefinite { column });
            } else if pivot <= rounding || pivot.is_nan() {
                return Err(Error::DependentColumn { column });
            }
            row[column] = pivot.sqrt();
            residual.iter_mut().for_each(|entry| *entry /= row[column]);
        }
        Ok(Self { lower, inverse })
    }
}
