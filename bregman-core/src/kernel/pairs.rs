//! One number for each pair i < j of n sites, stored in row order.

use rayon::prelude::*;

/// The number of pairs.
pub fn count(n: usize) -> usize {
    n * n.saturating_sub(1) / 2
}

/// The position of the pair i < j.
#[inline]
pub fn index(n: usize, i: usize, j: usize) -> usize {
    i * (2 * n - i - 1) / 2 + (j - i - 1)
}

/// The number of two sites in either order, and 0 for a site with itself.
#[inline]
pub fn get(n: usize, pairs: &[f64], i: usize, j: usize) -> f64 {
    if i == j {
        0.0
    } else {
        pairs[index(n, i.min(j), i.max(j))]
    }
}

/// Every pair, in order.
pub fn all(n: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..n).flat_map(move |i| (i + 1..n).map(move |j| (i, j)))
}

/// For each i, the numbers of the pairs (i, i + 1), (i, i + 2) and so on.
pub fn rows_mut(n: usize, mut pairs: &mut [f64]) -> impl Iterator<Item = &mut [f64]> {
    (1..=n).map_while(move |next| pairs.split_off_mut(..n - next))
}

/// Sets the number of each pair to `entry(i, j)`, in parallel if there are many.
pub fn fill(n: usize, pairs: &mut [f64], entry: impl Fn(usize, usize) -> f64 + Sync) {
    let rows: Vec<_> = rows_mut(n, pairs).collect();
    rows.into_par_iter()
        .enumerate()
        .with_min_len(64)
        .for_each(|(i, row)| {
            row.iter_mut()
                .zip(i + 1..)
                .for_each(|(slot, j)| *slot = entry(i, j));
        });
}

/// As [`fill`], into a new list.
pub fn from_fn(n: usize, entry: impl Fn(usize, usize) -> f64 + Sync) -> Vec<f64> {
    let mut pairs = vec![0.0; count(n)];
    fill(n, &mut pairs, entry);
    pairs
}

/// The symmetric matrix with a zero diagonal.
pub fn to_matrix(n: usize, pairs: &[f64]) -> Vec<f64> {
    let mut matrix = vec![0.0; n * n];
    matrix
        .par_chunks_mut(n)
        .enumerate()
        .with_min_len(64)
        .for_each(|(i, row)| {
            row.iter_mut()
                .enumerate()
                .for_each(|(j, slot)| *slot = get(n, pairs, i, j));
        });
    matrix
}

/// Zeroes the pairs that `free` marks as false.
pub fn keep(pairs: &mut [f64], free: &[bool]) {
    for (pair, &free) in pairs.iter_mut().zip(free) {
        *pair = if free { *pair } else { 0.0 };
    }
}
