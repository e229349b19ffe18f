//! The Gaussian model, and the same quadratic form on non-negative rows.

pub(crate) mod decay;
mod density;
pub(crate) mod form;
mod model;

pub use model::{Gaussian, NonNegative, Quadratic};
