//! Benchmarks of estimators, yours among them, on problems whose truth is known.
//!
//! A [`Benchmark`] holds the problems and the entrants. [`Benchmark::sweep`] measures error and time
//! against rows, columns or ν, and its [`Results`] make a table or an SVG. [`Benchmark::criterion`]
//! makes groups of Criterion. Your closures may fail with any error, so errors here are [`anyhow`]'s.
//!
//! ```
//! use bregman_bench::{Axis, Benchmark, Measure};
//!
//! let benchmark = Benchmark::ising(0.3, 0.3).size(2000, 3, 10.0).replicates(5).with_baselines();
//! let results = benchmark.enter("all zero", |_, _| Ok(vec![0.0; 6])).sweep(Axis::Rows(&[500, 8000]))?;
//! println!("{}", results.table(Measure::Error));
//! assert!(results.slopes(Measure::Error)[0] < -0.5);
//! # Ok::<(), bregman_bench::anyhow::Error>(())
//! ```
//!
//! The default feature `experiments` is for this project's own programs. Turn it off.

mod benchmark;
mod estimators;
#[doc(hidden)]
pub mod figure;
mod groups;
#[cfg(feature = "experiments")]
#[doc(hidden)]
pub mod planted;
pub mod relative;
mod results;
pub mod spins;
pub mod statistics;
#[cfg(test)]
mod tests;

pub use benchmark::{Axis, Benchmark, Case};
pub use results::{Cell, Measure, Results};
pub use {anyhow, criterion};

/// The examples in the README and the manual, which run as tests.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/extending.md")]
struct Manual;
