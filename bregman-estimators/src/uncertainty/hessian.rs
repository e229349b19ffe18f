//! The inverse Hessian of any objective, from differences of its gradient.

use bregman_core::Objective;
use bregman_core::kernel::linalg::Cholesky;

use crate::error::NoErrors;

/// How far a step should move the gradient, relative to that of one row, and whether to step both
/// ways. The second scheme is for objectives that are computed in single precision.
const SCHEMES: [(f64, bool); 2] = [(1e-6, false), (3e-3, true)];

/// The exact Hessian is symmetric, so this bounds the error of the differences.
const MOST_ASYMMETRY: f64 = 1e-3;

/// Below this, with a unit diagonal, a squared pivot may be no more than rounding.
const LEAST_PIVOT: f64 = 1e-8;

/// Where the Hessian is wanted.
pub(super) struct Probe<'a> {
    pub objective: &'a mut dyn Objective,
    pub point: &'a [f64],
    pub gradient: &'a [f64],
    /// The parameters that were fitted.
    pub free: &'a [bool],
    /// The typical size of each entry of one row's gradient.
    pub row_sizes: &'a [f64],
}

impl Probe<'_> {
    /// The inverse of the Hessian in the free parameters, with zeros for the others.
    pub fn inverse_hessian(&mut self) -> Result<Vec<f64>, NoErrors> {
        let n = self.point.len();
        for (size, central) in SCHEMES {
            let mut hessian = self.differences(size, central);
            let scales: Vec<f64> = (hessian.iter().step_by(n + 1))
                .map(|entry| entry.sqrt().recip())
                .collect();
            if !scales.iter().all(|scale| scale.is_finite()) {
                continue;
            }
            rescale(&mut hessian, |k| scales[k]);
            let asymmetry = symmetrise(&mut hessian, n);
            if asymmetry > MOST_ASYMMETRY {
                continue;
            }
            let factors = Cholesky::new(&hessian, n).ok_or(NoErrors::Singular)?;
            drop(hessian);
            if (0..n).any(|k| factors.lower()[(k, k)].powi(2) < LEAST_PIVOT.max(asymmetry)) {
                return Err(NoErrors::Singular);
            }
            let mut inverse = factors.inverse();
            rescale(&mut inverse, |k| if self.free[k] { scales[k] } else { 0.0 });
            return Ok(inverse);
        }
        Err(NoErrors::Singular)
    }

    /// The Hessian, with the identity in place of the parameters that are not free.
    fn differences(&mut self, size: f64, central: bool) -> Vec<f64> {
        let n = self.point.len();
        let mut hessian = vec![0.0; n * n];
        let (mut moved, mut behind) = (self.point.to_vec(), self.gradient.to_vec());
        for (k, row) in hessian.chunks_mut(n).enumerate() {
            if !self.free[k] {
                row[k] = 1.0;
                continue;
            }
            // The parameter's scale is unknown, so a step that was far off is taken again.
            let mut step = size * self.point[k].abs().max(1.0);
            for _ in 0..6 {
                let start = self.point[k] - if central { step } else { 0.0 };
                if central {
                    moved[k] = start;
                    self.objective.evaluate(&moved, &mut behind);
                }
                moved[k] = self.point[k] + step;
                self.objective.evaluate(&moved, row);
                for ((entry, behind), &free) in row.iter_mut().zip(&behind).zip(self.free) {
                    *entry = if free {
                        (*entry - behind) / (moved[k] - start)
                    } else {
                        0.0
                    };
                }
                let excess = (row[k] * step).abs() / (size * self.row_sizes[k]);
                if (0.01..30.0).contains(&excess) || self.row_sizes[k] == 0.0 {
                    break;
                }
                step /= if excess.is_nan() {
                    1e6
                } else {
                    excess.clamp(1e-6, 1e6)
                };
            }
            moved[k] = self.point[k];
        }
        hessian
    }
}

/// Multiplies row and column k of a square matrix by `scale(k)`.
fn rescale(matrix: &mut [f64], scale: impl Fn(usize) -> f64) {
    let scales: Vec<f64> = (0..matrix.len().isqrt()).map(scale).collect();
    for (row, own) in matrix.chunks_mut(scales.len()).zip(&scales) {
        for (entry, other) in row.iter_mut().zip(&scales) {
            *entry *= own * other;
        }
    }
}

/// Averages the two triangles into the lower one, and returns their largest difference.
fn symmetrise(matrix: &mut [f64], n: usize) -> f64 {
    let mut largest = 0f64;
    for i in 0..n {
        for j in 0..i {
            let gap = matrix[j * n + i] - matrix[i * n + j];
            matrix[i * n + j] += 0.5 * gap;
            largest = largest.max(gap.abs());
        }
    }
    largest
}
