//! The log-density of a block of rows, and sums of its features.
//!
//! Both go pair by pair over all the rows, so that one coupling block at a time is in cache.

use bregman_core::shared::states;
use bregman_core::{Rows, Samples};

use super::shape::Shape;

/// The states of a block of rows, column by column.
struct Columns {
    rows: usize,
    states: Vec<u8>,
}

impl Columns {
    fn new(block: Rows<'_>) -> Self {
        let (rows, mut states) = (block.len(), vec![0; block.states().len()]);
        for (n, row) in block.state_rows().enumerate() {
            for (site, &state) in row.iter().enumerate() {
                states[site * rows + n] = state;
            }
        }
        Self { rows, states }
    }

    fn states(&self, site: usize) -> impl Iterator<Item = usize> {
        let column = &self.states[site * self.rows..][..self.rows];
        column.iter().map(|&state| usize::from(state))
    }

    /// Each row's cell in the block of i and j.
    fn cells(&self, shape: &Shape, i: usize, j: usize) -> impl Iterator<Item = usize> {
        let width = shape.levels()[j];
        let states = self.states(i).zip(self.states(j));
        states.map(move |(a, b)| a * width + b)
    }
}

pub(super) fn evaluate(shape: &Shape, parameters: &[f64], rows: Rows<'_>, out: &mut [f64]) {
    let columns = Columns::new(rows);
    out.fill(0.0);
    for i in 0..shape.sites() {
        let field = &parameters[shape.field(i)];
        for (sum, state) in out.iter_mut().zip(columns.states(i)) {
            *sum += field[state];
        }
        for j in i + 1..shape.sites() {
            let block = &parameters[shape.block(i, j)];
            for (sum, cell) in out.iter_mut().zip(columns.cells(shape, i, j)) {
                *sum += block[cell];
            }
        }
    }
}

/// Adds each row's weight to `sums` at every parameter that the row's density holds.
pub(super) fn add_features(shape: &Shape, rows: Rows<'_>, weights: &[f64], sums: &mut [f64]) {
    let columns = Columns::new(rows);
    for i in 0..shape.sites() {
        let field = &mut sums[shape.field(i)];
        for (weight, state) in weights.iter().zip(columns.states(i)) {
            field[state] += weight;
        }
        for j in i + 1..shape.sites() {
            let block = &mut sums[shape.block(i, j)];
            for (weight, cell) in weights.iter().zip(columns.cells(shape, i, j)) {
                block[cell] += weight;
            }
        }
    }
}

/// The share of the weight that each feature has.
pub(super) fn frequencies(data: &Samples) -> Vec<f64> {
    let weights = states::weights(data).into_iter();
    weights.map(|weight| weight / data.total_weight()).collect()
}

/// The share of the weight that each feature and each pair of features has.
pub(super) fn pair_frequencies(shape: &Shape, data: &Samples) -> Vec<f64> {
    const ROWS: usize = 4096;
    let mut shares = vec![0.0; shape.parameters()];
    for (index, weights) in data.weights().chunks(ROWS).enumerate() {
        let rows = data.rows().block(index * ROWS..(index + 1) * ROWS);
        let weights: Vec<f64> = weights.iter().map(|w| w / data.total_weight()).collect();
        add_features(shape, rows, &weights, &mut shares);
    }
    shares
}
