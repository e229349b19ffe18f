//! The Potts model, and the estimators on it.

mod contrasts;
mod fits;
mod kernel;
mod model;
mod support;
