use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use super::table::SiteTable;
use crate::kernel::bits::{BitBlock, TILE, tile_width, tiles};
use crate::kernel::float::Float;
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
        let tiles = table.tiles.par_iter().zip(&mut sums.tiles).enumerate();
        let mut losses: Vec<f64> = tiles
            .flat_map_iter(|(tile, (table, sums))| {
                let width = tile_width::<f64>(self.sites, tile);
                let found = TilePass {
                    rows: self,
                    loss,
                    summand,
                    tile,
                    width,
                    table,
                }
                .run();
                *sums = found.sums;
                found.losses.to_vec()
            })
            .collect();
        losses.truncate(self.sites);
        losses
    }
}

/// A pass over the rows for the sites of one tile.
struct TilePass<'a> {
    rows: &'a SiteRows,
    loss: &'a SiteLoss,
    summand: Summand,
    tile: usize,
    width: usize,
    table: &'a [f64],
}

struct TileSums {
    sums: Aligned,
    losses: Aligned,
}

impl TilePass<'_> {
    fn run(&self) -> TileSums {
        shards::fold(
            self.rows.blocks.len(),
            least_blocks(self.rows.sites),
            || TileSums {
                sums: Aligned::zeros(self.table.len()),
                losses: Aligned::zeros(self.width),
            },
            |found, blocks| {
                let most_rows = self.rows.blocks[blocks.start].rows();
                let mut logits = Aligned::zeros(most_rows * self.width);
                let mut scratch = Aligned::zeros(2 * CHUNK_ROWS * self.width);
                for block in blocks {
                    self.add_block(block, &mut logits, &mut scratch, found);
                }
            },
            |found, other| {
                add_scaled(&mut found.sums, 1.0, &other.sums);
                add_scaled(&mut found.losses, 1.0, &other.losses);
            },
        )
    }

    fn add_block(
        &self,
        index: usize,
        logits: &mut [f64],
        scratch: &mut [f64],
        found: &mut TileSums,
    ) {
        let (block, width) = (&self.rows.blocks[index], self.width);
        let (slopes, intercepts) = self.table.split_at(self.rows.sites * width);
        let (slope_sums, intercept_sums) = found.sums.split_at_mut(slopes.len());
        let logits = &mut logits[..block.rows() * width];
        logits.fill(0.0);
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
            losses: &mut found.losses,
        });
        block.add_upper_transposed_product(logits, width, first, &mut slope_sums[..cells]);
    }
}

/// Replaces a block's logits, less their intercepts, by weighted summands, and sums the losses.
struct Residuals<'a> {
    pass: &'a TilePass<'a>,
    masks: &'a [u64],
    shares: &'a [f64],
    intercepts: &'a [f64],
    logits: &'a mut [f64],
    scratch: &'a mut [f64],
    intercept_sums: &'a mut [f64],
    losses: &'a mut [f64],
}

impl WithSimd for Residuals<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let TilePass {
            loss,
            summand,
            width,
            ..
        } = *self.pass;
        let vectors = width / S::F64_LANES;
        let intercepts = &S::as_simd_f64s(self.intercepts).0[..vectors];
        let intercept_sums = &mut S::as_mut_simd_f64s(self.intercept_sums).0[..vectors];
        let losses = &mut S::as_mut_simd_f64s(self.losses).0[..vectors];
        let rows = self
            .masks
            .chunks(CHUNK_ROWS)
            .zip(self.shares.chunks(CHUNK_ROWS));
        for (chunk, (masks, shares)) in self.logits.chunks_mut(CHUNK_ROWS * width).zip(rows) {
            let cells = S::as_mut_simd_f64s(chunk).0;
            for (row, &mask) in cells.chunks_exact_mut(vectors).zip(masks) {
                for k in 0..vectors {
                    let logit = simd.add_f64s(row[k], intercepts[k]);
                    row[k] = f64::select(simd, mask, k, logit, simd.neg_f64s(logit));
                }
            }
            let (values, terms) = self.scratch[..2 * chunk.len()].split_at_mut(chunk.len());
            match summand {
                Summand::Slope => loss.margins(chunk, values, terms),
                Summand::Curvature => loss.curvatures(chunk, values, terms),
            }
            let values = S::as_simd_f64s(values).0.chunks_exact(vectors);
            let terms = S::as_simd_f64s(terms).0.chunks_exact(vectors);
            let cells = S::as_mut_simd_f64s(chunk).0.chunks_exact_mut(vectors);
            let rows = cells.zip(values.zip(terms)).zip(masks.iter().zip(shares));
            for ((row, (values, terms)), (&mask, &share)) in rows {
                // The margin is minus the logit at a zero, which flips a slope but no curvature.
                let at_zero = simd.splat_f64s(if summand == Summand::Slope {
                    -share
                } else {
                    share
                });
                let share = simd.splat_f64s(share);
                for k in 0..vectors {
                    let weight = f64::select(simd, mask, k, share, at_zero);
                    row[k] = simd.mul_f64s(weight, terms[k]);
                    intercept_sums[k] = simd.add_f64s(intercept_sums[k], row[k]);
                    losses[k] = simd.mul_add_e_f64s(share, values[k], losses[k]);
                }
            }
        }
    }
}
