//! [`Score`](super::Score) for the densities of the sibling crates.

#[cfg(feature = "models")]
mod models;
#[cfg(feature = "noise")]
mod noise;
