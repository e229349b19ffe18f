use bregman_core::Samples;
use bregman_core::kernel::linalg::{Cholesky, add_product, to_vec, view, view_mut};
use bregman_core::kernel::shards::{self, BLOCK_ROWS};
use bregman_core::kernel::simd::add_scaled;
use bregman_tensor::faer::{Mat, MatRef};

use crate::error::Error;

/// Coordinates in which x has the identity covariance. A moment's noise is about the same in all
/// their directions, and whatever is decided in them does not depend on the columns' units.
#[derive(Clone, Debug)]
pub(crate) struct Frame(Cholesky);

impl Frame {
    /// A slight ridge lets constant and dependent columns through.
    pub(crate) fn new(mut covariance: Vec<f64>, dim: usize) -> Result<Self, Error> {
        for variance in covariance.iter_mut().step_by(dim + 1) {
            *variance = if *variance > 0.0 {
                *variance * (1.0 + 1e-10)
            } else {
                1.0
            };
        }
        Cholesky::new(&covariance, dim)
            .map(Self)
            .ok_or(Error::NotFinite)
    }

    /// The mean of the rows, and the frame of their covariance.
    pub(crate) fn of_rows(data: &Samples) -> Result<(Vec<f64>, Self), Error> {
        let dim = data.columns();
        let shares: Vec<f64> = data
            .weights()
            .iter()
            .map(|weight| weight / data.total_weight())
            .collect();
        // Measuring from one of the rows leaves a constant column exactly zero.
        let first = shares.iter().position(|&share| share > 0.0).unwrap_or(0);
        let mut mean = data.rows().block(first..first + 1).reals().to_vec();
        let shift = centred_sum(data, &mean, &shares);
        add_scaled(&mut mean, 1.0, &shift);
        let mut covariance = vec![0.0; dim * dim];
        shards::sum(data.len(), BLOCK_ROWS, &mut covariance, |range, sums| {
            let mut cells = data.rows().block(range.clone()).reals().to_vec();
            for (row, share) in cells.chunks_exact_mut(dim).zip(&shares[range]) {
                let root = share.sqrt();
                row.iter_mut()
                    .zip(&mean)
                    .for_each(|(cell, mean)| *cell = root * (*cell - mean));
            }
            add_product(
                view_mut(sums, dim),
                1.0,
                view(&cells, dim).transpose(),
                view(&cells, dim),
            );
            0.0
        });
        Ok((mean, Self::new(covariance, dim)?))
    }

    /// L, with covariance LLᵀ. A moment T is T(L, …, L) in the frame.
    pub(crate) fn axes(&self) -> MatRef<'_, f64> {
        self.0.lower()
    }

    /// The covariance's inverse times a vector.
    pub(crate) fn solve(&self, mut vector: Vec<f64>) -> Vec<f64> {
        self.0.solve(&mut vector);
        vector
    }

    /// Takes a moment's components, as columns, from the frame to the data's units.
    pub(crate) fn restore(&self, components: MatRef<'_, f64>) -> Mat<f64> {
        let rows = self.solve(to_vec((self.axes() * components).transpose()));
        view(&rows, components.nrows()).transpose().to_owned()
    }
}

/// Σ coefficient · (row − centre).
pub(super) fn centred_sum(data: &Samples, centre: &[f64], coefficients: &[f64]) -> Vec<f64> {
    let mut total = vec![0.0; centre.len()];
    shards::sum(data.len(), BLOCK_ROWS, &mut total, |range, sums| {
        for (row, coefficient) in data
            .rows()
            .block(range.clone())
            .real_rows()
            .zip(&coefficients[range])
        {
            for (sum, (cell, centre)) in sums.iter_mut().zip(row.iter().zip(centre)) {
                *sum += coefficient * (cell - centre);
            }
        }
        0.0
    });
    total
}
