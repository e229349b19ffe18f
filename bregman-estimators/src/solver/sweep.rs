//! Parallel sweeps over long vectors, block by block, with sums taken in a fixed order.
//!
//! A block stays in cache, so several operations on it cost one trip to memory.

use bregman_core::kernel::simd;
use rayon::prelude::*;

/// Parameters per task.
pub(super) const BLOCK: usize = 16_384;

pub(crate) fn block<T>(vector: &[T], index: usize) -> &[T] {
    &vector[index * BLOCK..vector.len().min((index + 1) * BLOCK)]
}

/// Calls `work(index, block)` on each block of `vector`, and sums the results.
pub(crate) fn update(vector: &mut [f64], work: impl Fn(usize, &mut [f64]) -> f64 + Sync) -> f64 {
    let blocks = vector.par_chunks_mut(BLOCK).enumerate();
    let terms: Vec<f64> = blocks.map(|(index, block)| work(index, block)).collect();
    terms.iter().sum()
}

/// The inner product of two vectors, and the largest absolute entry of the first.
pub(super) fn dot_and_largest(a: &[f64], b: &[f64]) -> (f64, f64) {
    let blocks = a.par_chunks(BLOCK).zip(b.par_chunks(BLOCK));
    let (dots, sizes): (Vec<f64>, Vec<f64>) = blocks
        .map(|(a, b)| (simd::dot(a, b), simd::largest_magnitude(a)))
        .unzip();
    (dots.iter().sum(), simd::largest_magnitude(&sizes))
}
