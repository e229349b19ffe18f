//! Vector arithmetic and parallel loops, which know nothing of rows or models.
//!
//! This is for the sibling crates, and not part of the stable API. Sizes are the caller's to get
//! right: these functions may panic on slices that do not match.
#![doc(hidden)]

pub mod bits;
pub mod elementary;
pub mod float;
#[cfg(feature = "faer")]
pub mod linalg;
pub mod pairs;
pub mod shards;
pub mod simd;
