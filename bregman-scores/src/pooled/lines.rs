//! Arithmetic on one quantity at a block of rows.
//!
//! It is in single precision, whose rounding is far below the noise of any target. Sums over the
//! blocks are in double.

use bregman_core::kernel::elementary::{Math, vectorised};
use bregman_core::kernel::float::Float;
use bregman_core::kernel::shards;

pub const ROWS: usize = 256;
/// The lanes that stay in registers.
const TILE: usize = 64;
/// The blocks of one parallel task.
const TASK: usize = 2;

#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Line(pub [f32; ROWS]);

impl Line {
    pub const ZERO: Self = Self([0.0; ROWS]);
    pub const ONE: Self = Self([1.0; ROWS]);

    /// Σ coefficient·line.
    #[inline(always)]
    pub fn set(&mut self, math: Math, coefficients: &[f32], lines: &[Self]) {
        for (tile, out) in self.0.as_chunks_mut::<TILE>().0.iter_mut().enumerate() {
            let mut sums = [0.0; TILE];
            for (&coefficient, line) in coefficients.iter().zip(lines) {
                let cells = &line.0.as_chunks::<TILE>().0[tile];
                for lane in 0..TILE {
                    sums[lane] = Float::add_product(sums[lane], math, coefficient, cells[lane]);
                }
            }
            *out = sums;
        }
    }

    #[inline(always)]
    pub fn dot(&self, math: Math, other: &Self) -> f64 {
        let mut sums = [0f32; 32];
        for (a, b) in self
            .0
            .as_chunks::<32>()
            .0
            .iter()
            .zip(other.0.as_chunks::<32>().0)
        {
            for lane in 0..32 {
                sums[lane] = Float::add_product(sums[lane], math, a[lane], b[lane]);
            }
        }
        let mut eight = [0.0; 8];
        for lane in 0..8 {
            eight[lane] = (sums[lane] + sums[lane + 8]) + (sums[lane + 16] + sums[lane + 24]);
        }
        // The barrier keeps the compiler from narrowing the loop above to suit this last sum.
        let [a, b, c, d, e, f, g, h] = std::hint::black_box(eight);
        f64::from(((a + e) + (b + f)) + ((c + g) + (d + h)))
    }

    /// A function of this line and another, row by row.
    #[inline(always)]
    pub fn with(&self, other: &Self, function: impl Fn(f32, f32) -> f32) -> Self {
        let mut out = *self;
        for (cell, &other) in out.0.iter_mut().zip(&other.0) {
            *cell = function(*cell, other);
        }
        out
    }

    #[inline(always)]
    pub fn times(&self, other: &Self) -> Self {
        self.with(other, |a, b| a * b)
    }
}

pub fn narrow(values: &[f64]) -> Vec<f32> {
    values.iter().map(|&value| value as f32).collect()
}

/// A line for each row of a matrix: the sum of `lines` with that row's coefficients.
pub fn combinations(matrix: &[f32], lines: &[Line]) -> Vec<Line> {
    let mut out = vec![Line::ZERO; matrix.len() / lines.len()];
    vectorised(
        #[inline(always)]
        |math| {
            for (out, coefficients) in out.iter_mut().zip(matrix.chunks(lines.len())) {
                out.set(math, coefficients, lines);
            }
        },
    );
    out
}

/// Sums a number and `len` others over some blocks, with the same bits on any number of threads.
pub fn sum<B: Sync>(
    blocks: &[B],
    len: usize,
    add: impl Fn(&[B], &mut [f64]) -> f64 + Sync,
) -> (f64, Vec<f64>) {
    let mut sums = vec![0.0; len];
    let total = shards::sum(blocks.len(), TASK, &mut sums, |range, sums| {
        add(&blocks[range], sums)
    });
    (total, sums)
}

/// Adds the product of each of the `left` lines with each of the `right`, or with those up to its
/// own place if the result is `symmetric`.
pub fn add_products(sums: &mut [f64], [left, right]: [&[Line]; 2], symmetric: bool) {
    vectorised(
        #[inline(always)]
        |math| {
            for (at, (row, a)) in sums.chunks_mut(right.len()).zip(left).enumerate() {
                let count = if symmetric { at + 1 } else { right.len() };
                for (sum, b) in row[..count].iter_mut().zip(right) {
                    *sum += a.dot(math, b);
                }
            }
        },
    );
}

/// The sum over the rows of a weight times each two of `n` lines. `of` gives the weight and the lines.
pub fn gram<B: Sync>(
    blocks: &[B],
    n: usize,
    of: impl Fn(&B) -> (Line, Vec<Line>) + Sync,
) -> Vec<f64> {
    let (_, mut sums) = sum(blocks, n * n, |blocks, sums| {
        for block in blocks {
            let (weights, lines) = of(block);
            let weighted = Vec::from_iter(lines.iter().map(|line| line.times(&weights)));
            add_products(sums, [&weighted, &lines], true);
        }
        0.0
    });
    (0..n).for_each(|i| (0..i).for_each(|j| sums[j * n + i] = sums[i * n + j]));
    sums
}
