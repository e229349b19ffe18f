//! Products of a 0/1 matrix with a real one, as sums over the ones.
//!
//! Columns are handled in tiles of 64, a machine word of bits. One tile of a real matrix, 64 rows
//! by 64 columns, stays in the first-level cache while every mask picks its rows from it. That is
//! at most half the arithmetic of a dense product, and far less on sparse data.

use pulp::{Simd, WithSimd};

use super::simd::arch;

/// Columns in a tile.
pub const TILE: usize = 64;

/// The number of tiles that cover `columns`.
pub fn tiles(columns: usize) -> usize {
    columns.div_ceil(TILE)
}

/// The columns in one tile of `columns`, rounded up to whole cache lines.
pub fn tile_width(columns: usize, tile: usize) -> usize {
    (columns - tile * TILE).min(TILE).next_multiple_of(8)
}

/// The lanes of the `vector`th vector of a tile's row at which `mask` has ones.
#[inline(always)]
pub fn ones<S: Simd>(simd: S, mask: u64, vector: usize) -> S::m64s {
    static SINGLE_BITS: [u64; TILE] = {
        let mut bits = [1; TILE];
        let mut k = 1;
        while k < TILE {
            bits[k] = 1 << k;
            k += 1;
        }
        bits
    };
    let bits = S::as_simd_u64s(&SINGLE_BITS).0[vector];
    simd.equal_u64s(simd.and_u64s(simd.splat_u64s(mask), bits), bits)
}

/// A block of binary rows, packed both by rows and by columns.
#[derive(Debug, Clone)]
pub struct BitBlock {
    rows: usize,
    columns: usize,
    /// Tile by tile, each row's bits in the tile's columns.
    by_row: Vec<u64>,
    /// For each group of 64 rows, each column's bits in those rows.
    by_column: Vec<u64>,
}

impl BitBlock {
    /// Packs rows of `columns` states that are 0 or 1.
    pub fn new<'a>(columns: usize, states: impl ExactSizeIterator<Item = &'a [u8]>) -> Self {
        let rows = states.len();
        let mut by_row = vec![0; tiles(columns) * rows];
        for (row, states) in states.enumerate() {
            for (tile, states) in states.chunks(TILE).enumerate() {
                by_row[tile * rows + row] = pack(states);
            }
        }
        let mut by_column = Vec::with_capacity(tiles(rows) * columns);
        for first in (0..rows).step_by(TILE) {
            let group = (rows - first).min(TILE);
            for tile in 0..tiles(columns) {
                let mut square = [0; TILE];
                square[..group].copy_from_slice(&by_row[tile * rows + first..][..group]);
                transpose(&mut square);
                by_column.extend_from_slice(&square[..(columns - tile * TILE).min(TILE)]);
            }
        }
        Self {
            rows,
            columns,
            by_row,
            by_column,
        }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Each row's bits in the columns of one tile.
    pub fn tile(&self, tile: usize) -> &[u64] {
        &self.by_row[tile * self.rows..][..self.rows]
    }

    /// Adds X·table to `out`, for matrices of `width` columns, a multiple of 8.
    ///
    /// `table` has a row for each column of X, or for those of its first few tiles.
    pub fn add_product(&self, table: &[f64], width: usize, out: &mut [f64]) {
        for (tile, table) in table.chunks(TILE * width).enumerate() {
            arch().dispatch(Selection {
                masks: self.tile(tile),
                table,
                width,
                out,
            });
        }
    }

    /// Adds Xᵀ·table to `out`, for matrices of `width` columns, a multiple of 8.
    ///
    /// `out` has a row for each column of X, or for its first few.
    pub fn add_transposed_product(&self, table: &[f64], width: usize, out: &mut [f64]) {
        let groups = self
            .by_column
            .chunks(self.columns)
            .zip(table.chunks(TILE * width));
        for (masks, table) in groups {
            arch().dispatch(Selection {
                masks,
                table,
                width,
                out,
            });
        }
    }
}

/// Up to 64 states as the bits of a word, the first lowest.
fn pack(states: &[u8]) -> u64 {
    let (eights, rest) = states.as_chunks::<8>();
    let mut word = rest
        .iter()
        .rev()
        .fold(0, |word, &state| word << 1 | u64::from(state & 1));
    for eight in eights.iter().rev() {
        word = word << 8 | u64::from(pack_eight(eight));
    }
    word
}

/// Eight states as the bits of a byte, the first lowest.
#[inline]
pub fn pack_eight(states: &[u8; 8]) -> u8 {
    // The product gathers the low bit of every byte in the top byte.
    let low_bits = u64::from_le_bytes(*states) & 0x0101_0101_0101_0101;
    (low_bits.wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
}

/// Transposes a square of bits by swapping ever smaller off-diagonal blocks.
fn transpose(square: &mut [u64; TILE]) {
    #[inline(always)]
    fn swap<const SIDE: usize>(square: &mut [u64; TILE]) {
        let low_halves = u64::MAX / ((1 << SIDE) + 1);
        for pair in square.chunks_exact_mut(2 * SIDE) {
            let (upper, lower) = pair.split_at_mut(SIDE);
            for (upper, lower) in upper.iter_mut().zip(lower) {
                let difference = (*upper >> SIDE ^ *lower) & low_halves;
                *upper ^= difference << SIDE;
                *lower ^= difference;
            }
        }
    }
    swap::<32>(square);
    swap::<16>(square);
    swap::<8>(square);
    swap::<4>(square);
    swap::<2>(square);
    swap::<1>(square);
}

/// Adds to each row of `out` the rows of `table`, at most 64, that its mask picks.
struct Selection<'a> {
    masks: &'a [u64],
    table: &'a [f64],
    width: usize,
    out: &'a mut [f64],
}

impl WithSimd for Selection<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let vectors = self.width / S::F64_LANES;
        for first in (0..vectors).step_by(8) {
            match vectors - first {
                1 => self.add::<S, 1>(simd, first),
                2 => self.add::<S, 2>(simd, first),
                3 => self.add::<S, 3>(simd, first),
                4 => self.add::<S, 4>(simd, first),
                5 => self.add::<S, 5>(simd, first),
                6 => self.add::<S, 6>(simd, first),
                7 => self.add::<S, 7>(simd, first),
                _ => self.add::<S, 8>(simd, first),
            }
        }
    }
}

impl Selection<'_> {
    /// Handles `N` vectors of each row, from the `first`, with the running sums in registers.
    #[inline(always)]
    fn add<S: Simd, const N: usize>(&mut self, simd: S, first: usize) {
        let stride = self.width / S::F64_LANES;
        let table_rows = (self.table.len() / self.width) as u32;
        let every_row = u64::MAX >> (64 - table_rows);
        let zeros = [simd.splat_f64s(0.0); N];
        // A fixed-size array of rows needs no bounds checks in the inner loop.
        let mut rows = [&zeros; TILE];
        let mut total = zeros;
        let table = S::as_simd_f64s(self.table).0.chunks_exact(stride);
        for (slot, row) in rows.iter_mut().zip(table) {
            *slot = row[first..].first_chunk().unwrap_or(&zeros);
            for k in 0..N {
                total[k] = simd.add_f64s(total[k], slot[k]);
            }
        }
        let out = S::as_mut_simd_f64s(self.out).0.chunks_exact_mut(stride);
        for (&mask, out) in self.masks.iter().zip(out) {
            // Where ones are the majority, take the rows at the zeros away from the total.
            let dense = 2 * mask.count_ones() > table_rows;
            let mut mask = mask ^ std::hint::select_unpredictable(dense, every_row, 0);
            let start = std::hint::select_unpredictable(dense, &total, &zeros);
            let sign = simd.splat_f64s(f64::from(1 - 2 * i32::from(dense)));
            let out = &mut out[first..][..N];
            let mut sums = zeros;
            for k in 0..N {
                sums[k] = simd.add_f64s(out[k], start[k]);
            }
            while mask != 0 {
                let row = rows[mask.trailing_zeros() as usize];
                for k in 0..N {
                    sums[k] = simd.mul_add_e_f64s(sign, row[k], sums[k]);
                }
                mask &= mask - 1;
            }
            out.copy_from_slice(&sums);
        }
    }
}
