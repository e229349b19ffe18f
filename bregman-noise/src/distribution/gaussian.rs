use std::f64::consts::TAU;

use bregman_core::kernel::elementary::vectorised;
use bregman_core::kernel::linalg::{multiply, view, view_mut};
use bregman_core::kernel::simd::add_scaled;
use bregman_core::shared::moments::Moments;
use bregman_core::{Domain, Noise, RowBuffer, Rows, Samples, Stream, Workload, check};

use super::covariance::{Factors, add_moments, centred, mean_and_scatter};
use super::family::Family;
use crate::Error;
use crate::normal::fill_normal;

/// The weight, in rows, of the data's covariance in each component's. It stops a collapse even
/// when all the components collapse together.
const FLOOR_WEIGHT: f64 = 1e-4;

/// A multivariate normal distribution.
///
/// ```
/// use bregman_noise::{Error, Gaussian, Samples};
///
/// let noise = Gaussian::fit(&Samples::real(1, vec![1.0, 5.0])?)?;
/// assert!((noise.covariance()[0] - 4.0).abs() < 1e-14);
///
/// let doubled = Samples::real(2, vec![1.0, 2.0, 3.0, 6.0, 4.0, 8.0])?;
/// assert_eq!(Gaussian::fit(&doubled), Err(Error::DependentColumn { column: 1 }));
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Gaussian {
    mean: Vec<f64>,
    covariance: Vec<f64>,
    factors: Factors,
    /// The log-density at the mean.
    peak: f64,
}

impl Gaussian {
    /// The distribution with this mean and row-major covariance.
    ///
    /// # Errors
    /// If the sizes disagree, an entry is not finite, or the covariance is not symmetric and
    /// positive definite.
    pub fn new(mean: Vec<f64>, covariance: Vec<f64>) -> Result<Self, Error> {
        let n = check::at_least("the number of columns", mean.len(), 1)?;
        check::length(
            "entries in the covariance",
            n.saturating_mul(n),
            covariance.len(),
        )?;
        check::all_finite("mean", &mean)?;
        check::all_finite("covariance", &covariance)?;
        check::symmetric("covariance", &covariance, n)?;
        Self::factorised(mean, covariance)
    }

    /// Independent columns with these means and standard deviations.
    ///
    /// # Errors
    /// As for [`new`](Self::new), or if a deviation is not positive.
    pub fn independent(mean: Vec<f64>, deviations: &[f64]) -> Result<Self, Error> {
        let n = mean.len();
        check::length("standard deviations", n, deviations.len())?;
        let usable = |deviation: f64| deviation > 0.0 && deviation.powi(2).is_normal();
        let expected = "positive, with a square in the range of f64";
        check::entries("standard deviations", deviations, expected, usable)?;
        let mut covariance = vec![0.0; check::allocation::<f64>("covariance", &[n, n])?];
        for (variance, deviation) in covariance.iter_mut().step_by(n + 1).zip(deviations) {
            *variance = deviation * deviation;
        }
        Self::new(mean, covariance)
    }

    /// The mean and the maximum-likelihood covariance of the data.
    ///
    /// # Errors
    /// If the data are discrete, or a column is constant or a linear combination of others.
    pub fn fit(data: &Samples) -> Result<Self, Error> {
        let n = data.columns();
        check::domain("data", &Domain::Real(n), data.domain())?;
        check::allocation::<f64>("covariance", &[n, n])?;
        let Moments { mean, covariance } = Moments::new(data);
        let varies = |column: usize| {
            let rows = data.rows().real_rows().zip(data.weights());
            let mut cells = rows
                .filter(|(_, weight)| **weight > 0.0)
                .map(|(row, _)| row[column]);
            cells
                .next()
                .is_some_and(|first| cells.any(|cell| cell != first))
        };
        Self::factorised(mean, covariance).map_err(|error| match error {
            // A sample covariance is indefinite only by rounding.
            Error::Indefinite { column } => Error::DependentColumn { column },
            Error::ConstantColumn { column } if varies(column) => {
                Error::VarianceOutOfRange { column }
            }
            other => other,
        })
    }

    /// The mean.
    pub fn mean(&self) -> &[f64] {
        &self.mean
    }

    /// The covariance, in row-major order.
    pub fn covariance(&self) -> &[f64] {
        &self.covariance
    }

    /// The inverse of the covariance, in row-major order.
    pub fn precision(&self) -> Vec<f64> {
        let n = self.mean.len();
        let (mut precision, inverse) = (vec![0.0; n * n], view(&self.factors.inverse, n));
        multiply(view_mut(&mut precision, n), inverse.transpose(), inverse);
        precision
    }

    fn factorised(mean: Vec<f64>, covariance: Vec<f64>) -> Result<Self, Error> {
        let n = mean.len();
        let factors = Factors::new(&covariance, n)?;
        let log_volume: f64 = factors
            .lower
            .iter()
            .step_by(n + 1)
            .map(|pivot| pivot.ln())
            .sum();
        Ok(Self {
            mean,
            covariance,
            factors,
            peak: -log_volume - 0.5 * n as f64 * TAU.ln(),
        })
    }

    fn draw_cells(&self, rng: &mut Stream, cells: &mut [f64]) {
        let n = self.mean.len();
        let mut normals = vec![0.0; cells.len()];
        fill_normal(rng, &mut normals);
        multiply(
            view_mut(cells, n),
            view(&normals, n),
            view(&self.factors.lower, n).transpose(),
        );
        for row in cells.chunks_exact_mut(n) {
            row.iter_mut()
                .zip(&self.mean)
                .for_each(|(cell, mean)| *cell += mean);
        }
    }
}

impl Noise for Gaussian {
    fn domain(&self) -> Domain {
        Domain::Real(self.mean.len())
    }

    fn log_density(&self, rows: Rows<'_>, out: &mut [f64]) {
        let (n, len) = (self.mean.len(), rows.len().max(1));
        let cells = centred(rows, &self.mean);
        // One whitened column after another, so that the squares add up along vectors.
        let mut white = vec![0.0; n * len];
        if !rows.is_empty() {
            multiply(
                view_mut(&mut white, len),
                view(&self.factors.inverse, n),
                view(&cells, n).transpose(),
            );
        }
        out.fill(self.peak);
        vectorised(
            #[inline(always)]
            |math| {
                for column in white.chunks_exact(len) {
                    for (out, &z) in out.iter_mut().zip(column) {
                        *out = math.mul_add(-0.5 * z, z, *out);
                    }
                }
                // A row so far out that whitening overflows can leave ∞ − ∞.
                for out in out {
                    *out = out.max(f64::NEG_INFINITY);
                }
            },
        );
    }

    fn draw(&self, rng: &mut Stream, rows: &mut RowBuffer) {
        self.draw_cells(rng, rows.reals_mut());
    }
}

impl Family for Gaussian {
    type Stack = Vec<Self>;
    type Packed = ();

    fn fit_whole(data: &Samples) -> Result<Self, Error> {
        Self::fit(data)
    }

    fn sizes(workload: &Workload) -> (f64, f64) {
        let d = workload.columns();
        (d * (d + 1.0), 48.0 * d * (d + 1.0))
    }

    fn stack(components: &[Self]) -> Vec<Self> {
        components.to_vec()
    }

    fn pack(_: Rows<'_>) {}

    fn score(components: &Vec<Self>, rows: Rows<'_>, (): &(), scores: &mut [f64]) {
        for (component, scores) in components.iter().zip(scores.chunks_exact_mut(rows.len())) {
            component.log_density(rows, scores);
        }
    }

    fn draw_labelled(components: &[Self], labels: &[u8], rng: &mut Stream, rows: &mut RowBuffer) {
        let n = rows.rows().columns();
        for (k, component) in components.iter().enumerate() {
            let members: Vec<usize> = (0..labels.len())
                .filter(|&row| usize::from(labels[row]) == k)
                .collect();
            let mut cells = vec![0.0; members.len() * n];
            component.draw_cells(rng, &mut cells);
            for (row, drawn) in members.into_iter().zip(cells.chunks_exact(n)) {
                rows.reals_mut()[row * n..][..n].copy_from_slice(drawn);
            }
        }
    }

    fn statistics(&self) -> usize {
        self.mean.len() + self.covariance.len()
    }

    fn accumulate(
        components: &[Self],
        rows: Rows<'_>,
        (): &(),
        shares: &[f64],
        moments: &mut [f64],
    ) {
        let moments = moments.chunks_exact_mut(components[0].statistics());
        for ((component, shares), moments) in components
            .iter()
            .zip(shares.chunks_exact(rows.len()))
            .zip(moments)
        {
            add_moments(rows, shares, &component.mean, moments);
        }
    }

    /// Each covariance gets one extra row's worth of the pooled one, which keeps a component with
    /// few rows from collapsing, however far apart the components lie.
    fn maximise(whole: &Self, components: &[Self], counts: &[f64], moments: &[f64]) -> Vec<Self> {
        let moments = moments.chunks_exact(whole.statistics());
        let fits: Vec<_> = (components.iter().zip(counts).zip(moments))
            .map(|((old, &count), moments)| mean_and_scatter(&old.mean, moments, count))
            .collect();
        let total: f64 = counts.iter().sum();
        let mut prior = vec![0.0; whole.covariance.len()];
        add_scaled(&mut prior, FLOOR_WEIGHT, &whole.covariance);
        for (_, scatter) in &fits {
            add_scaled(&mut prior, total.recip(), scatter);
        }
        let component = |((mean, mut covariance), count): ((_, Vec<f64>), &f64)| {
            for (entry, prior) in covariance.iter_mut().zip(&prior) {
                *entry = (*entry + prior) / (count + 1.0);
            }
            Self::factorised(mean, covariance)
        };
        let updates = fits.into_iter().zip(counts).map(component);
        // A component that rounding would make singular stays as it was.
        let or_old = |(new, old): (Result<Self, _>, &Self)| new.unwrap_or_else(|_| old.clone());
        updates.zip(components).map(or_old).collect()
    }
}
