//! The Potts model, and the estimators on it.

mod contrasts;
mod fits;
mod kernel;
mod large;
mod model;
mod regressions;
mod support;
