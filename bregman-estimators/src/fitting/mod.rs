//! From a method and data to a fitted model and its report.

mod early_stopping;
mod estimator;
mod existence;
mod fit;
mod penalised;
mod problem;
mod rounds;

pub use estimator::Estimator;
pub use fit::Fit;
pub(crate) use problem::{Problem, Strengths, verdict};
