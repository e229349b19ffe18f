//! The families on real columns, and what they share.

mod boosting;
pub mod estimator;
pub mod experts;
pub mod kernels;
pub mod quadratic;
pub mod saved;
pub mod training;
