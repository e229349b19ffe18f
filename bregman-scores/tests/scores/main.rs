//! The crate against reference values, Stein's identity and planted directions.

mod features;
mod moments;
mod pooled;
mod reference;
mod stein;
mod support;
