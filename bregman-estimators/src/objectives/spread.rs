//! How much an objective's gradient varies from one sample to the next.

use std::ops::Range;

use bregman_core::kernel::linalg::{add_product, add_symmetric_product, view, view_mut};
use bregman_core::kernel::shards::BLOCK_ROWS;
use bregman_core::kernel::simd::add_scaled;
use bregman_core::{Objective, RowBuffer, Samples, check};
use rayon::prelude::*;

use crate::Error;

/// Rows whose gradients are in memory together.
const ROUND_ROWS: usize = 4 * BLOCK_ROWS;

/// The sampling variance of an objective's gradient: the filling of the sandwich.
///
/// [`Method::row_gradients`](crate::Method::row_gradients) adds to it each independent sample
/// that the objective takes a mean over.
#[derive(Debug)]
pub struct Spread {
    dimension: usize,
    variance: Vec<f64>,
}

impl Spread {
    pub(crate) fn zeros(dimension: usize) -> Result<Self, Error> {
        let cells = check::allocation::<f64>("gradients' covariance", &[dimension; 2])?;
        Ok(Self {
            dimension,
            variance: vec![0.0; cells],
        })
    }

    pub(crate) fn into_matrix(self) -> Vec<f64> {
        self.variance
    }

    /// Adds a sample over which the objective takes the weighted mean of a loss.
    ///
    /// `objective(row, seed)` builds the objective of one row alone, whose gradient is taken at
    /// `point`. Each distinct row is given with a weight of 1, and a seed of its own.
    ///
    /// # Errors
    /// If `point` does not have the fit's length or an objective's, or `objective` fails.
    pub fn add_rows(
        &mut self,
        data: &Samples,
        seed: u64,
        point: &[f64],
        objective: impl Fn(&Samples, u64) -> Result<Box<dyn Objective>, Error> + Sync,
    ) -> Result<(), Error> {
        check::length("parameters", self.dimension, point.len())?;
        let data = data.merged();
        self.add_blocks(data.len(), |range, weights, gradients| {
            weights.copy_from_slice(&data.weights()[range.clone()]);
            for (index, gradient) in range.zip(gradients.chunks_mut(point.len())) {
                let mut cells = RowBuffer::zeros(data.domain(), 0);
                cells.assign(data.rows().block(index..index + 1));
                let row = Samples::new(data.domain().clone(), cells)?;
                let mut objective = objective(&row, seed.wrapping_add(index as u64))?;
                check::length("parameters", objective.dimension(), point.len())?;
                objective.evaluate(point, gradient);
            }
            Ok(())
        })
    }

    /// As [`add_rows`](Self::add_rows), where `fill` writes the weights and gradients of a block.
    pub(crate) fn add_blocks(
        &mut self,
        rows: usize,
        fill: impl Fn(Range<usize>, &mut [f64], &mut [f64]) -> Result<(), Error> + Sync,
    ) -> Result<(), Error> {
        let dimension = self.dimension;
        let mut squares = Self::zeros(dimension)?.variance;
        let (mut sums, mut total) = (vec![0.0; dimension], 0.0);
        let (mut weights, mut gradients) = (Vec::new(), Vec::new());
        for start in (0..rows).step_by(ROUND_ROWS) {
            weights.resize(ROUND_ROWS.min(rows - start), 0.0);
            gradients.clear();
            gradients.resize(weights.len() * dimension, 0.0);
            let outcomes: Vec<_> = (weights.par_chunks_mut(BLOCK_ROWS))
                .zip(gradients.par_chunks_mut(BLOCK_ROWS * dimension))
                .enumerate()
                .map(|(block, (weights, gradients))| {
                    let first = start + block * BLOCK_ROWS;
                    fill(first..first + weights.len(), weights, gradients)
                })
                .collect();
            outcomes.into_iter().collect::<Result<(), _>>()?;
            for (gradient, &weight) in gradients.chunks_mut(dimension).zip(&weights) {
                total += weight;
                add_scaled(&mut sums, weight, gradient);
                let root = weight.sqrt();
                gradient.iter_mut().for_each(|entry| *entry *= root);
            }
            let scaled = view(&gradients, dimension);
            add_symmetric_product(&mut squares, scaled.transpose(), scaled);
        }
        let (column, row) = (view(&sums, 1), view(&sums, dimension));
        add_product(view_mut(&mut squares, dimension), -1.0 / total, column, row);
        add_scaled(&mut self.variance, total.powi(-2), &squares);
        Ok(())
    }
}
