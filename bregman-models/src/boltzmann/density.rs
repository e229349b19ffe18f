//! The log-density of a block of rows, and sums of its features xᵢ and xᵢxⱼ.
//!
//! Since xᵢ² = xᵢ, the fields sit on the diagonal of an upper triangular matrix U, and
//! ln p = xᵀUx. Only the tiles on and above the diagonal are touched.

use bregman_core::Samples;
use bregman_core::kernel::bits::{BitBlock, TILE, ones, tile_width, tiles};
use bregman_core::kernel::shards::{self, BLOCK_ROWS};
use bregman_core::kernel::simd::{Aligned, arch};
use pulp::{Simd, WithSimd};

use super::pairs;

/// The tiles of U, each cut off below the diagonal.
#[derive(Debug, Clone)]
pub(super) struct QuadraticForm {
    sites: usize,
    tiles: Vec<Aligned>,
}

/// The number of rows of U that reach a tile.
fn tile_height(sites: usize, tile: usize) -> usize {
    sites.min((tile + 1) * TILE)
}

impl QuadraticForm {
    pub fn new(sites: usize, parameters: &[f64]) -> Self {
        let build = |tile: usize| {
            let width = tile_width(sites, tile);
            let mut cells = Aligned::zeros(tile_height(sites, tile) * width);
            for (cell, parameter, len) in runs(sites, tile) {
                cells[cell..][..len].copy_from_slice(&parameters[parameter..][..len]);
            }
            cells
        };
        Self {
            sites,
            tiles: (0..tiles(sites)).map(build).collect(),
        }
    }

    pub fn evaluate(&self, bits: &BitBlock, out: &mut [f64]) {
        out.fill(0.0);
        let mut scratch = Aligned::zeros(bits.rows() * tile_width(self.sites, 0));
        for (tile, table) in self.tiles.iter().enumerate() {
            let width = tile_width(self.sites, tile);
            let products = &mut scratch[..bits.rows() * width];
            bits.add_product(table, width, products);
            arch().dispatch(DrainAtOnes {
                masks: bits.tile(tile),
                products,
                width,
                out,
            });
        }
    }
}

/// The runs that a tile of U and the parameters share: where each starts in both, and its length.
#[inline(always)]
fn runs(sites: usize, tile: usize) -> impl Iterator<Item = (usize, usize, usize)> {
    let (first, end, width) = (
        tile * TILE,
        tile_height(sites, tile),
        tile_width(sites, tile),
    );
    let fields = (first..end).map(move |i| (i * width + i - first, i, 1));
    fields.chain((0..end).map(move |i| {
        let j = first.max(i + 1);
        (
            i * width + j - first,
            sites + pairs::index(sites, i, j),
            end - j,
        )
    }))
}

/// Adds the weighted sums of the features to `sums`, in the order of the parameters.
pub(super) fn add_products(sites: usize, bits: &BitBlock, weights: &[f64], sums: &mut [f64]) {
    let mut scratch = Aligned::zeros(bits.rows() * tile_width(sites, 0));
    for tile in 0..tiles(sites) {
        let width = tile_width(sites, tile);
        let weighted = &mut scratch[..bits.rows() * width];
        arch().dispatch(SpreadToOnes {
            masks: bits.tile(tile),
            weights,
            width,
            out: weighted,
        });
        let mut products = Aligned::zeros(tile_height(sites, tile) * width);
        bits.add_transposed_product(weighted, width, &mut products);
        let products = &products[..];
        arch().dispatch(
            #[inline(always)]
            || {
                for (cell, parameter, len) in runs(sites, tile) {
                    for (sum, product) in sums[parameter..][..len].iter_mut().zip(&products[cell..])
                    {
                        *sum += product;
                    }
                }
            },
        );
    }
}

/// The sums of the features over all of `data`, with these weights in place of its own.
pub(super) fn feature_sums(data: &Samples, weights: &[f64]) -> Vec<f64> {
    let sites = data.columns();
    let mut sums = vec![0.0; sites + pairs::count(sites)];
    shards::sum(
        data.len(),
        BLOCK_ROWS.max(sites),
        &mut sums,
        |range, sums| {
            let bits = BitBlock::new(sites, data.rows().block(range.clone()).state_rows());
            add_products(sites, &bits, &weights[range], sums);
            0.0
        },
    );
    sums
}

/// Adds to `out` each row's sum of `products` at its ones, and leaves the products zero.
struct DrainAtOnes<'a> {
    masks: &'a [u64],
    products: &'a mut [f64],
    width: usize,
    out: &'a mut [f64],
}

impl WithSimd for DrainAtOnes<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let zero = simd.splat_f64s(0.0);
        let rows = S::as_mut_simd_f64s(self.products)
            .0
            .chunks_exact_mut(self.width / S::F64_LANES);
        for ((row, &mask), out) in rows.zip(self.masks).zip(self.out) {
            let mut sum = zero;
            for (k, product) in row.iter_mut().enumerate() {
                sum = simd.add_f64s(sum, simd.select_f64s(ones(simd, mask, k), *product, zero));
                *product = zero;
            }
            *out += simd.reduce_sum_f64s(sum);
        }
    }
}

/// Writes each row's weight at its ones, and zero elsewhere.
struct SpreadToOnes<'a> {
    masks: &'a [u64],
    weights: &'a [f64],
    width: usize,
    out: &'a mut [f64],
}

impl WithSimd for SpreadToOnes<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let zero = simd.splat_f64s(0.0);
        let rows = S::as_mut_simd_f64s(self.out)
            .0
            .chunks_exact_mut(self.width / S::F64_LANES);
        for ((row, &mask), &weight) in rows.zip(self.masks).zip(self.weights) {
            for (k, cell) in row.iter_mut().enumerate() {
                *cell = simd.select_f64s(ones(simd, mask, k), simd.splat_f64s(weight), zero);
            }
        }
    }
}
