use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use super::table::SiteTable;
use crate::kernel::bits::{BitBlock, TILE, tile_width, tiles};
use crate::kernel::elementary::vectorised;
use crate::kernel::float::{Float, vectors, vectors_mut};
use crate::kernel::shards;
use crate::kernel::shards::BLOCK_ROWS;
use crate::kernel::simd::{Aligned, add_scaled, arch};
use crate::{Samples, SiteLoss, Usage, Workload};

/// Rows whose losses are evaluated together, few enough to stay in the first-level cache.
const CHUNK_ROWS: usize = 8;

/// What a pass sums over the rows, times (x, 1), for each site.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Summand {
    /// The loss's slope in the site's logit, which gives the gradient.
    Slope,
    /// Its expected curvature, which gives the diagonal of the Hessian.
    Curvature,
}

/// The sites that each site is regressed on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Predictors {
    /// All the others, as in the pseudolikelihood.
    Others,
    /// Those before it, as in an autoregressive model.
    Earlier,
}

/// The distinct rows of a binary table at two bits a cell, with their shares of the weight.
#[derive(Debug, Clone)]
pub struct SiteRows {
    sites: usize,
    blocks: Vec<BitBlock>,
    shares: Vec<f64>,
    predictors: Predictors,
}

/// Each shard has its own sums, so it needs enough blocks of rows to pay for them.
fn least_blocks(sites: usize) -> usize {
    (4 * sites).div_ceil(BLOCK_ROWS).max(3)
}

impl SiteRows {
    /// The packed rows, and what packing them or a [`pass`](Self::pass) takes, without its tables.
    pub fn memory(workload: &Workload) -> Usage {
        let (n, rows, threads) = (
            workload.domain.columns(),
            workload.distinct_rows(),
            workload.threads,
        );
        let bits = (rows + 64) as f64 * (n.div_ceil(64) * 8 + n / 8 + 2) as f64;
        let tasks = rows.div_ceil(BLOCK_ROWS * least_blocks(n));
        let sums =
            threads.min(tiles(n)) as f64 * shards::live_states(tasks, threads.div_ceil(tiles(n)));
        let lines = (n + 1) as f64 * sums + (2 * BLOCK_ROWS * threads) as f64;
        let pass = 8.0 * tile_width::<f64>(n, 0) as f64 * lines;
        let distinct = workload.distinct();
        Usage::new(bits + distinct.held, pass.max(distinct.working))
    }

    /// Packs binary samples.
    pub fn new(data: &Samples) -> Self {
        let (sites, states) = (data.columns(), data.rows().states());
        let (rows, mut shares) = data.distinct();
        shares
            .iter_mut()
            .for_each(|share| *share /= data.total_weight());
        let pack = |rows: &[usize]| {
            BitBlock::new(
                sites,
                rows.iter().map(|row| &states[row * sites..][..sites]),
            )
        };
        Self {
            sites,
            blocks: rows.par_chunks(BLOCK_ROWS).map(pack).collect(),
            shares,
            predictors: Predictors::Others,
        }
    }

    /// With [`Predictors::Earlier`] a pass takes the slopes on later sites to be zero, as the table
    /// must have them, and leaves their sums meaningless.
    pub fn predictors(self, predictors: Predictors) -> Self {
        Self { predictors, ..self }
    }

    /// The number of distinct rows.
    pub fn rows(&self) -> usize {
        self.shares.len()
    }

    /// Returns each site's mean loss under `table`, and writes the means of `summand` to `sums`.
    pub fn pass(
        &self,
        loss: &SiteLoss,
        table: &SiteTable,
        summand: Summand,
        sums: &mut SiteTable,
    ) -> Vec<f64> {
        let terms = |margins: &[f64], values: &mut [f64], terms: &mut [f64]| match summand {
            Summand::Slope => loss.margins(margins, values, terms),
            Summand::Curvature => loss.curvatures(margins, values, terms),
        };
        self.by_tiles(table, sums, |tile, table, sums| {
            let found = TilePass::new(self, (summand, &terms), tile, table).run();
            *sums = found.sums;
            found.losses
        })
    }

    /// The same for the pseudolikelihood, in single precision.
    pub fn rough_pass(
        &self,
        table: &SiteTable,
        summand: Summand,
        sums: &mut SiteTable,
    ) -> Vec<f64> {
        let terms = |margins: &[f32], values: &mut [f32], terms: &mut [f32]| {
            // The slope is −σ(−D), and the curvature that times σ(−D) − 1.
            let bend = f32::from(summand == Summand::Curvature);
            vectorised(
                #[inline(always)]
                |math| {
                    math.logistic_losses_single(margins, values, terms);
                    for term in terms {
                        *term *= bend * (2.0 - *term) - 1.0;
                    }
                },
            );
        };
        self.by_tiles(table, sums, |tile, table, sums| {
            let widths = [tile_width::<f64>, tile_width::<f32>].map(|of| of(self.sites, tile));
            let mut narrow = Aligned::zeros((self.sites + 1) * widths[1]);
            copy_rows((table, widths[0]), (&mut narrow, widths[1]));
            let found = TilePass::new(self, (summand, &terms), tile, &narrow).run();
            copy_rows((&found.sums, widths[1]), (sums, widths[0]));
            found.losses
        })
    }

    fn by_tiles(
        &self,
        table: &SiteTable,
        sums: &mut SiteTable,
        pass: impl Fn(usize, &[f64], &mut Aligned) -> Vec<f64> + Sync,
    ) -> Vec<f64> {
        let tiles = table.tiles.par_iter().zip(&mut sums.tiles).enumerate();
        let mut losses: Vec<f64> = tiles
            .flat_map_iter(|(tile, (table, sums))| pass(tile, table, sums))
            .collect();
        losses.truncate(self.sites);
        losses
    }
}

/// Copies a matrix into one of another precision, whose rows have other padding.
fn copy_rows<A: Float, B: Float>((from, width): (&[A], usize), (to, other): (&mut [B], usize)) {
    for (from, to) in from.chunks(width).zip(to.chunks_mut(other)) {
        (to.iter_mut().zip(from)).for_each(|(to, &from)| *to = B::narrow(from.into()));
    }
}

/// Writes the loss and the summand at each margin.
type Terms<'a, T> = dyn Fn(&[T], &mut [T], &mut [T]) + Sync + 'a;

/// A pass over the rows for the sites of one tile.
struct TilePass<'a, T> {
    rows: &'a SiteRows,
    terms: &'a Terms<'a, T>,
    summand: Summand,
    tile: usize,
    width: usize,
    table: &'a [T],
}

struct TileSums<T> {
    sums: Aligned<T>,
    losses: Vec<f64>,
}

impl<'a, T: Float> TilePass<'a, T> {
    fn new(
        rows: &'a SiteRows,
        (summand, terms): (Summand, &'a Terms<'a, T>),
        tile: usize,
        table: &'a [T],
    ) -> Self {
        Self {
            rows,
            terms,
            summand,
            tile,
            width: tile_width::<T>(rows.sites, tile),
            table,
        }
    }

    fn run(&self) -> TileSums<T> {
        shards::fold(
            self.rows.blocks.len(),
            least_blocks(self.rows.sites),
            || TileSums {
                sums: Aligned::zeros(self.table.len()),
                losses: vec![0.0; self.width],
            },
            |found, blocks| {
                let most_rows = self.rows.blocks[blocks.start].rows();
                let mut logits = Aligned::zeros(most_rows * self.width);
                let mut scratch = Aligned::zeros((2 * CHUNK_ROWS + 1) * self.width);
                for block in blocks {
                    self.add_block(block, &mut logits, &mut scratch, found);
                }
            },
            |found, other| {
                (found.sums.iter_mut().zip(&*other.sums))
                    .for_each(|(sum, &term)| *sum = *sum + term);
                add_scaled(&mut found.losses, 1.0, &other.losses);
            },
        )
    }

    fn add_block(
        &self,
        index: usize,
        logits: &mut [T],
        scratch: &mut [T],
        found: &mut TileSums<T>,
    ) {
        let (block, width) = (&self.rows.blocks[index], self.width);
        let (slopes, intercepts) = self.table.split_at(self.rows.sites * width);
        let (slope_sums, intercept_sums) = found.sums.split_at_mut(slopes.len());
        let logits = &mut logits[..block.rows() * width];
        let (losses, scratch) = scratch.split_at_mut(width);
        logits.fill(T::default());
        losses.fill(T::default());
        let first = match self.rows.predictors {
            Predictors::Others => self.rows.sites,
            Predictors::Earlier => self.tile * TILE,
        };
        let cells = self.rows.sites.min(first + TILE) * width;
        block.add_upper_product(&slopes[..cells], width, first, logits);
        arch().dispatch(Residuals {
            pass: self,
            masks: block.tile(self.tile),
            shares: &self.rows.shares[index * BLOCK_ROWS..],
            intercepts,
            logits,
            scratch,
            intercept_sums,
            losses,
        });
        (found.losses.iter_mut().zip(losses)).for_each(|(sum, loss)| *sum += (*loss).into());
        block.add_upper_transposed_product(logits, width, first, &mut slope_sums[..cells]);
    }
}

/// Replaces a block's logits, less their intercepts, by weighted summands, and sums the losses.
struct Residuals<'a, T> {
    pass: &'a TilePass<'a, T>,
    masks: &'a [u64],
    shares: &'a [f64],
    intercepts: &'a [T],
    logits: &'a mut [T],
    scratch: &'a mut [T],
    intercept_sums: &'a mut [T],
    losses: &'a mut [T],
}

impl<T: Float> WithSimd for Residuals<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let TilePass { summand, width, .. } = *self.pass;
        let count = width / T::lanes::<S>();
        let intercepts = &vectors::<T, S>(self.intercepts)[..count];
        let intercept_sums = &mut vectors_mut::<T, S>(self.intercept_sums)[..count];
        let losses = &mut vectors_mut::<T, S>(self.losses)[..count];
        let (zero, minus) = (T::splat(simd, 0.0), T::splat(simd, -1.0));
        let rows = self
            .masks
            .chunks(CHUNK_ROWS)
            .zip(self.shares.chunks(CHUNK_ROWS));
        for (chunk, (masks, shares)) in self.logits.chunks_mut(CHUNK_ROWS * width).zip(rows) {
            let cells = vectors_mut::<T, S>(chunk);
            for (row, &mask) in cells.chunks_exact_mut(count).zip(masks) {
                for k in 0..count {
                    let logit = T::plus(simd, row[k], intercepts[k]);
                    row[k] = T::select(simd, mask, k, logit, T::mul_add(simd, minus, logit, zero));
                }
            }
            let (values, terms) = self.scratch[..2 * chunk.len()].split_at_mut(chunk.len());
            (self.pass.terms)(chunk, values, terms);
            let values = vectors::<T, S>(values).chunks_exact(count);
            let terms = vectors::<T, S>(terms).chunks_exact(count);
            let cells = vectors_mut::<T, S>(chunk).chunks_exact_mut(count);
            let rows = cells.zip(values.zip(terms)).zip(masks.iter().zip(shares));
            for ((row, (values, terms)), (&mask, &share)) in rows {
                // The margin is minus the logit at a zero, which flips a slope but no curvature.
                let sign = if summand == Summand::Slope { -1.0 } else { 1.0 };
                let (share, at_zero) = (T::splat(simd, share), T::splat(simd, sign * share));
                for k in 0..count {
                    let weight = T::select(simd, mask, k, share, at_zero);
                    row[k] = T::mul_add(simd, weight, terms[k], zero);
                    intercept_sums[k] = T::plus(simd, intercept_sums[k], row[k]);
                    losses[k] = T::mul_add(simd, share, values[k], losses[k]);
                }
            }
        }
    }
}
