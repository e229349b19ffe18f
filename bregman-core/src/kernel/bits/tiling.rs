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
