//! Building blocks that the `bregman` crates share. They are not part of the stable API.
//!
//! Sizes are the caller's to get right: apart from [`check`], these functions may panic on slices
//! that do not match.
#![doc(hidden)]

pub mod bits;
pub mod check;
pub mod float;
#[cfg(feature = "faer")]
pub mod linalg;
#[cfg(feature = "faer")]
pub mod radial;
pub mod shards;
pub mod simd;
pub mod sites;
pub mod states;
pub mod units;
