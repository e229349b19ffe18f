//! Products of a 0/1 matrix with a real one, as sums of the rows that its ones pick.
//!
//! Columns are handled in tiles of 64, a machine word of bits, so that what is picked from stays in
//! the first-level cache. Sparse masks add up their rows one by one. Dense ones look up the sum
//! for each four bits, which is a quarter of the arithmetic of a dense product.

mod block;
mod lookup;
mod product;
mod selection;
mod tiling;

pub use block::{BitBlock, pack_eight};
pub use tiling::{TILE, tile_width, tiles};
