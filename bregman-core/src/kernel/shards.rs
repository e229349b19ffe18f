//! Parallel loops over blocks whose results do not depend on the number of threads.

use std::ops::Range;

use super::simd::add_scaled;

/// Rows in a block: enough to hide a virtual call, few enough to stay in cache.
pub const BLOCK_ROWS: usize = 256;

/// Enough to keep a large machine busy, while the cost of merging stays small.
const MAX_SHARDS: usize = 64;

/// Cuts a range into blocks of at most [`BLOCK_ROWS`].
pub fn blocks(range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let end = range.end;
    range
        .step_by(BLOCK_ROWS)
        .map(move |start| start..end.min(start + BLOCK_ROWS))
}

/// Folds the blocks of `0..len` in parallel.
///
/// Blocks are grouped in shards by their number alone. Each shard folds its blocks in order into
/// its own `start()`, and shards are merged along a fixed tree, left absorbing right.
pub fn fold<A: Send>(
    len: usize,
    block: usize,
    start: impl Fn() -> A + Sync,
    step: impl Fn(&mut A, Range<usize>) + Sync,
    merge: impl Fn(&mut A, A) + Sync,
) -> A {
    let blocks = len.div_ceil(block);
    let shards = blocks.clamp(1, MAX_SHARDS);
    let shard = |shard: usize| {
        let mut state = start();
        for index in shard * blocks / shards..(shard + 1) * blocks / shards {
            step(&mut state, index * block..len.min((index + 1) * block));
        }
        state
    };
    tree(0..shards, &shard, &merge)
}

/// The most states that a [`fold`] over this many blocks holds at one time.
///
/// Each thread holds one for each level of its part of the tree, and one while it waits.
pub fn live_states(blocks: usize, threads: usize) -> f64 {
    let shards = blocks.clamp(1, MAX_SHARDS);
    let threads = threads.clamp(1, shards);
    let levels = shards.div_ceil(threads).next_power_of_two().ilog2() as usize + 1;
    shards.min(threads * (levels + 1) - 1) as f64
}

fn tree<A: Send>(
    shards: Range<usize>,
    leaf: &(dyn Fn(usize) -> A + Sync),
    merge: &(dyn Fn(&mut A, A) + Sync),
) -> A {
    if shards.len() == 1 {
        return leaf(shards.start);
    }
    let middle = shards.start + shards.len() / 2;
    let (mut left, right) = rayon::join(
        || tree(shards.start..middle, leaf, merge),
        || tree(middle..shards.end, leaf, merge),
    );
    merge(&mut left, right);
    left
}

/// Sums a number and a vector over the blocks of `0..len`, such as a loss and its gradient.
///
/// `step` returns a block's number and adds to the vector, which overwrites `total` at the end.
pub fn sum(
    len: usize,
    block: usize,
    total: &mut [f64],
    step: impl Fn(Range<usize>, &mut [f64]) -> f64 + Sync,
) -> f64 {
    let width = total.len();
    let (number, vector) = fold(
        len,
        block,
        || (0.0, vec![0.0; width]),
        |(number, vector), range| *number += step(range, vector),
        |(number, vector), (other_number, other_vector)| {
            *number += other_number;
            add_scaled(vector, 1.0, &other_vector);
        },
    );
    total.copy_from_slice(&vector);
    number
}

/// One value for each of `0..len`, which `fill` writes block by block in parallel.
pub fn map(len: usize, fill: impl Fn(Range<usize>, &mut [f64]) + Sync) -> Vec<f64> {
    use rayon::prelude::*;

    let mut values = vec![0.0; len];
    values
        .par_chunks_mut(BLOCK_ROWS)
        .enumerate()
        .for_each(|(index, block)| {
            let start = index * BLOCK_ROWS;
            fill(start..start + block.len(), block);
        });
    values
}
