//! Bregman generators and divergences, and the vocabulary that the other `bregman` crates share.
//!
//! An estimate is a *generator* applied to a [`Model`] against a contrast ([`Noise`], a
//! [`Perturbation`], or the score). Each piece is a small trait here, so one that you write works
//! with all the others. Data are weighted [`Samples`]. [`laws`] checks a piece in a line or two.
//!
//! | feature | adds |
//! | --- | --- |
//! | `proptest` | `laws::strategies` |
//! | `faer`, `ndarray` | `Samples::from_faer`, `Samples::from_ndarray` |
//! | `serde` | saving and loading a [`Domain`], [`Scaling`] or [`Warning`] |

pub mod check;
mod data;
pub mod divergence;
mod domain;
mod error;
mod footprint;
pub mod generator;
pub mod kernel;
mod law;
pub mod laws;
mod loss;
pub mod math;
mod monitor;
mod random;
#[cfg(feature = "serde")]
mod saved;
pub mod shared;
mod support;
mod traits;
mod variable;
mod verification;
mod warning;
mod witness;

pub use data::{Design, Folds, RowBuffer, Rows, Samples, Scaling, Unit};
pub use domain::Domain;
pub use error::Error;
pub use footprint::{Footprint, Usage, Workload};
pub use generator::Generator;
pub use loss::{Contrast, SiteLoss, Weighting};
#[doc(hidden)]
pub use monitor::{Dispatcher, Part};
pub use monitor::{Monitor, Step};
pub use rand;
pub use random::{Stream, stream};
pub use support::Support;
pub use traits::{
    Additive, CellLaw, CellLaws, Conditionals, Differentiable, Discrete, EdgeScale, FastPaths,
    GapLaw, Group, Imputable, Layout, LowPrecision, Model, Network, Noise, Objective, Order,
    Perturbation, Preconditioner, Preparation, Ridge, Role, RunAway, Sweep,
};
pub use variable::Variable;
pub use verification::{derivative_error, gradient_error, model_gradient_error};
pub use warning::Warning;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
