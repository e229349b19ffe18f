//! The Gaussian model, and the same quadratic form on non-negative rows.

mod curvature;
pub(crate) mod decay;
mod density;
mod draws;
mod face;
pub(crate) mod footprint;
pub(crate) mod form;
mod model;
mod network;
#[cfg(feature = "serde")]
mod saved;
mod score_objective;
mod spread;
mod statistics;

pub use model::{Gaussian, NonNegative, Quadratic};
