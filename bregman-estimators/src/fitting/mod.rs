//! From a method and data to a fitted model and its report.

mod estimator;
mod existence;
mod fit;
mod penalised;

pub use estimator::Estimator;
pub use fit::{Fit, Report};
