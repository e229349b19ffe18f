//! Benchmarks and the papers' experiments.

pub mod relative;
pub mod spins;
pub mod statistics;
