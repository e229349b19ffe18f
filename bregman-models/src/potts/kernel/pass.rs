//! One pass over the rows for the sites of one tile.

use std::sync::{Mutex, PoisonError};

use bregman_core::SiteLoss;
use bregman_core::kernel::elementary::{Math, vectorised};
use bregman_core::kernel::float::Float;
use bregman_core::kernel::shards;
use bregman_core::kernel::simd::{Aligned, add_scaled};
use bregman_core::shared::sites::Predictors;

use super::lanes::{LANES, Lanes, lanes, to_lanes, to_rows};
use super::lists::{Block, Line, PANEL};
use super::losses::Site;
use super::products::{backward, forward, rebase, recover_commonest};
use super::tile::{Table, Tile};
use crate::potts::shape::Shape;

pub struct TilePass<'a> {
    pub shape: &'a Shape,
    pub loss: &'a SiteLoss,
    pub predictors: Predictors,
    pub commonest: &'a [usize],
    pub tile: &'a Tile,
}

/// The gradient in the blocks of one site with each later one.
pub struct Strip<'a> {
    pub entries: &'a mut [f64],
    /// For each site, whether its block has had the first of its two terms.
    pub written: Vec<bool>,
}

/// Weighted sums over the rows.
pub struct Totals {
    pub loss: f64,
    /// The slope in each logit of the tile, and its absolute value.
    pub slopes: Vec<f64>,
    pub sizes: Vec<f64>,
}

impl Totals {
    /// Writes the slope in each field, and an estimate of the curvature.
    pub fn write(&self, slopes: &mut [f64], curvatures: &mut [f64]) {
        slopes.copy_from_slice(&self.slopes[..slopes.len()]);
        for ((curvature, slope), size) in curvatures.iter_mut().zip(slopes).zip(&self.sizes) {
            // The larger of the sums of the positive and of the negative slopes. Under the
            // model that is the curvature, and far from it no Newton step exceeds 1.
            *curvature = 0.5 * (size + slope.abs());
        }
    }
}

impl TilePass<'_> {
    /// How many of the first sites the tile's logits can depend on.
    #[inline(always)]
    fn sources(&self) -> usize {
        match self.predictors {
            Predictors::Others => self.shape.sites(),
            Predictors::Earlier => self.tile.sites.end,
        }
    }

    /// The features of those sites.
    #[inline(always)]
    fn features(&self) -> usize {
        self.shape.field(self.sources() - 1).end
    }

    /// Whether the logits of `site` depend on `other`.
    #[inline(always)]
    fn predicts(&self, other: usize, site: usize) -> bool {
        other < site || (other > site && self.predictors == Predictors::Others)
    }

    /// Adds the tile's terms of the couplings' gradient to `strips`.
    pub fn run<T: Float>(
        &self,
        point: &[f64],
        blocks: &[Block],
        shards: usize,
        strips: &[Mutex<Strip<'_>>],
    ) -> Totals {
        let table = vectorised(
            #[inline(always)]
            |_| self.table::<T>(point),
        );
        let (totals, mut sums) = self.sum(&table, blocks, shards);
        vectorised(
            #[inline(always)]
            |_| self.scatter(&mut sums, strips),
        );
        totals
    }

    /// Writes the gradient in `coefficients`, which have a row of the tile's width for each feature.
    ///
    /// Those of a site on itself are ignored, and their slopes mean nothing.
    pub fn regress<T: Float>(
        &self,
        coefficients: &[f64],
        fields: &[f64],
        blocks: &[Block],
        gradient: &mut [f64],
    ) -> Totals {
        let (width, panels) = (fields.len(), 0..self.tile.panels());
        let mut table = Table::<T>::zeros(self.tile, self.features() + 1);
        for panel in panels.clone() {
            for (line, row) in table
                .panel_mut(panel)
                .iter_mut()
                .zip(coefficients.chunks(width))
            {
                (line.iter_mut().zip(&row[panel * PANEL..]))
                    .for_each(|(to, &x)| *to = T::narrow(x));
            }
        }
        for site in self.tile.sites.clone() {
            for column in self.tile.columns(self.shape, site) {
                let own = &mut table.panel_mut(column / PANEL)[self.shape.field(site)];
                own.iter_mut()
                    .for_each(|line| line[column % PANEL] = T::default());
            }
        }
        self.rebase(&mut table, fields);
        let (totals, sums) = self.sum(&table, blocks, 1);
        for panel in panels {
            for (line, row) in sums.panel(panel).iter().zip(gradient.chunks_mut(width)) {
                (row[panel * PANEL..].iter_mut().zip(line)).for_each(|(to, &x)| *to = x.into());
            }
        }
        totals
    }

    /// The totals, and for each feature the sum of the slopes of the rows that have it.
    fn sum<T: Float>(
        &self,
        table: &Table<T>,
        blocks: &[Block],
        shards: usize,
    ) -> (Totals, Table<T>) {
        let start = || {
            let [slopes, sizes] = [(); 2].map(|()| vec![0.0; self.tile.panels() * PANEL]);
            let totals = Totals {
                loss: 0.0,
                slopes,
                sizes,
            };
            (totals, Table::zeros(self.tile, self.features()))
        };
        let (totals, mut sums) = shards::fold(
            blocks.len(),
            blocks.len().div_ceil(shards),
            start,
            |(totals, sums), range| {
                let mut lines = Table::zeros(self.tile, blocks[range.start].shares.len() * LANES);
                for block in &blocks[range] {
                    self.add_block(block, table, &mut lines, totals, sums);
                }
            },
            |(totals, sums), (other, other_sums)| {
                totals.loss += other.loss;
                add_scaled(&mut totals.slopes, 1.0, &other.slopes);
                add_scaled(&mut totals.sizes, 1.0, &other.sizes);
                sums.add(&other_sums);
            },
        );
        let commonest = &self.commonest[..self.sources()];
        for (panel, slopes) in totals.slopes.as_chunks::<PANEL>().0.iter().enumerate() {
            recover_commonest(self.shape, commonest, slopes, sums.panel_mut(panel));
        }
        (totals, sums)
    }

    /// The tile's couplings and fields, as [`rebase`] leaves them.
    #[inline(always)]
    fn table<T: Float>(&self, point: &[f64]) -> Table<T> {
        let Self { shape, tile, .. } = *self;
        let mut table = Table::<T>::zeros(tile, self.features() + 1);
        let mut stage = self.stage();
        for other in 0..self.sources() {
            for site in tile
                .sites
                .clone()
                .filter(|&site| self.predicts(other, site))
            {
                let block = &point[shape.block(site.min(other), site.max(other))];
                table.load((shape, tile), [site, other], block, &mut stage);
            }
        }
        self.rebase(&mut table, &point[tile.features.clone()]);
        table
    }

    fn rebase<T: Float>(&self, table: &mut Table<T>, fields: &[f64]) {
        let commonest = &self.commonest[..self.sources()];
        for (panel, fields) in fields.chunks(PANEL).enumerate() {
            rebase(self.shape, commonest, fields, table.panel_mut(panel));
        }
    }

    /// Takes a block forward to its logits, through the loss, and back. `lines` is scratch.
    fn add_block<T: Float>(
        &self,
        block: &Block,
        table: &Table<T>,
        lines: &mut Table<T>,
        totals: &mut Totals,
        sums: &mut Table<T>,
    ) {
        for panel in 0..self.tile.panels() {
            forward(block, table.panel(panel), lines.panel_mut(panel));
        }
        totals.loss += vectorised(
            #[inline(always)]
            |math| self.apply_loss(math, block, lines),
        );
        let outputs = totals
            .slopes
            .chunks_mut(PANEL)
            .zip(totals.sizes.chunks_mut(PANEL));
        for (panel, (slopes, sizes)) in outputs.enumerate() {
            let lines = &mut lines.panel_mut(panel)[..block.rows];
            add_totals(lines, slopes, sizes);
            backward(block, lines, sums.panel_mut(panel));
        }
    }

    /// Replaces each row's logits by its weighted slopes, and returns the weighted loss.
    #[inline(always)]
    fn apply_loss<T: Float>(&self, math: Math, block: &Block, lines: &mut Table<T>) -> f64 {
        const CELLS: usize = LANES * PANEL;
        let Self { shape, tile, .. } = *self;
        let mut buffer = Aligned::<T>::zeros((1 + tile.panels()) * CELLS);
        let (scratch, cells) = buffer.split_at_mut(CELLS);
        let mut losses = [0.0; LANES];
        let groups = block.shares.iter().zip(block.states.chunks(shape.sites()));
        for (group, (shares, states)) in groups.enumerate() {
            let rows = group * LANES..(group + 1) * LANES;
            for (panel, cells) in cells.chunks_exact_mut(CELLS).enumerate() {
                to_lanes(
                    lines.panel(panel)[rows.clone()].as_flattened(),
                    scratch,
                    cells,
                );
            }
            let weights: Lanes<T> = lanes!(|k| T::narrow(shares[k]));
            for site in tile.sites.clone() {
                let values = Site {
                    math,
                    logits: &mut cells.as_chunks_mut().0[tile.columns(shape, site)],
                    observed: lanes!(|k| T::from(states[site][k])),
                    weights,
                }
                .evaluate(self.loss);
                losses = lanes!(|k| losses[k] + shares[k] * values[k]);
            }
            for (panel, cells) in cells.chunks_exact_mut(CELLS).enumerate() {
                to_rows(
                    cells,
                    scratch,
                    lines.panel_mut(panel)[rows.clone()].as_flattened_mut(),
                );
            }
        }
        losses.iter().sum()
    }

    #[inline(always)]
    fn scatter<T: Float>(&self, sums: &mut Table<T>, strips: &[Mutex<Strip<'_>>]) {
        let Self { shape, tile, .. } = *self;
        let mut stage = self.stage();
        for (i, strip) in strips[..tile.sites.end].iter().enumerate() {
            let mut strip = strip.lock().unwrap_or_else(PoisonError::into_inner);
            for site in tile.sites.start.max(i)..tile.sites.end {
                let others = if site == i {
                    i + 1..shape.sites()
                } else {
                    i..i + 1
                };
                for other in others.filter(|&other| self.predicts(other, site)) {
                    let later = site.max(other);
                    let written = std::mem::replace(&mut strip.written[later], true);
                    let block = &mut strip.entries[shape.in_strip(i, later)];
                    sums.store((shape, tile), [site, other], (block, written), &mut stage);
                }
            }
        }
    }

    /// Room for the largest block.
    fn stage<T: Float>(&self) -> Aligned<T> {
        Aligned::zeros(
            self.shape
                .levels()
                .iter()
                .max()
                .map_or(0, |most| most * most),
        )
    }
}

/// Adds up the lines, and their absolute values.
fn add_totals<T: Float>(lines: &[Line<T>], sums: &mut [f64], sizes: &mut [f64]) {
    vectorised(
        #[inline(always)]
        |_| {
            let [mut sum, mut size] = [[T::default(); PANEL]; 2];
            for line in lines {
                for column in 0..PANEL {
                    sum[column] = sum[column] + line[column];
                    size[column] = size[column] + line[column].abs();
                }
            }
            for column in 0..PANEL {
                sums[column] += sum[column].into();
                sizes[column] += size[column].into();
            }
        },
    );
}
