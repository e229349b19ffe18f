//! The mean and covariance of standardised rows, and what makes a covariance singular.

use bregman_core::kernel::linalg::{Eigen, add_product, multiply, view, view_mut};
use bregman_core::kernel::shards::{self, BLOCK_ROWS};
use bregman_core::kernel::simd::{add_scaled, dot};
use bregman_core::{Samples, Scaling, Warning};

/// The share of a column's variance below which what the others leave of it is rounding.
const UNEXPLAINED: f64 = 1e-11;

#[derive(Debug, Clone)]
pub(crate) struct Moments {
    pub mean: Vec<f64>,
    pub covariance: Vec<f64>,
}

impl Moments {
    pub fn new(data: &Samples, scaling: &Scaling) -> Self {
        let d = data.columns();
        // Measuring from one of the rows leaves a constant column exactly zero.
        let first = data.weights().iter().position(|&w| w > 0.0).unwrap_or(0);
        let mut mean = scaling.standardise(data.rows().block(first..first + 1));
        let deviations = |range: std::ops::Range<usize>, from: &[f64], power: fn(f64) -> f64| {
            let mut cells = scaling.standardise(data.rows().block(range.clone()));
            for (row, &weight) in cells.chunks_mut(d).zip(&data.weights()[range]) {
                let factor = power(weight / data.total_weight());
                for (z, from) in row.iter_mut().zip(from) {
                    *z = if weight > 0.0 {
                        factor * (*z - from)
                    } else {
                        0.0
                    };
                }
            }
            cells
        };
        let mut shift = vec![0.0; d];
        shards::sum(data.len(), BLOCK_ROWS, &mut shift, |range, sums| {
            for row in deviations(range, &mean, |share| share).chunks(d) {
                sums.iter_mut().zip(row).for_each(|(sum, z)| *sum += z);
            }
            0.0
        });
        add_scaled(&mut mean, 1.0, &shift);
        let mut covariance = vec![0.0; d * d];
        shards::sum(
            data.len(),
            BLOCK_ROWS.max(4 * d),
            &mut covariance,
            |range, sums| {
                let cells = deviations(range, &mean, f64::sqrt);
                add_product(
                    view_mut(sums, d),
                    1.0,
                    view(&cells, d).transpose(),
                    view(&cells, d),
                );
                0.0
            },
        );
        Self { mean, covariance }
    }

    /// The columns that never vary.
    pub fn constant_columns(&self) -> impl Iterator<Item = usize> + '_ {
        let d = self.mean.len();
        (0..d).filter(move |i| self.covariance[i * (d + 1)] == 0.0)
    }

    /// Why the covariance is singular, if it is: a constant column, or else a dependent one.
    pub fn singularity(&self) -> Option<Warning> {
        let partner = None;
        let constant = self.constant_columns().next();
        let constant = constant.map(|column| Warning::SingularCovariance { column, partner });
        constant.or_else(|| self.dependence())
    }

    /// The first column that varies, but only as a linear function of earlier ones.
    pub fn dependence(&self) -> Option<Warning> {
        let d = self.mean.len();
        let column = dependent_row(&self.covariance, d)?;
        let closeness =
            |i: usize| self.covariance[column * d + i].powi(2) / self.covariance[i * (d + 1)];
        let whole = (1.0 - UNEXPLAINED) * self.covariance[column * (d + 1)];
        let partner = (0..column).find(|&i| closeness(i) > whole);
        Some(Warning::SingularCovariance { column, partner })
    }
}

/// The first non-zero row of an n×n Gram matrix that is a combination of earlier ones.
pub(crate) fn dependent_row(gram: &[f64], n: usize) -> Option<usize> {
    let mut lower = vec![0.0; n * n];
    (0..n).find(|&i| {
        let (earlier, row) = lower.split_at_mut(i * n);
        for (j, other) in earlier
            .chunks(n)
            .enumerate()
            .filter(|(j, other)| other[*j] > 0.0)
        {
            row[j] = (gram[i * n + j] - dot(&row[..j], &other[..j])) / other[j];
        }
        let whole = gram[i * (n + 1)];
        let rest = whole - dot(&row[..i], &row[..i]);
        row[i] = rest.max(0.0).sqrt();
        whole > 0.0 && rest < UNEXPLAINED * whole
    })
}

/// A power of a symmetric n×n matrix, with eigenvalues raised to `floor` times the largest.
pub(crate) fn matrix_power(matrix: &[f64], n: usize, power: f64, floor: f64) -> Option<Vec<f64>> {
    let Eigen { values, vectors } = Eigen::new(matrix, n)?;
    let least = values
        .last()
        .map(|top| floor * top)
        .filter(|least| *least > 0.0)?;
    let mut scaled = vectors.clone();
    for (vector, value) in scaled.chunks_mut(n).zip(values) {
        let factor = value.max(least).powf(power);
        vector.iter_mut().for_each(|entry| *entry *= factor);
    }
    let mut result = vec![0.0; n * n];
    multiply(
        view_mut(&mut result, n),
        view(&vectors, n).transpose(),
        view(&scaled, n),
    );
    Some(result)
}
