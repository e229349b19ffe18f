use std::f64::consts::TAU;

use bregman_core::kernel::elementary::Math;
use bregman_core::kernel::linalg::{Cholesky, to_vec};
use bregman_core::kernel::simd::dot;
use bregman_core::math::log_sum_exp;
use bregman_core::rand::RngExt;
use bregman_core::shared::states::pick;
use bregman_core::{Domain, Noise, RowBuffer, Rows, Stream, check};

use crate::distribution::Gaussian;
use crate::error::Error;
use crate::mixture::Mixture;
use crate::normal::fill_normal;

/// A [`Gaussian`], or a mixture of them, folded onto x ≥ 0: the noise for non-negative models.
///
/// Each column in turn is the absolute value of its normal draw given the columns before it.
/// Unlike a truncated normal this has an exact normaliser, and unlike a log-normal it is positive at 0.
///
/// ```
/// use bregman_noise::{Folded, Gaussian, Noise};
///
/// let noise = Folded::new(&Gaussian::new(vec![0.0], vec![1.0])?)?;
/// assert!(noise.sample(100, 0)?.rows().reals().iter().all(|&x| x >= 0.0));
/// # Ok::<(), bregman_noise::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Folded {
    columns: usize,
    pub(crate) unfolded: Mixture<Gaussian>,
    parts: Vec<Part>,
}

#[derive(Debug, Clone, PartialEq)]
struct Part {
    /// The logarithm of the weight times the Gaussian's density at its mean.
    peak: f64,
    mean: Vec<f64>,
    /// The Cholesky factor of the covariance.
    lower: Vec<f64>,
}

impl Part {
    fn new(weight: f64, gaussian: &Gaussian) -> Result<Self, Error> {
        let (mean, n) = (gaussian.mean().to_vec(), gaussian.mean().len());
        let singular = Error::DependentColumn { column: n - 1 };
        let factors = Cholesky::new(gaussian.covariance(), n).ok_or(singular)?;
        let distances = Vec::from_iter((0..n).map(|i| mean[i] / factors.lower()[(i, i)]));
        let near = |distance: f64| distance.abs() < 1e100;
        check::entries("mean", &distances, "under 1e100 deviations from 0", near)?;
        let peak = weight.ln() - 0.5 * (n as f64 * TAU.ln() + factors.log_determinant());
        Ok(Self {
            peak,
            mean,
            lower: to_vec(factors.lower()),
        })
    }

    /// Goes along a row. `cell(column, mean, deviation)` gives each cell, from its conditional law.
    fn walk(&self, residuals: &mut [f64], mut cell: impl FnMut(usize, f64, f64) -> f64) {
        for (i, lower) in self.lower.chunks(self.mean.len()).enumerate() {
            let mean = self.mean[i] + dot(&lower[..i], &residuals[..i]);
            residuals[i] = (cell(i, mean, lower[i]) - mean) / lower[i];
        }
    }
}

impl Folded {
    /// Folds one Gaussian.
    ///
    /// # Errors
    /// If its covariance is singular to within rounding, or its mean is 1e100 deviations from 0.
    pub fn new(gaussian: &Gaussian) -> Result<Self, Error> {
        Self::mixture(&gaussian.clone().into())
    }

    /// Folds each component of a mixture.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn mixture(mixture: &Mixture<Gaussian>) -> Result<Self, Error> {
        let (weights, gaussians) = (mixture.weights(), mixture.components());
        let parts = weights
            .iter()
            .zip(gaussians)
            .map(|(&weight, gaussian)| Part::new(weight, gaussian));
        Ok(Self {
            columns: gaussians[0].mean().len(),
            unfolded: mixture.clone(),
            parts: parts.collect::<Result<_, _>>()?,
        })
    }
}

impl Noise for Folded {
    fn domain(&self) -> Domain {
        Domain::NonNegative(self.columns)
    }

    fn log_density(&self, rows: Rows<'_>, out: &mut [f64]) {
        let (mut residuals, mut terms) = (vec![0.0; self.columns], vec![0.0; self.parts.len()]);
        for (row, out) in rows.real_rows().zip(out) {
            for (part, term) in self.parts.iter().zip(&mut terms) {
                *term = part.peak;
                part.walk(&mut residuals, |i, mean, deviation| {
                    // The density at −x is that at x times exp(−2·x·mean/deviation²). The sum of
                    // the two ignores the mean's sign, and with a positive mean nothing cancels.
                    let mirror = -2.0 * (row[i] / deviation) * (mean.abs() / deviation);
                    let residual = (row[i] - mean.abs()) / deviation;
                    *term += Math::SCALAR.sigmoid(mirror).softplus - 0.5 * residual * residual;
                    row[i]
                });
            }
            *out = log_sum_exp(&terms);
        }
    }

    fn draw(&self, rng: &mut Stream, rows: &mut RowBuffer) {
        let mut residuals = vec![0.0; self.columns];
        fill_normal(rng, rows.reals_mut());
        for row in rows.reals_mut().chunks_mut(self.columns) {
            self.parts[pick(self.unfolded.weights(), rng.random())].walk(
                &mut residuals,
                |i, mean, deviation| {
                    row[i] = (mean + deviation * row[i]).abs();
                    row[i]
                },
            );
        }
    }
}
