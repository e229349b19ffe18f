//! Benchmarks and the papers' experiments.

pub mod figure;
pub mod planted;
pub mod relative;
pub mod spins;
pub mod statistics;
