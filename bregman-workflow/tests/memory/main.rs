//! Each estimate of memory against the measured peak: never under it, and at most twice it.
//!
//! The families and methods come from the workflow's tables, so a new one is covered at once.

mod fits;
mod jobs;
mod meter;
mod tables;
