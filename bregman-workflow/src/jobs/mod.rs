//! The jobs besides a fit. Each returns a [`Summary`](crate::Summary) that can write its outputs.

pub mod check;
pub mod compare;
pub mod cp;
pub mod difference;
pub mod eval;
pub mod features;
mod likeness;
pub mod mutate;
pub mod predict;
pub mod ratio;
pub mod sample;
