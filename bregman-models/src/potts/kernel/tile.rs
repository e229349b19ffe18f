//! The couplings of a few target sites with every feature, copied to and from the parameters.

use std::ops::Range;

use bregman_core::kernel::float::Float;
use bregman_core::kernel::simd::Aligned;

use super::lists::{Line, PANEL};
use crate::potts::shape::{Shape, unrolled};

/// Adjacent sites that fit in one panel, or a single site that needs several.
pub struct Tile {
    pub sites: Range<usize>,
    pub features: Range<usize>,
}

impl Tile {
    pub fn cover(shape: &Shape) -> Vec<Self> {
        let mut tiles: Vec<Self> = Vec::new();
        for site in 0..shape.sites() {
            let features = shape.field(site);
            match tiles.last_mut() {
                Some(tile) if features.end - tile.features.start <= PANEL => {
                    (tile.sites.end, tile.features.end) = (site + 1, features.end);
                }
                _ => tiles.push(Self {
                    sites: site..site + 1,
                    features,
                }),
            }
        }
        tiles
    }

    pub fn panels(&self) -> usize {
        self.features.len().div_ceil(PANEL)
    }

    /// Where a target site's states lie in the tile.
    #[inline(always)]
    pub fn columns(&self, shape: &Shape, site: usize) -> Range<usize> {
        let Range { start, end } = shape.field(site);
        start - self.features.start..end - self.features.start
    }
}

/// For each panel of a tile, a number of lines.
pub struct Table<T> {
    lines: usize,
    cells: Aligned<T>,
}

impl<T: Float> Table<T> {
    pub fn zeros(tile: &Tile, lines: usize) -> Self {
        let cells = Aligned::zeros(tile.panels() * lines * PANEL);
        Self { lines, cells }
    }

    #[inline(always)]
    pub fn panel(&self, panel: usize) -> &[Line<T>] {
        &self.cells.as_chunks().0[panel * self.lines..][..self.lines]
    }

    #[inline(always)]
    pub fn panel_mut(&mut self, panel: usize) -> &mut [Line<T>] {
        &mut self.cells.as_chunks_mut().0[panel * self.lines..][..self.lines]
    }

    pub fn add(&mut self, other: &Self) {
        for (sum, &term) in self.cells.iter_mut().zip(&*other.cells) {
            *sum = *sum + term;
        }
    }

    /// Copies in the couplings of a target site with the site `other`.
    ///
    /// The block goes through `stage`, since reading it column by column would defeat the prefetcher.
    #[inline(always)]
    pub fn load(
        &mut self,
        (shape, tile): (&Shape, &Tile),
        [site, other]: [usize; 2],
        block: &[f64],
        stage: &mut [T],
    ) {
        for (cell, &entry) in stage.iter_mut().zip(block) {
            *cell = T::narrow(entry);
        }
        self.pair_cells(
            (shape, tile),
            [site, other],
            stage,
            #[inline(always)]
            |cell, entry| *cell = *entry,
        );
    }

    /// Writes the entries of a target site and the site `other` to their `block`, or adds them if
    /// it is already `written`.
    #[inline(always)]
    pub fn store(
        &mut self,
        place: (&Shape, &Tile),
        pair: [usize; 2],
        (block, written): (&mut [f64], bool),
        stage: &mut [T],
    ) {
        self.pair_cells(
            place,
            pair,
            stage,
            #[inline(always)]
            |cell, entry| *entry = *cell,
        );
        let entries = block.iter_mut().zip(&*stage);
        if written {
            for (entry, &cell) in entries {
                *entry += cell.into();
            }
        } else {
            for (entry, &cell) in entries {
                *entry = cell.into();
            }
        }
    }

    /// Visits each cell of a target site and the site `other`, with its entry in their `block`.
    #[inline(always)]
    fn pair_cells(
        &mut self,
        (shape, tile): (&Shape, &Tile),
        [site, other]: [usize; 2],
        block: &mut [T],
        visit: impl Fn(&mut T, &mut T),
    ) {
        let Range { start: column, end } = tile.columns(shape, site);
        let states = end - column;
        for panel in 0..tile.panels() {
            let (lines, first) = (
                &mut self.panel_mut(panel)[shape.field(other)],
                panel * PANEL,
            );
            unrolled(
                lines.len(),
                (states - first).min(PANEL),
                #[inline(always)]
                |height, width| {
                    for (b, line) in lines[..height].iter_mut().enumerate() {
                        let cells = &mut line[column..][..width];
                        if other < site {
                            for (cell, entry) in cells
                                .iter_mut()
                                .zip(&mut block[b * states + first..][..width])
                            {
                                visit(cell, entry);
                            }
                        } else {
                            let block = &mut block[first * height..][..width * height];
                            for (a, cell) in cells.iter_mut().enumerate() {
                                visit(cell, &mut block[a * height + b]);
                            }
                        }
                    }
                },
            );
        }
    }
}
