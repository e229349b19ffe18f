//! One pass over the rows for the sites of one tile.

use std::sync::{Mutex, PoisonError};

use bregman_core::SiteLoss;
use bregman_core::kernel::elementary::{Math, vectorised};
use bregman_core::kernel::float::Float;
use bregman_core::kernel::shards;
use bregman_core::kernel::simd::{Aligned, add_scaled};
use bregman_core::shared::sites::Predictors;

use super::lanes::{LANES, Lanes, lanes, to_lanes, to_rows};
use super::lists::{Block, Line, PANEL, gather};
use super::losses::Site;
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
                    self.add_block(block, &table, &mut lines, totals, sums);
                }
            },
            |(totals, sums), (other, other_sums)| {
                totals.loss += other.loss;
                add_scaled(&mut totals.slopes, 1.0, &other.slopes);
                add_scaled(&mut totals.sizes, 1.0, &other.sizes);
                sums.add(&other_sums);
            },
        );
        vectorised(
            #[inline(always)]
            |_| {
                self.recover_commonest(&totals, &mut sums);
                self.scatter(&mut sums, strips);
            },
        );
        totals
    }

    /// What each feature adds to the logits in place of its site's commonest state, and in a last
    /// line the logits of the row of commonest states.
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
        for (panel, fields) in point[tile.features.clone()].chunks(PANEL).enumerate() {
            let (lines, mut base) = (table.panel_mut(panel), [0.0; PANEL]);
            base[..fields.len()].copy_from_slice(fields);
            for (site, &commonest) in self.commonest[..self.sources()].iter().enumerate() {
                let usual = lines[commonest];
                for (base, &term) in base.iter_mut().zip(&usual) {
                    *base += term.into();
                }
                for line in &mut lines[shape.field(site)] {
                    subtract(line, &usual);
                }
            }
            lines[self.features()] = base.map(T::narrow);
        }
        table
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

    /// Every row has one state of each site, so a site's lines add up to the total slopes.
    #[inline(always)]
    fn recover_commonest<T: Float>(&self, totals: &Totals, sums: &mut Table<T>) {
        for (panel, slopes) in totals.slopes.as_chunks::<PANEL>().0.iter().enumerate() {
            let (lines, all) = (sums.panel_mut(panel), slopes.map(T::narrow));
            for (site, &commonest) in self.commonest[..self.sources()].iter().enumerate() {
                let mut rest = all;
                for line in &lines[self.shape.field(site)] {
                    subtract(&mut rest, line);
                }
                lines[commonest] = rest;
            }
        }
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

#[inline(always)]
fn subtract<T: Float>(line: &mut Line<T>, terms: &Line<T>) {
    for (cell, &term) in line.iter_mut().zip(terms) {
        *cell = *cell - term;
    }
}

/// Writes the logits of each row, and zeros for the rows that pad the last group.
///
/// Features that have no line in the table add nothing.
fn forward<T: Float>(block: &Block, table: &[Line<T>], logits: &mut [Line<T>]) {
    let (logits, padding) = logits.split_at_mut(block.rows);
    padding.fill([T::default(); PANEL]);
    let features = table.len() - 1;
    let whole = features == block.rows_of_feature.len();
    vectorised(
        #[inline(always)]
        |math| {
            for (row, parent) in block.parents.iter().enumerate() {
                let inherited = parent.map_or(&table[features], |parent| &logits[parent]);
                let list = match whole {
                    true => block.features_of_row.get(row),
                    false => block.features_of_row.below(row, features),
                };
                logits[row] = gather(math, *inherited, table, list);
            }
        },
    );
}

/// Adds to each feature's line the slopes of the rows that have it. This overwrites the slopes.
fn backward<T: Float>(block: &Block, slopes: &mut [Line<T>], sums: &mut [Line<T>]) {
    vectorised(
        #[inline(always)]
        |math| {
            // What a row lists holds for all its descendants.
            for (row, parent) in block.parents.iter().enumerate().rev() {
                if let &Some(parent) = parent {
                    let line = slopes[row];
                    for (sum, term) in slopes[parent].iter_mut().zip(line) {
                        *sum = *sum + term;
                    }
                }
            }
            for (feature, sum) in sums.iter_mut().enumerate() {
                let rows = block.rows_of_feature.get(feature);
                if !rows.is_empty() {
                    *sum = gather(math, *sum, slopes, rows);
                }
            }
        },
    );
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
