//! Unnormalised probability models, with their derivatives, samplers and normalisers.
//!
//! Each family implements [`bregman_core::Model`], so the estimators can fit it. [`Sample`] draws
//! from a model and [`Normalize`] finds its ln Z, exactly where that is possible.
//!
//! The `serde` feature saves and loads every model but the two families, which hold your closures.
//! The `dual` feature adds `ContinuousFamily::automatic`, which finds derivatives for you.
//!
//! ```
//! use bregman_models::{Boltzmann, Normalize, Sample};
//!
//! let model = Boltzmann::new(&[0.0, 0.0], &[0.0, 1.5, 1.5, 0.0])?;
//! assert!((model.log_normalizer(0)?.value - (3.0 + 1.5f64.exp()).ln()).abs() < 1e-12);
//! assert_eq!(model.sample(100, 0)?.samples.len(), 100);
//! # Ok::<(), bregman_models::Error>(())
//! ```

mod autoregressive;
mod boltzmann;
mod error;
mod experts;
mod family;
mod kernels;
mod kronecker;
mod mixed;
mod pilot;
mod potts;
mod quadratic;
mod sampling;
#[cfg(feature = "serde")]
mod saved;
mod singularity;

pub use autoregressive::Autoregressive;
pub use boltzmann::Boltzmann;
pub use bregman_core;
pub use error::Error;
pub use experts::{Expert, Experts, Sources};
pub use family::{Changes, ContinuousFamily, DiscreteFamily, RowFeatures};
pub use kernels::Kernels;
pub use mixed::{Factored, Mixed, Term};
#[cfg(feature = "dual")]
pub use num_dual;
pub use potts::{
    CouplingScores, PairNorm, PairNorms, Potts, PottsRegressions, Regression, sequence_weights,
};
pub use quadratic::{Gaussian, NonNegative, Quadratic};
pub use sampling::{
    Annealing, Draws, Enumeration, Gibbs, Hamiltonian, LogNormalizer, Normalize, Sample, Tempered,
    typical_rows,
};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
