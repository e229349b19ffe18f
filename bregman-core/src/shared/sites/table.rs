use std::array::from_fn;

use rayon::prelude::*;

use crate::kernel::bits::{TILE, tile_width, tiles};
use crate::kernel::pairs;
use crate::kernel::simd::Aligned;

/// The coefficients of n regressions, stored in tiles of 64 sites.
///
/// Entry (i, j) is the slope of site j on column i, and row n holds the intercepts.
#[derive(Debug, Clone)]
pub struct SiteTable {
    sites: usize,
    pub(super) tiles: Vec<Aligned>,
}

impl SiteTable {
    /// The bytes of a table.
    pub fn memory(sites: usize) -> f64 {
        8.0 * (sites as f64 + 2.0) * (sites as f64 + 8.0)
    }

    /// A table of zeros.
    pub fn zeros(sites: usize) -> Self {
        let tile = |tile| Aligned::zeros((sites + 1) * tile_width::<f64>(sites, tile));
        Self {
            sites,
            tiles: (0..tiles(sites)).map(tile).collect(),
        }
    }

    /// The entry in `row` for `site`.
    #[inline]
    pub fn get(&self, row: usize, site: usize) -> f64 {
        self.tiles[site / TILE][row * tile_width::<f64>(self.sites, site / TILE) + site % TILE]
    }

    /// Sets the intercepts, and gives both sites of each pair i < j, in row order, its slope.
    pub fn fill_symmetric(&mut self, intercepts: &[f64], pairs: &[f64]) {
        let sites = self.sites;
        let pairs_of = |i: usize| &pairs[pairs::index(sites, i, i + 1)..][..sites - i - 1];
        self.tiles
            .par_iter_mut()
            .enumerate()
            .for_each(|(tile, cells)| {
                let (first, end, width) = (
                    tile * TILE,
                    sites.min((tile + 1) * TILE),
                    tile_width::<f64>(sites, tile),
                );
                for (i, row) in cells.chunks_mut(width).enumerate().take(end) {
                    let from = first.max(i + 1);
                    row[from - first..end - first]
                        .copy_from_slice(&pairs_of(i)[from - i - 1..end - i - 1]);
                }
                // Eight sites share a cache line, so they are mirrored together.
                for group in (first..end).step_by(8) {
                    let columns: [&[f64]; 8] = from_fn(|k| {
                        if group + k < end {
                            pairs_of(group + k)
                        } else {
                            &[]
                        }
                    });
                    for (below, row) in cells
                        .chunks_mut(width)
                        .take(sites)
                        .skip(group + 1)
                        .enumerate()
                    {
                        for (k, (cell, column)) in
                            row[group - first..].iter_mut().zip(columns).enumerate()
                        {
                            if let Some(&slope) = column.get(below.wrapping_sub(k)) {
                                *cell = slope;
                            }
                        }
                    }
                }
                cells[sites * width..][..end - first].copy_from_slice(&intercepts[first..end]);
            });
    }

    /// Writes the intercepts, and for each pair i < j, in row order, the sum of its two entries.
    pub fn fold_symmetric(&self, intercepts: &mut [f64], pairs: &mut [f64]) {
        let sites = self.sites;
        intercepts
            .iter_mut()
            .enumerate()
            .for_each(|(site, out)| *out = self.get(sites, site));
        let mut rows: Vec<_> = pairs::rows_mut(sites, pairs).collect();
        rows.par_chunks_mut(8)
            .enumerate()
            .with_min_len(8)
            .for_each(|(index, rows)| {
                let group = 8 * index;
                for (i, row) in (group..).zip(rows.iter_mut()) {
                    for (tile, cells) in self.tiles.iter().enumerate().skip(i / TILE) {
                        let (from, end) = ((tile * TILE).max(i + 1), sites.min((tile + 1) * TILE));
                        let cells =
                            &cells[i * tile_width::<f64>(sites, tile) + from - tile * TILE..];
                        row[from - i - 1..end - i - 1].copy_from_slice(&cells[..end - from]);
                    }
                }
                let mirrored =
                    self.tiles[group / TILE].chunks(tile_width::<f64>(sites, group / TILE));
                for (below, cells) in mirrored.take(sites).skip(group + 1).enumerate() {
                    for (k, (row, cell)) in rows.iter_mut().zip(&cells[group % TILE..]).enumerate()
                    {
                        if let Some(sum) = row.get_mut(below.wrapping_sub(k)) {
                            *sum += cell;
                        }
                    }
                }
            });
    }

    /// Sets each entry to `entry(row, site)`, in parallel.
    pub fn fill(&mut self, entry: impl Fn(usize, usize) -> f64 + Sync) {
        let sites = self.sites;
        self.tiles
            .par_iter_mut()
            .enumerate()
            .for_each(|(tile, cells)| {
                for (row, cells) in cells.chunks_mut(tile_width::<f64>(sites, tile)).enumerate() {
                    for (cell, site) in cells.iter_mut().zip(tile * TILE..sites) {
                        *cell = entry(row, site);
                    }
                }
            });
    }
}
