//! The site-wise pass for categorical rows.
//!
//! A task takes one tile of target sites through all the rows. A row's logits are a sum of lines
//! of the tile's table, one for each site, and a feature's gradient is a sum of the slopes of the
//! rows that have it. So there is no dense product, and no copy of the gradient for each thread.
//! Each site's commonest state is skipped, and recovered by subtraction.

mod lanes;
mod leading;
mod lists;
mod losses;
mod parents;
mod pass;
mod products;
mod tile;

use std::sync::Mutex;

use bregman_core::kernel::float::Float;
use bregman_core::kernel::shards;
use bregman_core::shared::sites::Predictors;
use bregman_core::{Samples, SiteLoss, Usage, Workload};
use rayon::prelude::*;

use super::shape::Shape;
pub(super) use leading::{Leading, RANK};
use lists::{BLOCK_ROWS, Block, PANEL};
use parents::sort_by_kinship;
use pass::{Strip, TilePass, Totals};
pub(super) use tile::Tile;

/// With fewer tiles than this, their rows are split too.
const LEAST_TASKS: usize = 16;

/// Relatives are sought among this many rows for each feature, which costs about a pass.
const KIN_PER_FEATURE: usize = 2;
const MOST_KIN: usize = 16 * BLOCK_ROWS;

pub(super) struct SiteKernel {
    shape: Shape,
    loss: SiteLoss,
    predictors: Predictors,
    pub tiles: Vec<Tile>,
    blocks: Vec<Block>,
    /// The feature of each site's commonest state.
    commonest: Vec<usize>,
}

impl SiteKernel {
    /// The lists of the rows, and what building them or a pass takes.
    pub fn memory(workload: &Workload) -> Usage {
        let (levels, rows, threads) = (
            workload.domain.levels(),
            workload.distinct_rows(),
            workload.threads,
        );
        let (sites, blocks) = (workload.columns(), rows.div_ceil(BLOCK_ROWS));
        let features = levels.iter().sum::<usize>() as f64;
        // A cell is in two lists, unless it has its site's commonest state.
        let listed: f64 = levels.iter().map(|&q| 8.0 - 8.0 / q as f64).sum();
        let held = rows as f64 * (listed + sites + 40.0) + 8.0 * features * (blocks + 4) as f64;
        let block_rows = rows.min(BLOCK_ROWS) as f64;
        let kin =
            rows.min(threads * MOST_KIN) as f64 * (sites + 8.0) * f64::from(features >= 512.0);
        let building =
            48.0 * rows as f64 + kin + threads.min(blocks) as f64 * block_rows * (sites + listed);

        let tiles = (features / PANEL as f64).ceil().max(1.0) as usize;
        let sums = shards::live_states(
            blocks.min(LEAST_TASKS.div_ceil(tiles)),
            threads.div_ceil(tiles),
        );
        let width = levels.iter().max().map_or(0, |q| q.next_multiple_of(PANEL)) as f64;
        let lines =
            (1.0 + sums) * (features + 1.0) + threads.div_ceil(tiles) as f64 * (block_rows + 64.0);
        let pass =
            8.0 * width * lines * threads.min(2 * tiles) as f64 + sites * sites + 64.0 * features;
        Usage::new(held, building.max(pass))
    }

    pub fn new(
        shape: &Shape,
        data: &Samples,
        frequencies: &[f64],
        loss: SiteLoss,
        predictors: Predictors,
    ) -> Self {
        let rarer = |a: &usize, b: &usize| frequencies[*a].total_cmp(&frequencies[*b]);
        let commonest: Vec<usize> = (0..shape.sites())
            .filter_map(|site| shape.field(site).max_by(rarer))
            .collect();
        let state = |(site, feature): (usize, &usize)| (feature - shape.field(site).start) as u8;
        let usual: Vec<u8> = commonest.iter().enumerate().map(state).collect();
        let shares = data.weights().iter().map(|w| w / data.total_weight());
        let mut rows: Vec<(&[u8], f64)> = data.rows().state_rows().zip(shares).collect();
        // Sorting brings relatives into one block, where they can be each other's parents.
        rows.sort_by_key(|&(row, _)| row);
        let kin = MOST_KIN.min(KIN_PER_FEATURE * shape.features() / BLOCK_ROWS * BLOCK_ROWS);
        if kin > 0 {
            (rows.par_chunks_mut(kin)).for_each(|rows| sort_by_kinship(rows, &usual));
        }
        let block = |rows: &[(&[u8], f64)]| {
            let (rows, shares): (Vec<_>, Vec<_>) = rows.iter().copied().unzip();
            Block::new(shape, &rows, &shares, &usual)
        };
        Self {
            shape: shape.clone(),
            loss,
            predictors,
            tiles: Tile::cover(shape),
            blocks: rows.par_chunks(BLOCK_ROWS).map(block).collect(),
            commonest,
        }
    }

    /// The mean loss at `point`, computed in the precision `T` and summed in double.
    ///
    /// Also writes its gradient, and an estimate of its curvature in each field.
    pub fn pass<T: Float>(
        &self,
        point: &[f64],
        gradient: &mut [f64],
        curvatures: &mut [f64],
    ) -> f64 {
        let (fields, strips) = self.shape.split_mut(gradient);
        // An entry gets one term from each of its two sites, so their order cannot change its bits.
        let strip = |entries| {
            Mutex::new(Strip {
                entries,
                written: vec![false; self.shape.sites()],
            })
        };
        let strips: Vec<_> = strips.into_iter().map(strip).collect();
        let shards = LEAST_TASKS.div_ceil(self.tiles.len());
        let run = |tile| self.of(tile).run::<T>(point, &self.blocks, shards, &strips);
        let totals: Vec<_> = self.tiles.par_iter().with_max_len(1).map(run).collect();
        for (tile, totals) in self.tiles.iter().zip(&totals) {
            let own = tile.features.clone();
            totals.write(&mut fields[own.clone()], &mut curvatures[own]);
        }
        totals.iter().map(|totals| totals.loss).sum()
    }

    /// The same for the regressions of one tile, which share no coefficient with any other.
    ///
    /// A point has a row of the tile's width for each feature, and then one of fields.
    pub fn regress<T: Float>(
        &self,
        tile: &Tile,
        (coefficients, fields): (&[f64], &[f64]),
        gradient: &mut [f64],
        curvatures: &mut [f64],
    ) -> f64 {
        let (slopes, field_slopes) = gradient.split_at_mut(coefficients.len());
        let totals: Totals =
            (self.of(tile)).regress::<T>(coefficients, fields, &self.blocks, slopes);
        totals.write(field_slopes, curvatures);
        totals.loss
    }

    fn of<'a>(&'a self, tile: &'a Tile) -> TilePass<'a> {
        TilePass {
            shape: &self.shape,
            loss: &self.loss,
            predictors: self.predictors,
            commonest: &self.commonest,
            tile,
        }
    }
}
