//! Benchmarks and the papers' experiments.

pub mod estimators;
pub mod figure;
pub mod planted;
pub mod relative;
pub mod spins;
pub mod statistics;

/// The examples in the README and the manual, which run as tests.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/extending.md")]
struct Manual;
