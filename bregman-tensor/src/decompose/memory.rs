//! Upper estimates of working memory, counted in `f64` so that absurd sizes cannot overflow.

use super::general_loss::shards;
use super::search::ROUND;
use super::subspace::SPARE;
use crate::khatri_rao::balanced_split;

/// The copies of the parameters that one run of the solver holds.
const COPIES: f64 = 12.0;

/// The starts in progress at once. A thread that waits for its helpers can begin another.
fn running() -> f64 {
    ROUND.min(2 * rayon::current_num_threads() - 1) as f64
}

pub(super) fn general(shape: &[usize], rank: usize) -> f64 {
    if shape.is_empty() {
        return 0.0;
    }
    let size = |modes: &[usize]| modes.iter().map(|&n| n as f64).product::<f64>();
    let (entries, order) = (size(shape), shape.len() as f64);
    let rows: f64 = shape.iter().map(|&n| n as f64).sum();
    let longest = shape.iter().copied().max().unwrap_or(1).max(1) as f64;
    let model = 2.0 * rows * rank as f64;
    if shape.len() <= 2 {
        return 8.0 * (model + 8.0 * (entries / longest).powi(2));
    }
    let fitted = (rank as f64).min(entries / longest);
    let width = fitted + SPARE as f64;
    let compression = 2.0 * entries * (width / shape[shape.len() - 1].max(1) as f64).min(1.0);
    let passes = (shards(entries as usize) + 1) as f64
        * fitted
        * (size(&shape[balanced_split(shape)..]) + rows);
    let solver = COPIES * rows * width + (order * order + 4.0 * order) * fitted * fitted;
    8.0 * (ROUND as f64 * model + compression + passes + running() * solver)
}

pub(super) fn alternating(shape: &[usize], rank: usize, masked: bool) -> f64 {
    let size = |modes: &[usize]| modes.iter().map(|&n| n as f64).product::<f64>();
    let (sides, rank) = (
        shape.split_at(balanced_split(shape).min(shape.len())),
        rank as f64,
    );
    let (rows, pairs) = (
        shape.iter().map(|&n| n as f64).sum::<f64>(),
        0.5 * rank * (rank + 1.0),
    );
    let width = rank + f64::from(masked) * pairs;
    let run = 1.5 * width * (size(sides.0) + size(sides.1)) + rows * (3.0 * pairs + 8.0 * rank);
    // The error is measured on the model's own tensor.
    (8.0 * size(shape)).max(general(shape, rank as usize) + 8.0 * running() * run)
}

pub(super) fn symmetric(tensors: usize, dim: usize, order: usize, rank: usize) -> f64 {
    let (tensors, dim) = (tensors as f64, dim as f64);
    let packed = |dim: f64, order: usize| {
        (0..order)
            .map(|k| (dim + k as f64) / (k + 1) as f64)
            .product::<f64>()
    };
    let (columns, leading) = (
        packed(dim, order.saturating_sub(1)),
        order.saturating_sub(1) as i32,
    );
    let fitted = (rank as f64).min(packed(dim, order));
    let width = dim.min(fitted + SPARE as f64);
    let model = 2.0 * (order as f64 * dim + tensors) * rank as f64;
    let compression = 2.0 * width * dim.powi(leading) + tensors * width.powi(leading + 1);
    let run = 2.0 * width.powi(leading + 1)
        + fitted * (2.0 * columns + (COPIES + tensors) * dim + 20.0 * fitted);
    let spectral = if order == 2 { 8.0 * dim * dim } else { 0.0 };
    8.0 * (model + tensors * dim * columns + compression + spectral + running() * run)
}
