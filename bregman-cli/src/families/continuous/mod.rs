//! The families on real columns, and what they share.

pub mod estimator;
pub mod experts;
pub mod quadratic;
pub mod saved;
pub mod training;
