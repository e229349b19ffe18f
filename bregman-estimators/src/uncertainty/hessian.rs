//! The inverse Hessian of any objective, in closed form or from differences of its gradient.

use bregman_core::{Monitor, Objective, check};
use rayon::prelude::*;

use super::sweep;
use crate::error::{Error, NoErrors};

/// How far a step should move the gradient, relative to that of one row, and whether to step both
/// ways. The second scheme is for objectives that are computed in single precision.
const SCHEMES: [(f64, bool); 2] = [(1e-6, false), (3e-3, true)];

/// The exact Hessian is symmetric, so this bounds the error of the differences.
const MOST_ASYMMETRY: f64 = 1e-3;

/// Below this, with a unit diagonal, a squared pivot may be no more than rounding.
const LEAST_PIVOT: f64 = 1e-8;

/// The inverse of the Hessian at `point` in the `free` parameters, with zeros for the others.
///
/// Differences need `row_sizes`: the typical size of each entry of one row's gradient.
pub(crate) fn inverse_hessian(
    objective: &mut dyn Objective,
    point: &[f64],
    free: &[bool],
    row_sizes: impl FnOnce() -> Result<Vec<f64>, Error>,
    monitor: &Monitor,
) -> Result<Vec<f64>, Error> {
    let n = point.len();
    if let Some(mut hessian) = objective.hessian(point) {
        check::length("entries of the Hessian", n * n, hessian.len())?;
        rescale(&mut hessian, |k| f64::from(free[k]));
        (0..n).for_each(|k| hessian[k * (n + 1)] += f64::from(!free[k]));
        return Ok(invert(hessian, free)?.ok_or(NoErrors::Singular)?);
    }
    let mut gradient = vec![0.0; n];
    objective.evaluate(point, &mut gradient);
    let mut probe = Probe {
        objective,
        point,
        gradient: &gradient,
        free,
        row_sizes: &row_sizes()?,
        monitor,
    };
    for (size, central) in SCHEMES {
        if let Some(inverse) = invert(probe.differences(size, central)?, free)? {
            return Ok(inverse);
        }
    }
    Err(NoErrors::Singular.into())
}

/// The inverse, or nothing if the matrix is too inexact to tell whether it has one.
fn invert(mut hessian: Vec<f64>, free: &[bool]) -> Result<Option<Vec<f64>>, NoErrors> {
    let n = free.len();
    let scales: Vec<f64> = (hessian.iter().step_by(n + 1))
        .map(|entry| entry.sqrt().recip())
        .collect();
    if !scales.iter().all(|scale| scale.is_finite()) {
        return Ok(None);
    }
    rescale(&mut hessian, |k| scales[k]);
    let asymmetry = symmetrise(&mut hessian, n);
    if asymmetry > MOST_ASYMMETRY {
        return Ok(None);
    }
    sweep::invert(&mut hessian, n, LEAST_PIVOT.max(asymmetry)).ok_or(NoErrors::Singular)?;
    rescale(&mut hessian, |k| if free[k] { scales[k] } else { 0.0 });
    Ok(Some(hessian))
}

/// Where the Hessian is wanted.
struct Probe<'a> {
    objective: &'a mut dyn Objective,
    point: &'a [f64],
    gradient: &'a [f64],
    free: &'a [bool],
    row_sizes: &'a [f64],
    monitor: &'a Monitor,
}

impl Probe<'_> {
    /// The Hessian, with the identity in place of the parameters that are not free.
    fn differences(&mut self, size: f64, central: bool) -> Result<Vec<f64>, Error> {
        let n = self.point.len();
        let mut hessian = vec![0.0; n * n];
        let (mut moved, mut behind) = (self.point.to_vec(), self.gradient.to_vec());
        for (k, row) in hessian.chunks_mut(n).enumerate() {
            self.monitor.report("the Hessian", k, Some(n))?;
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
        Ok(hessian)
    }
}

/// Multiplies row and column k of a square matrix by `scale(k)`.
fn rescale(matrix: &mut [f64], scale: impl Fn(usize) -> f64) {
    let scales: Vec<f64> = (0..matrix.len().isqrt()).map(scale).collect();
    (matrix.par_chunks_mut(scales.len()).zip(&scales)).for_each(|(row, own)| {
        for (entry, other) in row.iter_mut().zip(&scales) {
            *entry *= own * other;
        }
    });
}

/// Averages the two triangles into the lower one, and returns their largest difference.
fn symmetrise(matrix: &mut [f64], n: usize) -> f64 {
    let mut largest = 0f64;
    sweep::for_mirrored(n, |below, above| {
        let gap = matrix[above] - matrix[below];
        matrix[below] += 0.5 * gap;
        largest = largest.max(gap.abs());
    });
    largest
}
