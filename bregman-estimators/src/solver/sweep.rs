//! Parallel sweeps over long vectors, block by block, with sums taken in a fixed order.
//!
//! A block stays in cache, so several operations on it cost one trip to memory.

use bregman_core::kernel::elementary::vectorised;
use rayon::prelude::*;

/// Parameters per task.
pub(super) const BLOCK: usize = 16_384;

/// A number as a long vector stores it. Arithmetic is always in double precision.
pub(super) trait Cell: Copy + Default + Into<f64> + Send + Sync {
    fn narrow(value: f64) -> Self;
}

impl Cell for f64 {
    #[inline(always)]
    fn narrow(value: f64) -> Self {
        value
    }
}

impl Cell for f32 {
    #[inline(always)]
    fn narrow(value: f64) -> Self {
        value as Self
    }
}

/// The leading bits of an `f32` (bfloat16), which keep its range and two or three digits.
#[derive(Clone, Copy, Default)]
pub(super) struct Half(u16);

impl From<Half> for f64 {
    #[inline(always)]
    fn from(Half(bits): Half) -> Self {
        f32::from_bits(u32::from(bits) << 16).into()
    }
}

impl Cell for Half {
    #[inline(always)]
    fn narrow(value: f64) -> Self {
        Self(((value as f32).to_bits().wrapping_add(1 << 15) >> 16) as u16)
    }
}

pub(crate) fn block<T>(vector: &[T], index: usize) -> &[T] {
    &vector[index * BLOCK..vector.len().min((index + 1) * BLOCK)]
}

/// Calls `work(index, block)` on each block of `vector`, and sums the results.
pub(crate) fn update<T: Send>(
    vector: &mut [T],
    work: impl Fn(usize, &mut [T]) -> f64 + Sync,
) -> f64 {
    let blocks = vector.par_chunks_mut(BLOCK).enumerate();
    let terms: Vec<f64> = blocks.map(|(index, block)| work(index, block)).collect();
    terms.iter().sum()
}

/// Copies a vector into another precision.
pub(super) fn convert<A: Cell, B: Cell>(out: &mut [A], vector: &[B]) {
    update(out, |index, out| {
        vectorised(
            #[inline(always)]
            |_| {
                for (out, &entry) in out.iter_mut().zip(block(vector, index)) {
                    *out = A::narrow(entry.into());
                }
            },
        );
        0.0
    });
}

/// Sets `point` to `start` + `length`·`direction`, where an empty start is the point itself.
///
/// False if that is the start again.
pub(super) fn set_along<V: Cell>(
    point: &mut [f64],
    start: &[f64],
    length: f64,
    direction: &[V],
) -> bool {
    let moved = update(point, |index, point| {
        if !start.is_empty() {
            point.copy_from_slice(block(start, index));
        }
        vectorised(
            #[inline(always)]
            |_| {
                let mut moved = false;
                for (entry, &along) in point.iter_mut().zip(block(direction, index)) {
                    let next = *entry + length * along.into();
                    moved |= next != *entry;
                    *entry = next;
                }
                f64::from(moved)
            },
        )
    });
    moved > 0.0
}
