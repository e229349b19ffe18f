//! The log-density of a block of rows, and sums of its features xᵢ and xᵢxⱼ.
//!
//! Since xᵢ² = xᵢ, the fields sit on the diagonal of an upper triangular matrix U, and
//! ln p = xᵀUx. Only the tiles on and above the diagonal are touched.

use bregman_core::Samples;
use bregman_core::kernel::bits::{BitBlock, TILE, tile_width, tiles};
use bregman_core::kernel::elementary::vectorised;
use bregman_core::kernel::float::{Float, vectors_mut};
use bregman_core::kernel::pairs;
use bregman_core::kernel::shards::{self, BLOCK_ROWS};
use bregman_core::kernel::simd::{Aligned, arch};
use pulp::{Simd, WithSimd};

/// The tiles of U, each cut off below the diagonal.
#[derive(Debug, Clone)]
pub(super) struct QuadraticForm<T: Float> {
    sites: usize,
    tiles: Vec<Aligned<T>>,
}

/// The number of rows of U that reach a tile.
fn tile_height(sites: usize, tile: usize) -> usize {
    sites.min((tile + 1) * TILE)
}

impl<T: Float> QuadraticForm<T> {
    pub fn new(sites: usize, parameters: &[f64]) -> Self {
        let build = |tile: usize| {
            let width = tile_width::<T>(sites, tile);
            let mut cells = Aligned::zeros(tile_height(sites, tile) * width);
            for (cell, parameter, len) in runs::<T>(sites, tile) {
                let run = cells[cell..][..len]
                    .iter_mut()
                    .zip(&parameters[parameter..]);
                run.for_each(|(cell, &parameter)| *cell = T::narrow(parameter));
            }
            cells
        };
        Self {
            sites,
            tiles: (0..tiles(sites)).map(build).collect(),
        }
    }

    /// As [`bregman_core::Model::backpropagate`].
    pub fn backpropagate(
        &self,
        bits: &BitBlock,
        scratch: &mut [f64],
        loss: &mut dyn FnMut(&mut [f64]),
        gradient: &mut [f64],
    ) {
        self.evaluate(bits, scratch);
        loss(scratch);
        add_products::<T>(self.sites, bits, scratch, gradient);
    }

    pub fn evaluate(&self, bits: &BitBlock, out: &mut [f64]) {
        out.fill(0.0);
        let mut scratch = Aligned::<T>::zeros(bits.rows() * tile_width::<T>(self.sites, 0));
        for (tile, table) in self.tiles.iter().enumerate() {
            let width = tile_width::<T>(self.sites, tile);
            let products = &mut scratch[..bits.rows() * width];
            bits.add_upper_product(table, width, tile * TILE, products);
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
fn runs<T>(sites: usize, tile: usize) -> impl Iterator<Item = (usize, usize, usize)> {
    let (first, end, width) = (
        tile * TILE,
        tile_height(sites, tile),
        tile_width::<T>(sites, tile),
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
pub(super) fn add_products<T: Float>(
    sites: usize,
    bits: &BitBlock,
    weights: &[f64],
    sums: &mut [f64],
) {
    let mut scratch = Aligned::<T>::zeros(bits.rows() * tile_width::<T>(sites, 0));
    for tile in 0..tiles(sites) {
        let width = tile_width::<T>(sites, tile);
        let weighted = &mut scratch[..bits.rows() * width];
        arch().dispatch(SpreadToOnes {
            masks: bits.tile(tile),
            weights,
            width,
            out: weighted,
        });
        let mut products = Aligned::zeros(tile_height(sites, tile) * width);
        bits.add_upper_transposed_product(weighted, width, tile * TILE, &mut products);
        let products = &products[..];
        vectorised(
            #[inline(always)]
            |_| {
                for (cell, parameter, len) in runs::<T>(sites, tile) {
                    for (sum, product) in sums[parameter..][..len].iter_mut().zip(&products[cell..])
                    {
                        *sum += (*product).into();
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
            add_products::<f64>(sites, &bits, &weights[range], sums);
            0.0
        },
    );
    sums
}

/// Adds to `out` each row's sum of `products` at its ones, and leaves the products zero.
struct DrainAtOnes<'a, T> {
    masks: &'a [u64],
    products: &'a mut [T],
    width: usize,
    out: &'a mut [f64],
}

impl<T: Float> WithSimd for DrainAtOnes<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let zero = T::splat(simd, 0.0);
        let rows =
            vectors_mut::<T, S>(self.products).chunks_exact_mut(self.width / T::lanes::<S>());
        for ((row, &mask), out) in rows.zip(self.masks).zip(self.out) {
            let mut sum = zero;
            for (k, product) in row.iter_mut().enumerate() {
                sum = T::plus(simd, sum, T::select(simd, mask, k, *product, zero));
                *product = zero;
            }
            *out += T::total(simd, sum);
        }
    }
}

/// Writes each row's weight at its ones, and zero elsewhere.
struct SpreadToOnes<'a, T> {
    masks: &'a [u64],
    weights: &'a [f64],
    width: usize,
    out: &'a mut [T],
}

impl<T: Float> WithSimd for SpreadToOnes<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let zero = T::splat(simd, 0.0);
        let rows = vectors_mut::<T, S>(self.out).chunks_exact_mut(self.width / T::lanes::<S>());
        for ((row, &mask), &weight) in rows.zip(self.masks).zip(self.weights) {
            for (k, cell) in row.iter_mut().enumerate() {
                *cell = T::select(simd, mask, k, T::splat(simd, weight), zero);
            }
        }
    }
}
