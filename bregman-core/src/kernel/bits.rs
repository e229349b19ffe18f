//! Products of a 0/1 matrix with a real one, as sums over the ones.
//!
//! Columns are handled in tiles of 64, a machine word of bits. One tile of a real matrix, 64 rows
//! by 64 columns, stays in the first-level cache while every mask picks its rows from it. That is
//! at most half the arithmetic of a dense product, and far less on sparse data.

use pulp::{Simd, WithSimd};

use super::float::{Float, vectors, vectors_mut};
use super::simd::arch;

/// Columns in a tile.
pub const TILE: usize = 64;

/// The number of tiles that cover `columns`.
pub fn tiles(columns: usize) -> usize {
    columns.div_ceil(TILE)
}

/// The columns in one tile of `columns`, rounded up to whole cache lines.
#[inline]
pub fn tile_width<T>(columns: usize, tile: usize) -> usize {
    (columns - tile * TILE)
        .min(TILE)
        .next_multiple_of(64 / size_of::<T>())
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

    /// Adds X·table to `out`, for matrices whose rows of `width` cells fill whole cache lines.
    ///
    /// `table` has a row for each column of X, or for those of its first few tiles.
    pub fn add_product<T: Float>(&self, table: &[T], width: usize, out: &mut [T]) {
        for (tile, table) in table.chunks(TILE * width).enumerate() {
            arch().dispatch(Selection {
                masks: self.tile(tile),
                table,
                width,
                out,
            });
        }
    }

    /// Adds Xᵀ·table to `out`, for matrices whose rows of `width` cells fill whole cache lines.
    ///
    /// `out` has a row for each column of X, or for its first few.
    pub fn add_transposed_product<T: Float>(&self, table: &[T], width: usize, out: &mut [T]) {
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
#[inline]
fn pack(states: &[u8]) -> u64 {
    if let Ok(whole) = <&[[u8; 8]; 8]>::try_from(states.as_chunks().0) {
        return u64::from_le_bytes(whole.each_ref().map(pack_eight));
    }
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
struct Selection<'a, T> {
    masks: &'a [u64],
    table: &'a [T],
    width: usize,
    out: &'a mut [T],
}

impl<T: Float> WithSimd for Selection<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let count = self.width / T::lanes::<S>();
        for first in (0..count).step_by(8) {
            match count - first {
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

impl<T: Float> Selection<'_, T> {
    /// Handles `N` vectors of each row, from the `first`, with the running sums in registers.
    #[inline(always)]
    fn add<S: Simd, const N: usize>(&mut self, simd: S, first: usize) {
        let stride = self.width / T::lanes::<S>();
        let table_rows = (self.table.len() / self.width) as u32;
        let every_row = u64::MAX >> (64 - table_rows);
        let zeros = [T::splat(simd, 0.0); N];
        // No bounds checks are needed on this, and an exhausted mask picks the zeros at its end.
        let mut rows = [&zeros; TILE + 1];
        let mut total = zeros;
        for (slot, row) in rows
            .iter_mut()
            .zip(vectors::<T, S>(self.table).chunks_exact(stride))
        {
            *slot = row[first..].first_chunk().unwrap_or(&zeros);
            for k in 0..N {
                total[k] = T::plus(simd, total[k], slot[k]);
            }
        }
        let signs = [T::splat(simd, 1.0), T::splat(simd, -1.0)];
        let out = vectors_mut::<T, S>(self.out).chunks_exact_mut(stride);
        for (&mask, out) in self.masks.iter().zip(out) {
            // Where ones are the majority, take the rows at the zeros away from the total.
            let dense = usize::from(2 * mask.count_ones() > table_rows);
            let mut mask = mask ^ (every_row * dense as u64);
            let (start, sign) = ([&zeros, &total][dense], signs[dense]);
            let out = &mut out[first..][..N];
            let mut sums = zeros;
            for k in 0..N {
                sums[k] = T::plus(simd, out[k], start[k]);
            }
            while mask != 0 {
                let mut row = *rows[mask.trailing_zeros() as usize];
                mask &= mask - 1;
                // Few sums would each wait on their last addition, so they take two rows at once.
                if N <= 5 {
                    let next = rows[mask.trailing_zeros() as usize];
                    mask &= mask.wrapping_sub(1);
                    for k in 0..N {
                        row[k] = T::plus(simd, row[k], next[k]);
                    }
                }
                for k in 0..N {
                    sums[k] = T::mul_add(simd, sign, row[k], sums[k]);
                }
            }
            out.copy_from_slice(&sums);
        }
    }
}
