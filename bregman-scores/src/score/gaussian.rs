use bregman_core::kernel::linalg::{Cholesky, multiply, view, view_mut};
use bregman_core::kernel::shards::BLOCK_ROWS;
use bregman_core::kernel::simd::dot;
use bregman_core::math::{exp, log_sum_exp};
use bregman_core::{Rows, check};
use bregman_tensor::SymmetricTensor;
use bregman_tensor::faer::MatRef;
use rayon::prelude::*;

use super::hermite::with_curvature;
use super::power_sums::power_sums;
use super::traits::{Score, check_sum};
use crate::error::Error;

/// The score of a Gaussian, whose S_m is a Hermite tensor, or of a mixture of Gaussians, whose S_m
/// is the mean of its components' under their responsibilities.
///
/// ```
/// use bregman_scores::{GaussianScore, Score};
///
/// let standard = GaussianScore::new(&[0.0], &[1.0])?;
/// assert_eq!(standard.at(&[2.0], 3)?.packed(), [2.0]); // x³ − 3x
/// # Ok::<(), bregman_scores::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct GaussianScore {
    pub(crate) components: Vec<Component>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Component {
    pub weight: f64,
    pub mean: Vec<f64>,
    pub covariance: Vec<f64>,
    pub precision: Vec<f64>,
    log_determinant: f64,
}

impl GaussianScore {
    /// One Gaussian, with a row-major covariance.
    ///
    /// # Errors
    /// As [`GaussianScore::mixture`].
    pub fn new(mean: &[f64], covariance: &[f64]) -> Result<Self, Error> {
        Self::mixture(&[1.0], mean, covariance)
    }

    /// A mixture, with its components' means and row-major covariances laid end to end.
    ///
    /// # Errors
    /// If the sizes disagree, a number is not finite, a weight is negative or all are 0, or a
    /// covariance is not symmetric and positive definite.
    pub fn mixture(weights: &[f64], means: &[f64], covariances: &[f64]) -> Result<Self, Error> {
        check::entries("weights", weights, "finite and not negative", |w| {
            w.is_finite() && w >= 0.0
        })?;
        let total = check::positive("the total weight", weights.iter().sum())?;
        let dim = check::at_least("the length of a mean", means.len() / weights.len(), 1)?;
        check::length("entries in the means", weights.len() * dim, means.len())?;
        check::length(
            "entries in the covariances",
            means.len().saturating_mul(dim),
            covariances.len(),
        )?;
        check::all_finite("means", means)?;
        check::all_finite("covariances", covariances)?;
        let parts = weights
            .iter()
            .zip(means.chunks(dim).zip(covariances.chunks(dim * dim)));
        let components =
            parts
                .filter(|(weight, _)| **weight > 0.0)
                .map(|(weight, (mean, covariance))| {
                    check::symmetric("covariance", covariance, dim)?;
                    let factors = Cholesky::new(covariance, dim)
                        .ok_or(Error::NotPositiveDefinite("covariance"))?;
                    Ok(Component {
                        weight: weight / total,
                        mean: mean.to_vec(),
                        covariance: covariance.to_vec(),
                        precision: factors.inverse(),
                        log_determinant: factors.log_determinant(),
                    })
                });
        Ok(Self {
            components: components.collect::<Result<_, Error>>()?,
        })
    }

    /// The closed form of any score that has one.
    pub(crate) fn of(score: &dyn Score) -> Result<Option<Self>, Error> {
        score
            .gaussians()
            .map(|[weights, means, covariances]| Self::mixture(&weights, &means, &covariances))
            .transpose()
    }

    /// The covariance of the whole mixture.
    pub(crate) fn covariance(&self) -> Vec<f64> {
        let (dim, parts) = (self.dim(), || self.components.iter());
        let mean: Vec<f64> = (0..dim)
            .map(|i| parts().map(|part| part.weight * part.mean[i]).sum())
            .collect();
        let entry = |at: usize| {
            let gap = |part: &Component, i: usize| part.mean[i] - mean[i];
            parts()
                .map(|part| {
                    part.weight * (part.covariance[at] + gap(part, at / dim) * gap(part, at % dim))
                })
                .sum()
        };
        (0..dim * dim).map(entry).collect()
    }

    /// The components' shares of each row, row-major.
    pub(crate) fn responsibilities(&self, rows: Rows<'_>) -> Vec<f64> {
        let (dim, count) = (self.dim(), self.components.len());
        let mut shares = vec![1.0; rows.len() * count];
        if count == 1 {
            return shares;
        }
        let blocks = rows.reals().par_chunks(BLOCK_ROWS * dim);
        shares
            .par_chunks_mut(BLOCK_ROWS * count)
            .zip(blocks)
            .for_each(|(shares, cells)| {
                let mut scores = vec![0.0; cells.len()];
                for (k, part) in self.components.iter().enumerate() {
                    let (gaps, peak) = (
                        part.centred(cells),
                        part.weight.ln() - 0.5 * part.log_determinant,
                    );
                    multiply(
                        view_mut(&mut scores, dim),
                        view(&gaps, dim),
                        view(&part.precision, dim),
                    );
                    for (shares, (gap, score)) in shares
                        .chunks_mut(count)
                        .zip(gaps.chunks(dim).zip(scores.chunks(dim)))
                    {
                        shares[k] = peak - 0.5 * dot(gap, score);
                    }
                }
                for shares in shares.chunks_mut(count) {
                    let total = log_sum_exp(shares);
                    shares.iter_mut().for_each(|share| *share -= total);
                }
                exp(shares);
            });
        shares
    }

    /// The weighted sums, given the responsibilities. With a `basis` B they are S_m(B, …, B), at
    /// the cost of its few columns.
    pub(crate) fn sums(
        &self,
        rows: Rows<'_>,
        shares: &[f64],
        coefficients: &[f64],
        order: usize,
        basis: Option<MatRef<'_, f64>>,
    ) -> Result<Vec<SymmetricTensor>, Error> {
        let mut total: Option<Vec<SymmetricTensor>> = None;
        for (k, part) in self.components.iter().enumerate() {
            let shares = shares.iter().skip(k).step_by(self.components.len());
            let coefficients: Vec<f64> = coefficients
                .iter()
                .zip(shares)
                .map(|(c, share)| c * share)
                .collect();
            let sums = part.sums(rows, &coefficients, order, basis)?;
            total = Some(match total {
                None => sums,
                Some(total) => total
                    .iter()
                    .zip(&sums)
                    .map(|(a, b)| Ok(a.add_scaled(1.0, b)?))
                    .collect::<Result<_, Error>>()?,
            });
        }
        Ok(total.unwrap_or_default())
    }
}

impl Component {
    fn centred(&self, cells: &[f64]) -> Vec<f64> {
        let mut gaps = cells.to_vec();
        for row in gaps.chunks_exact_mut(self.mean.len()) {
            row.iter_mut()
                .zip(&self.mean)
                .for_each(|(cell, mean)| *cell -= mean);
        }
        gaps
    }

    /// (x − μ)ᵀ `matrix` for every row, row-major.
    pub(crate) fn project(&self, rows: Rows<'_>, matrix: MatRef<'_, f64>) -> Vec<f64> {
        let (dim, width) = matrix.shape();
        let mut projected = vec![0.0; rows.len() * width];
        projected
            .par_chunks_mut(64 * width)
            .zip(rows.reals().par_chunks(64 * dim))
            .for_each(|(out, cells)| {
                multiply(
                    view_mut(out, width),
                    view(&self.centred(cells), dim),
                    matrix,
                );
            });
        projected
    }

    fn sums(
        &self,
        rows: Rows<'_>,
        coefficients: &[f64],
        order: usize,
        basis: Option<MatRef<'_, f64>>,
    ) -> Result<Vec<SymmetricTensor>, Error> {
        let precision = view(&self.precision, self.mean.len());
        if let Some(basis) = basis {
            let (scaled, origin) = (precision * basis, vec![0.0; basis.ncols()]);
            let sums = power_sums(
                &self.project(rows, scaled.as_ref()),
                &origin,
                coefficients,
                order,
            )?;
            return with_curvature(&sums, (basis.transpose() * &scaled).as_ref());
        }
        // S_1 is linear in x − μ, so the precision is applied once, to the sums.
        let sums = power_sums(rows.reals(), &self.mean, coefficients, order)?;
        let sums = sums.into_iter().map(|sum| Ok(sum.transform(precision)?));
        with_curvature(&sums.collect::<Result<Vec<_>, Error>>()?, precision)
    }
}

impl Score for GaussianScore {
    fn dim(&self) -> usize {
        self.components[0].mean.len()
    }

    fn weighted_sums(
        &self,
        rows: Rows<'_>,
        coefficients: &[f64],
        order: usize,
    ) -> Result<Vec<SymmetricTensor>, Error> {
        check_sum(self.dim(), rows, coefficients, order)?;
        self.sums(
            rows,
            &self.responsibilities(rows),
            coefficients,
            order,
            None,
        )
    }

    fn gaussians(&self) -> Option<[Vec<f64>; 3]> {
        let parts = || self.components.iter();
        Some([
            parts().map(|part| part.weight).collect(),
            parts().flat_map(|part| part.mean.iter().copied()).collect(),
            parts()
                .flat_map(|part| part.covariance.iter().copied())
                .collect(),
        ])
    }
}
