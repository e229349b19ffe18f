use super::lookup::Lookup;
use super::product::{Needed, Product};
use super::selection::Selection;
use super::tiling::{TILE, tiles};
use crate::kernel::elementary::vectorised;
use crate::kernel::float::Float;
use crate::kernel::simd::arch;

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
        self.add_upper_product(table, width, self.columns, out);
    }

    /// The same, where `table` is the columns of an upper triangular matrix from the `first` on.
    pub fn add_upper_product<T: Float>(
        &self,
        table: &[T],
        width: usize,
        first: usize,
        out: &mut [T],
    ) {
        for (tile, table) in table.chunks(TILE * width).enumerate() {
            let needed = Needed {
                table_rows: first.saturating_sub(tile * TILE),
                masks: self.rows,
            };
            add(Product {
                masks: self.tile(tile),
                table,
                width,
                out,
                needed,
            });
        }
    }

    /// Adds Xᵀ·table to `out`, for matrices whose rows of `width` cells fill whole cache lines.
    ///
    /// `out` has a row for each column of X, or for its first few.
    pub fn add_transposed_product<T: Float>(&self, table: &[T], width: usize, out: &mut [T]) {
        self.add_upper_transposed_product(table, width, self.columns, out);
    }

    /// The same, where `out` is the columns of a matrix from the `first` on, and what it gets below
    /// the diagonal does not matter.
    pub fn add_upper_transposed_product<T: Float>(
        &self,
        table: &[T],
        width: usize,
        first: usize,
        out: &mut [T],
    ) {
        let groups = self
            .by_column
            .chunks(self.columns)
            .zip(table.chunks(TILE * width));
        for (masks, table) in groups {
            let needed = Needed {
                table_rows: TILE,
                masks: first,
            };
            add(Product {
                masks: &masks[..masks.len().min(out.len() / width)],
                table,
                width,
                out,
                needed,
            });
        }
    }
}

/// Computes a product in the way that costs it least.
fn add<T: Float>(product: Product<'_, T>) {
    let by_rows = vectorised(
        #[inline(always)]
        |_| Selection::cost(&product),
    );
    if Lookup::cost(&product) < by_rows {
        arch().dispatch(Lookup(product));
    } else {
        arch().dispatch(Selection(product));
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
