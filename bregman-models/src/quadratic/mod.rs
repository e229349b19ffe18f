//! The Gaussian model, and the same quadratic form on non-negative rows.

mod curvature;
pub(crate) mod decay;
mod density;
mod draws;
pub(crate) mod footprint;
pub(crate) mod form;
mod model;
mod network;
#[cfg(feature = "serde")]
mod saved;
mod score_objective;
mod statistics;

pub use model::{Gaussian, NonNegative, Quadratic};
