//! Standardised rows, kept for the many passes of a fit of one expert a column.

use bregman_core::Samples;
use bregman_core::kernel::linalg::{multiply, view, view_mut};
use bregman_core::kernel::shards::{self, BLOCK_ROWS};
use bregman_core::kernel::simd::add_scaled;

use super::model::Experts;

pub(super) struct Standardised {
    /// The rows, each with a 1 appended if there are biases.
    cells: Vec<f64>,
    shares: Vec<f64>,
    pub width: usize,
    /// Their mean if there are biases to take it up, and otherwise zero.
    pub centre: Vec<f64>,
}

impl Standardised {
    pub fn new(model: &Experts, data: &Samples) -> Self {
        let (d, width) = (model.columns(), model.width());
        let mut cells = Vec::with_capacity(data.len() * width);
        for block in shards::blocks(0..data.len()) {
            for row in model
                .scaling
                .standardise(data.rows().block(block))
                .chunks(d)
            {
                cells.extend_from_slice(row);
                cells.extend(model.biased.then_some(1.0));
            }
        }
        let shares = Vec::from_iter(data.weights().iter().map(|w| w / data.total_weight()));
        let mut centre = vec![0.0; d];
        if model.biased {
            let rows = cells.chunks(width).zip(&shares);
            rows.for_each(|(row, &share)| add_scaled(&mut centre, share, row));
        }
        Self {
            width,
            cells,
            shares,
            centre,
        }
    }

    /// Sums `step(inputs, cells, shares, sums)` over the blocks. Inputs are K×rows.
    pub fn sum(
        &self,
        point: &[f64],
        total: &mut [f64],
        step: impl Fn(Vec<f64>, &[f64], &[f64], &mut [f64]) -> f64 + Sync,
    ) -> f64 {
        let width = self.width;
        shards::sum(self.shares.len(), BLOCK_ROWS, total, |range, sums| {
            let cells = &self.cells[range.start * width..range.end * width];
            let mut inputs = vec![0.0; self.centre.len() * range.len()];
            let out = view_mut(&mut inputs, range.len());
            multiply(out, view(point, width), view(cells, width).transpose());
            step(inputs, cells, &self.shares[range], sums)
        })
    }
}

/// Multiplies each line of a table by the rows' shares.
pub(super) fn weigh(table: &mut [f64], shares: &[f64]) {
    for line in table.chunks_mut(shares.len()) {
        line.iter_mut().zip(shares).for_each(|(x, w)| *x *= w);
    }
}
