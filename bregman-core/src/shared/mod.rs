//! Computations on rows that several sibling crates need, and none may take from another.
//!
//! Like [`kernel`](crate::kernel), this is not part of the stable API and trusts its caller's sizes.
#![doc(hidden)]

pub mod chains;
pub mod importance;
#[cfg(feature = "faer")]
pub mod moments;
#[cfg(feature = "faer")]
pub mod radial;
pub mod sites;
pub mod states;
pub mod units;
