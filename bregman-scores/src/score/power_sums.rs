//! Σ c x^⊗k over rows, for every k up to an order: the loop in which a moment spends its time.
//!
//! A constant 1 is appended to x, so that one packed tensor holds all the orders, highest first.
//! Vectors run along the rows, so no lane is lost to the tensor's triangular shape.

use std::ops::Range;

use bregman_core::kernel::shards;
use bregman_core::kernel::simd::{Aligned, add_scaled, arch};
use bregman_tensor::SymmetricTensor;
use pulp::{Simd, WithSimd};

use crate::error::Error;

/// Rows at a time: a panel and the columns that stream past it must share the first-level cache.
pub(super) const ROWS: usize = 256;

/// Padded by a cache line, so that columns do not compete for the same cache sets.
const STRIDE: usize = ROWS + 8;

/// The tallest panel of any instruction set.
const PANEL: usize = 6;

/// Up to this dimension the products of all pairs of columns stay in the second-level cache.
const MOST_PAIRED: usize = 32;

/// The most shards that a sum into this many numbers is split into.
fn shard_limit(len: f64) -> usize {
    if len > 1e6 { 8 } else { 64 }
}

/// How many accumulators of this many numbers can exist at once.
pub(crate) fn live_accumulators(len: f64) -> f64 {
    let shards = shard_limit(len);
    shards.min(rayon::current_num_threads() * (shards.ilog2() as usize + 1)) as f64
}

/// Lets `step` add each block of at most [`ROWS`] rows to `len` sums, in parallel.
pub(super) fn sum_blocks(
    rows: usize,
    dim: usize,
    len: usize,
    step: impl Fn(Range<usize>, &mut Block, &mut [f64]) + Sync,
) -> Vec<f64> {
    let shard = rows
        .div_ceil(shard_limit(len as f64))
        .max(1)
        .next_multiple_of(ROWS);
    let add_shard = |sums: &mut Vec<f64>, range: Range<usize>| {
        let mut block = Block::new(dim);
        for start in range.clone().step_by(ROWS) {
            step(start..range.end.min(start + ROWS), &mut block, sums);
        }
    };
    shards::fold(
        rows,
        shard,
        || vec![0.0; len],
        add_shard,
        |sums, other| add_scaled(sums, 1.0, &other),
    )
}

/// The power sums of row-major `cells` about `centre`, of orders 0 to `order`.
pub(super) fn power_sums(
    cells: &[f64],
    centre: &[f64],
    coefficients: &[f64],
    order: usize,
) -> Result<Vec<SymmetricTensor>, Error> {
    let (dim, plan) = (centre.len(), Plan::new(centre.len(), order)?);
    let sums = sum_blocks(coefficients.len(), dim, plan.len(), |range, block, sums| {
        block.load(&cells[range.start * dim..range.end * dim], centre);
        plan.add(block, &coefficients[range], sums);
    });
    plan.tensors(&sums)
}

/// Some rows, transposed, and room to work on them.
pub(super) struct Block {
    /// One column after another, then a column of ones.
    columns: Aligned,
    /// The panel, the products that its rows share, and the coefficients.
    scratch: Aligned,
    /// The products of pairs of columns, if the plan's ends are pairs.
    pairs: Aligned,
}

impl Block {
    fn new(dim: usize) -> Self {
        let mut columns = Aligned::zeros((dim + 1) * STRIDE);
        columns[dim * STRIDE..].fill(1.0);
        Self {
            columns,
            scratch: Aligned::zeros((2 * PANEL + 1) * STRIDE),
            pairs: Aligned::zeros(0),
        }
    }

    /// Takes row-major cells, less `centre`. Rows left from before get coefficients of zero.
    pub(super) fn load(&mut self, cells: &[f64], centre: &[f64]) {
        let dim = centre.len();
        let eights = cells.chunks_exact(8 * dim);
        let (rest, done) = (eights.remainder(), 8 * eights.len());
        // Eight rows at a time fill whole cache lines.
        for (group, rows) in eights.enumerate() {
            let rows: [&[f64]; 8] = std::array::from_fn(|row| &rows[row * dim..][..dim]);
            for (i, column) in (0..dim).zip(self.columns.chunks_exact_mut(STRIDE)) {
                for (cell, row) in column[8 * group..][..8].iter_mut().zip(rows) {
                    *cell = row[i] - centre[i];
                }
            }
        }
        for (at, cell) in rest.iter().enumerate() {
            self.columns[at % dim * STRIDE + done + at / dim] = cell - centre[at % dim];
        }
    }
}

/// The entries to sum, for one dimension and order.
///
/// A sorted index is a *stem* and an *end*. The end is its last column, or from order 4 on its last
/// two, so that each stem's product serves many entries.
pub(crate) struct Plan {
    dim: usize,
    order: usize,
    /// The length of a stem.
    depth: usize,
    /// In packed order, and end to end.
    stems: Vec<usize>,
    /// Where the entries of each end begin. An entry is that plus its stem's number.
    starts: Vec<usize>,
    /// For each column, the first end that begins with it.
    first_ends: Vec<usize>,
    len: usize,
}

impl Plan {
    pub(super) fn new(dim: usize, order: usize) -> Result<Self, Error> {
        let len = SymmetricTensor::zeros(dim + 1, order)?.packed().len();
        let is_paired = Self::paired_columns(dim, order) > 0;
        let (depth, mut stems) = (order.saturating_sub(1 + usize::from(is_paired)), Vec::new());
        SymmetricTensor::from_fn(dim + 1, depth, |stem| {
            stems.extend(stem);
            0.0
        })?;
        let below = |index, length| SymmetricTensor::packed_len(index, length).unwrap_or_default();
        let (mut starts, mut first_ends) = (Vec::new(), Vec::new());
        for column in 0..=dim {
            first_ends.push(starts.len());
            let start = below(column, depth + 1);
            match is_paired {
                true => starts.extend((column..=dim).map(|last| start + below(last, order))),
                false => starts.push(start),
            }
        }
        Ok(Self {
            dim,
            order,
            depth,
            stems,
            starts,
            first_ends,
            len,
        })
    }

    /// How many products of two columns a block keeps.
    pub(crate) fn paired_columns(dim: usize, order: usize) -> usize {
        usize::from(order >= 4 && dim <= MOST_PAIRED) * (dim + 1) * (dim + 2) / 2
    }

    /// The number of sums.
    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// Adds the block's rows, one for each coefficient.
    pub(super) fn add(&self, block: &mut Block, coefficients: &[f64], sums: &mut [f64]) {
        if self.order == 0 {
            sums[0] += coefficients.iter().sum::<f64>();
            return;
        }
        let padded = &mut block.scratch[2 * PANEL * STRIDE..];
        padded[..coefficients.len()].copy_from_slice(coefficients);
        padded[coefficients.len()..].fill(0.0);
        arch().dispatch(Pass {
            plan: self,
            block,
            rows: coefficients.len(),
            sums,
        });
    }

    /// The sums as tensors of orders 0, 1, ….
    pub(super) fn tensors(&self, mut sums: &[f64]) -> Result<Vec<SymmetricTensor>, Error> {
        let tensors = (0..=self.order).map(|order| {
            let len = SymmetricTensor::packed_len(self.dim, order).unwrap_or_default();
            let packed;
            (sums, packed) = sums.split_at(sums.len() - len);
            Ok(SymmetricTensor::from_packed(self.dim, order, packed)?)
        });
        tensors.collect()
    }
}

struct Pass<'a> {
    plan: &'a Plan,
    block: &'a mut Block,
    rows: usize,
    sums: &'a mut [f64],
}

impl WithSimd for Pass<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        if S::REGISTER_COUNT >= 32 {
            self.run::<S, PANEL, 4>(simd)
        } else {
            self.run::<S, 4, 3>(simd)
        }
    }
}

impl Pass<'_> {
    /// Takes `H` stems at a time, and runs `W` columns at a time past their products.
    #[inline(always)]
    fn run<S: Simd, const H: usize, const W: usize>(self, simd: S) {
        let Self {
            plan,
            block,
            rows,
            sums,
        } = self;
        let (len, stride, depth) = (
            rows.div_ceil(S::F64_LANES),
            STRIDE / S::F64_LANES,
            plan.depth,
        );
        let columns = S::as_simd_f64s(&block.columns).0;
        let mut ends = columns;
        if depth + 2 == plan.order {
            if block.pairs.len() < plan.starts.len() * STRIDE {
                block.pairs = Aligned::zeros(plan.starts.len() * STRIDE);
            }
            let products = S::as_mut_simd_f64s(&mut block.pairs).0;
            let pairs = (0..=plan.dim).flat_map(|i| (i..=plan.dim).map(move |j| (i, j)));
            for ((i, j), products) in pairs.zip(products.chunks_exact_mut(stride)) {
                let factors = columns[i * stride..][..len]
                    .iter()
                    .zip(&columns[j * stride..]);
                for (product, (&a, &b)) in products.iter_mut().zip(factors) {
                    *product = simd.mul_f64s(a, b);
                }
            }
            ends = products;
        }
        let (panel, rest) = S::as_mut_simd_f64s(&mut block.scratch)
            .0
            .split_at_mut(PANEL * stride);
        let (tails, coefficients) = rest.split_at_mut(PANEL * stride);
        let count = plan.stems.len().checked_div(depth).unwrap_or(1);
        // Neighbouring stems mostly share all but their head, so that product is kept in a ring.
        let (mut latest, mut slot) = (None, 0);
        for first in (0..count).step_by(H) {
            let (mut heads, mut slots, mut floors) = ([0; H], [0; H], [usize::MAX; H]);
            for h in 0..H.min(count - first) {
                let stem = &plan.stems[(first + h) * depth..][..depth];
                let (&head, tail) = stem.split_first().unwrap_or((&plan.dim, &[]));
                if !latest.is_some_and(|latest: &[usize]| latest.iter().eq(tail)) {
                    (latest, slot) = (Some(tail), (slot + 1) % H);
                    let products = &mut tails[slot * stride..][..len];
                    products.copy_from_slice(&coefficients[..len]);
                    for &i in tail {
                        for (product, &x) in products.iter_mut().zip(&columns[i * stride..]) {
                            *product = simd.mul_f64s(*product, x);
                        }
                    }
                }
                let floor = plan.first_ends[stem.last().copied().unwrap_or(0)];
                (heads[h], slots[h], floors[h]) = (head, slot, floor);
            }
            let mut tile = Tile {
                simd,
                panel,
                columns,
                ends,
                tails,
                heads,
                slots,
                floors,
                len,
                starts: &plan.starts,
            };
            let (mut last, sums) = (floors[0], &mut sums[first..]);
            last += tile.widest::<W, true>(last, sums);
            while last < plan.starts.len() {
                last += tile.widest::<W, false>(last, sums);
            }
        }
    }
}

/// A panel of `H` stems: each is its head's column times the product in its slot of `tails`.
struct Tile<'a, S: Simd, const H: usize> {
    simd: S,
    panel: &'a mut [S::f64s],
    columns: &'a [S::f64s],
    ends: &'a [S::f64s],
    tails: &'a [S::f64s],
    heads: [usize; H],
    slots: [usize; H],
    /// The first end that each stem may take.
    floors: [usize; H],
    len: usize,
    starts: &'a [usize],
}

impl<S: Simd, const H: usize> Tile<'_, S, H> {
    #[inline(always)]
    fn widest<const W: usize, const BUILD: bool>(
        &mut self,
        last: usize,
        sums: &mut [f64],
    ) -> usize {
        match self.starts.len() - last {
            1 => self.add::<1, BUILD>(last, sums),
            2 => self.add::<2, BUILD>(last, sums),
            3 | 5 => self.add::<3, BUILD>(last, sums),
            _ => self.add::<W, BUILD>(last, sums),
        }
    }

    /// Adds the inner products of the panel with `W` ends from `last` on, and returns `W`.
    ///
    /// The first call builds the panel as it goes, which hides the stores behind the arithmetic.
    #[inline(always)]
    #[expect(
        clippy::needless_range_loop,
        reason = "constant bounds keep the tile in registers"
    )]
    fn add<const W: usize, const BUILD: bool>(&mut self, last: usize, sums: &mut [f64]) -> usize {
        let (simd, stride) = (self.simd, STRIDE / S::F64_LANES);
        let (panel, columns) = (
            &mut self.panel[..H * stride],
            &self.ends[last * stride..][..W * stride],
        );
        let (mut heads, mut tails) = ([&columns[..stride]; H], [&columns[..stride]; H]);
        for h in 0..H {
            heads[h] = &self.columns[self.heads[h] * stride..][..stride];
            tails[h] = &self.tails[self.slots[h] * stride..][..stride];
        }
        let mut totals = [[simd.splat_f64s(0.0); H]; W];
        for row in 0..self.len.min(stride) {
            let mut x = [columns[row]; W];
            for w in 1..W {
                x[w] = columns[w * stride + row];
            }
            for h in 0..H {
                if BUILD {
                    panel[h * stride + row] = simd.mul_f64s(heads[h][row], tails[h][row]);
                }
                let product = panel[h * stride + row];
                for w in 0..W {
                    totals[w][h] = simd.mul_add_e_f64s(product, x[w], totals[w][h]);
                }
            }
        }
        let mut reduced = [[0.0; H]; W];
        for w in 0..W {
            for h in 0..H {
                reduced[w][h] = simd.reduce_sum_f64s(totals[w][h]);
            }
        }
        for w in 0..W {
            let start = self.starts[last + w];
            for h in 0..H {
                if self.floors[h] <= last + w {
                    sums[start + h] += reduced[w][h];
                }
            }
        }
        W
    }
}
