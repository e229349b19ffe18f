//! Bregman generators and divergences, and the vocabulary that the other `bregman` crates share.
//!
//! An estimate is a *generator* applied to a [`Model`] against a contrast ([`Noise`], a
//! [`Perturbation`], or the score). Each piece is a small trait here, so one that you write works
//! with all the others. Data are weighted [`Samples`].

mod data;
pub mod divergence;
mod error;
pub mod generator;
pub mod kernel;
mod loss;
pub mod math;
mod random;
mod traits;
mod warning;

pub use data::{Domain, Folds, RowBuffer, Rows, Samples, Scaling};
pub use error::Error;
pub use generator::Generator;
pub use loss::{Contrast, SiteLoss, Weighting};
pub use rand;
pub use random::{Stream, stream};
pub use traits::*;
pub use warning::Warning;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
