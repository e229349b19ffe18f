//! An approximate inverse Hessian for many correlated sites under a strong penalty.
//!
//! With centred features of covariance C, and curvatures A in the fields, the Hessian in the
//! symmetric matrix of couplings is close to V ↦ CVA + AVC + δV. The penalty's δ outweighs all of C
//! but its leading directions U. So a step is the slope over δ, less a part UKᵀ + KUᵀ that shortens
//! it along those.

use std::ops::Range;
use std::sync::Arc;

use bregman_core::kernel::elementary::vectorised;
use bregman_core::kernel::linalg::{add_product, add_single_product, multiply, view, view_mut};
use bregman_core::kernel::shards;
use bregman_core::{Preconditioner, Ridge};
use rayon::prelude::*;

use super::inspection::varying;
use super::kernel::{Leading, RANK};
use super::preconditioner::remove_mean;
use super::shape::{Shape, unrolled};

/// The least features, and the least δ, at which this beats the diagonal.
const LEAST_FEATURES: usize = 1024;
const LEAST_RIDGE: f64 = 0.01;

/// The other directions add a little to δ.
const BULK: f64 = 1.3;
/// Few states are uncertain in every clade, so most are softer than CVA says.
const STIFFNESS: f64 = 0.6;

/// About the features down and across a tile of V, which stays in the second-level cache.
const TILE: [usize; 2] = [128, 256];
const SHARDS: usize = 8;

pub(super) struct Deflated {
    shape: Shape,
    leading: Arc<Leading>,
    /// Of each feature, and 0 at a site that never varies.
    means: Vec<f32>,
    curvatures: Vec<f64>,
    ridge: Ridge,
    bands: Vec<Range<usize>>,
}

/// The couplings of a band of sites with some later ones, as a dense matrix.
struct Tile {
    sites: [Range<usize>; 2],
    features: [Range<usize>; 2],
    cells: Vec<f32>,
}

/// Cuts sites into runs with at least this many features, but for the last.
fn runs(shape: &Shape, sites: Range<usize>, features: usize) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for site in sites {
        match runs.last_mut() {
            Some(run) if shape.span(run).len() < features => run.end = site + 1,
            _ => runs.push(site..site + 1),
        }
    }
    runs
}

impl Deflated {
    pub fn suits(shape: &Shape, ridge: Ridge) -> bool {
        shape.features() >= LEAST_FEATURES && 2.0 * ridge.weights >= LEAST_RIDGE
    }

    /// The peak bytes of building and using it.
    pub fn memory(features: f64, threads: usize) -> f64 {
        let matrices = 4.0 * RANK as f64 * (14.0 + shards::live_states(SHARDS, threads));
        let using = features * (matrices + features / 32.0) + 1e6 * threads as f64;
        f64::from(features >= LEAST_FEATURES as f64) * using.max(Leading::memory(features, threads))
    }

    pub fn new(
        shape: &Shape,
        leading: Arc<Leading>,
        [means, curvatures]: [&[f64]; 2],
        ridge: Ridge,
    ) -> Self {
        let mut narrow = Vec::from_iter(means.iter().map(|&mean| mean as f32));
        for (site, _) in varying(shape, means)
            .iter()
            .enumerate()
            .filter(|(_, varies)| !**varies)
        {
            narrow[shape.field(site)].fill(0.0);
        }
        Self {
            shape: shape.clone(),
            leading,
            means: narrow,
            curvatures: curvatures.to_vec(),
            ridge,
            bands: runs(shape, 0..shape.sites(), TILE[0]),
        }
    }

    /// The tiles of a band, from its own sites on.
    fn tiles(&self, band: &Range<usize>) -> impl Iterator<Item = Tile> {
        let later = runs(&self.shape, band.start..self.shape.sites(), TILE[1]);
        later.into_iter().map(move |others| {
            let features = [band, &others].map(|sites| self.shape.span(sites));
            Tile {
                cells: vec![0.0; features[0].len() * features[1].len()],
                sites: [band.clone(), others],
                features,
            }
        })
    }

    /// Visits each row of each block of a tile, with its place in the band's strips.
    #[inline(always)]
    fn for_rows(&self, tile: &mut Tile, mut visit: impl FnMut(&mut [f32], usize, usize)) {
        let (shape, [rows, columns]) = (&self.shape, &tile.features);
        for (strip, i) in tile.sites[0].clone().enumerate() {
            for j in tile.sites[1].start.max(i + 1)..tile.sites[1].end {
                let (top, left) = (
                    shape.field(i).start - rows.start,
                    shape.field(j).start - columns.start,
                );
                let (cells, start) = (
                    &mut tile.cells[top * columns.len() + left..],
                    shape.in_strip(i, j).start,
                );
                unrolled(
                    shape.levels()[i],
                    shape.levels()[j],
                    #[inline(always)]
                    |height, width| {
                        for a in 0..height {
                            visit(
                                &mut cells[a * columns.len()..][..width],
                                strip,
                                start + a * width,
                            );
                        }
                    },
                );
            }
        }
    }

    /// Splits each row of a tile where the later sites begin, and gives the row's feature too.
    #[inline(always)]
    fn split_rows(&self, tile: &mut Tile, mut visit: impl FnMut(usize, &mut [f32], &mut [f32])) {
        let columns = &tile.features[1];
        let mut rows = tile.cells.chunks_mut(columns.len());
        for own in tile.sites[0].clone().map(|site| self.shape.field(site)) {
            let skipped = own.end.clamp(columns.start, columns.end) - columns.start;
            for (feature, row) in own.zip(&mut rows) {
                let (earlier, later) = row.split_at_mut(skipped);
                visit(feature, earlier, later);
            }
        }
    }

    /// Fills a tile with the slopes in the couplings of centred features.
    fn load(&self, tile: &mut Tile, strips: &[&mut [f64]], slopes: &[f32]) {
        let end = tile.features[1].end;
        vectorised(
            #[inline(always)]
            |_| {
                self.for_rows(
                    tile,
                    #[inline(always)]
                    |cells, strip, start| {
                        let entries = &strips[strip][start..][..cells.len()];
                        for (cell, &entry) in cells.iter_mut().zip(entries) {
                            *cell = entry as f32;
                        }
                    },
                );
                self.split_rows(
                    tile,
                    #[inline(always)]
                    |own, _, cells| {
                        let (first, own_mean, own_slope) =
                            (end - cells.len(), self.means[own], slopes[own]);
                        for ((cell, mean), slope) in cells
                            .iter_mut()
                            .zip(&self.means[first..])
                            .zip(&slopes[first..])
                        {
                            *cell -= own_mean * slope + own_slope * mean;
                        }
                    },
                );
            },
        );
    }

    /// Writes a tile over δ to the strips, and clears its cells that are no couplings.
    fn store(&self, tile: &mut Tile, strips: &mut [&mut [f64]]) {
        let scale = self.bulk().recip();
        vectorised(
            #[inline(always)]
            |_| {
                self.split_rows(tile, |_, earlier, _| earlier.fill(0.0));
                self.for_rows(
                    tile,
                    #[inline(always)]
                    |cells, strip, start| {
                        let entries = &mut strips[strip][start..][..cells.len()];
                        for (entry, &cell) in entries.iter_mut().zip(&*cells) {
                            *entry = scale * f64::from(cell);
                        }
                    },
                );
            },
        );
    }

    /// The curvature outside the leading directions.
    fn bulk(&self) -> f64 {
        2.0 * self.ridge.weights * BULK
    }

    /// K, from the product VU.
    fn shortening(&self, product: &[f32]) -> Vec<f64> {
        let Leading { variances, basis } = &*self.leading;
        let rank = variances.len();
        let (u, factor) = (view(basis, rank), STIFFNESS / self.bulk());
        // Takes the part along U out of a matrix, and returns its coordinates.
        let split = |matrix: &mut [f64]| {
            let mut within = vec![0.0; rank * rank];
            multiply(
                view_mut(&mut within, rank),
                u.transpose(),
                view(matrix, rank),
            );
            add_product(view_mut(matrix, rank), -1.0, u, view(&within, rank));
            within
        };
        let mut across = Vec::from_iter(product.iter().map(|&entry| f64::from(entry)));
        let (mut within, mut means) = (split(&mut across), vec![0.0; rank]);
        for ((row, entries), curvature) in across
            .chunks_mut(rank)
            .zip(basis.chunks(rank))
            .zip(&self.curvatures)
        {
            for k in 0..rank {
                row[k] -= row[k] / (1.0 + factor * curvature * variances[k]);
                means[k] += curvature * entries[k] * entries[k];
            }
        }
        split(&mut across);
        for (at, entry) in within.iter_mut().enumerate() {
            let (k, l) = (at / rank, at % rank);
            *entry -= *entry / (1.0 + factor * (variances[k] * means[l] + variances[l] * means[k]));
        }
        add_product(view_mut(&mut across, rank), 0.5, u, view(&within, rank));
        across
    }
}

/// Adds to `out` the product of `matrix` with the symmetric matrix that has this tile.
fn add_both_ways(tile: &Tile, matrix: &[f32], width: usize, out: &mut [f32]) {
    let ([rows, columns], matrix) = (&tile.features, view(matrix, width));
    let cells = view(&tile.cells, columns.len());
    for (to, from, cells) in [(rows, columns, cells), (columns, rows, cells.transpose())] {
        let out = view_mut(out, width).subrows_mut(to.start, to.len());
        add_single_product(out, 1.0, cells, matrix.subrows(from.start, from.len()));
    }
}

impl Preconditioner for Deflated {
    fn apply(&mut self, vector: &mut [f64]) {
        let (shape, rank) = (&self.shape, self.leading.variances.len());
        let (fields, mut strips) = shape.split_mut(vector);
        let sites = 0..shape.sites();
        let levels = Vec::from_iter(sites.map(|site| remove_mean(&mut fields[shape.field(site)])));
        let narrow = |values: &[f64]| Vec::from_iter(values.iter().map(|&value| value as f32));
        let (slopes, basis) = (narrow(fields), narrow(&self.leading.basis));

        let product = shards::fold(
            SHARDS,
            1,
            || vec![0.0; basis.len()],
            |product, shard| {
                for band in self.bands.iter().skip(shard.start).step_by(SHARDS) {
                    for mut tile in self.tiles(band) {
                        self.load(&mut tile, &strips[band.clone()], &slopes);
                        add_both_ways(&tile, &basis, rank, product);
                    }
                }
            },
            |sums, other| {
                sums.iter_mut()
                    .zip(other)
                    .for_each(|(sum, term)| *sum += term)
            },
        );
        let shortening = narrow(&self.shortening(&product));
        let [left, right] =
            [[&basis, &shortening], [&shortening, &basis]].map(|[first, second]| {
                let halves = first.chunks(rank).zip(second.chunks(rank));
                Vec::from_iter(halves.flat_map(|(a, b)| [a, b])).concat()
            });

        let mut rest = &mut strips[..];
        let parts = Vec::from_iter(
            self.bands
                .iter()
                .map_while(|band| rest.split_off_mut(..band.len())),
        );
        let shorten = |(band, strips): (&Range<usize>, &mut [&mut [f64]])| {
            let mut taken = vec![0.0; slopes.len()];
            for mut tile in self.tiles(band) {
                self.load(&mut tile, strips, &slopes);
                let [rows, columns] = &tile.features;
                add_single_product(
                    view_mut(&mut tile.cells, columns.len()),
                    -1.0,
                    view(&left, 2 * rank).subrows(rows.start, rows.len()),
                    view(&right, 2 * rank)
                        .subrows(columns.start, columns.len())
                        .transpose(),
                );
                self.store(&mut tile, strips);
                add_both_ways(&tile, &self.means, 1, &mut taken);
            }
            taken
        };
        let taken: Vec<Vec<f32>> = (self.bands.par_iter().zip(parts).with_max_len(1))
            .map(shorten)
            .collect();

        // The fields give back the mean effects of the couplings.
        let (field_ridge, bulk) = (2.0 * self.ridge.fields + 1e-14, self.bulk());
        for (feature, (field, curvature)) in fields.iter_mut().zip(&self.curvatures).enumerate() {
            let effect: f64 = taken.iter().map(|band| f64::from(band[feature])).sum();
            *field = *field / (curvature + field_ridge) - effect / bulk;
        }
        for (site, level) in levels.into_iter().enumerate() {
            let field = &mut fields[shape.field(site)];
            remove_mean(field);
            field
                .iter_mut()
                .for_each(|entry| *entry += level / bulk.max(field_ridge));
        }
    }
}
