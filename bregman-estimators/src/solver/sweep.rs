//! Parallel sweeps over long vectors, block by block, with sums taken in a fixed order.
//!
//! A block stays in cache, so several operations on it cost one trip to memory.

use bregman_core::kernel::elementary::vectorised;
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

/// Sets `out` to `start` + `length`·`direction`.
pub(super) fn set_along(out: &mut [f64], start: &[f64], length: f64, direction: &[f64]) {
    update(out, |index, out| {
        let terms = block(start, index).iter().zip(block(direction, index));
        vectorised(
            #[inline(always)]
            |_| {
                for (out, (start, direction)) in out.iter_mut().zip(terms) {
                    *out = start + length * direction;
                }
            },
        );
        0.0
    });
}
