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

    /// The parts of a target site that lie in each panel.
    #[inline(always)]
    pub fn parts(&self, shape: &Shape, site: usize) -> impl Iterator<Item = Part> + use<> {
        let (states, column) = (shape.levels()[site], self.columns(shape, site).start);
        (0..self.panels()).map(move |panel| Part {
            site,
            panel,
            column,
            states: panel * PANEL..states.min((panel + 1) * PANEL),
        })
    }

    /// Where a target site's states lie in the tile.
    #[inline(always)]
    pub fn columns(&self, shape: &Shape, site: usize) -> Range<usize> {
        let Range { start, end } = shape.field(site);
        start - self.features.start..end - self.features.start
    }
}

/// Some states of a target site, which start at `column` of a panel.
pub struct Part {
    site: usize,
    panel: usize,
    column: usize,
    states: Range<usize>,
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

    /// Copies in the couplings of a part with the site `other`.
    #[inline(always)]
    pub fn load(&mut self, shape: &Shape, part: &Part, other: usize, parameters: &[f64]) {
        let block = &parameters[shape.block(part.site.min(other), part.site.max(other))];
        let lines = &mut self.panel_mut(part.panel)[shape.field(other)];
        unrolled(
            lines.len(),
            part.states.len(),
            #[inline(always)]
            |height, width| {
                let lines = &mut lines[..height];
                if other < part.site {
                    for (line, row) in lines.iter_mut().zip(part.rows(shape, block)) {
                        for (cell, &entry) in
                            line[part.column..][..width].iter_mut().zip(&row[..width])
                        {
                            *cell = T::narrow(entry);
                        }
                    }
                } else {
                    let block = &block[part.states.start * height..][..width * height];
                    for (b, line) in lines.iter_mut().enumerate() {
                        for (a, cell) in line[part.column..][..width].iter_mut().enumerate() {
                            *cell = T::narrow(block[a * height + b]);
                        }
                    }
                }
            },
        );
    }

    /// Adds a part's entries for the site `other` to the strip of the lower of the two.
    #[inline(always)]
    pub fn add_to(&self, shape: &Shape, part: &Part, other: usize, strip: &mut [f64]) {
        let block = &mut strip[shape.in_strip(part.site.min(other), part.site.max(other))];
        let lines = &self.panel(part.panel)[shape.field(other)];
        unrolled(
            lines.len(),
            part.states.len(),
            #[inline(always)]
            |height, width| {
                let lines = &lines[..height];
                if other < part.site {
                    let rows = block.chunks_exact_mut(shape.levels()[part.site]);
                    for (line, row) in lines.iter().zip(rows) {
                        let row = &mut row[part.states.start..][..width];
                        for (entry, &cell) in row.iter_mut().zip(&line[part.column..][..width]) {
                            *entry += cell.into();
                        }
                    }
                } else {
                    let block = &mut block[part.states.start * height..][..width * height];
                    for (row, column) in block.chunks_exact_mut(height).zip(part.column..PANEL) {
                        for (entry, line) in row.iter_mut().zip(lines) {
                            *entry += line[column].into();
                        }
                    }
                }
            },
        );
    }
}

impl Part {
    /// The rows of a block whose columns are this site's states, from the part's first state on.
    #[inline(always)]
    fn rows<'a>(&self, shape: &Shape, block: &'a [f64]) -> impl Iterator<Item = &'a [f64]> {
        block[self.states.start..].chunks(shape.levels()[self.site])
    }
}
