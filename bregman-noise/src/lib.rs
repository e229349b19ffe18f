//! Noise distributions, their mixtures, and perturbations for contrastive estimation.
//!
//! | data | [`Noise`] | closer noise | [`Perturbation`] |
//! | --- | --- | --- | --- |
//! | binary | [`Bernoulli`] | [`BernoulliMixture`] | [`BitFlips`] |
//! | categorical | [`Categorical`] | [`CategoricalMixture`] | [`SiteResampling`] |
//! | real | [`Gaussian`] | [`GaussianMixture`] | [`RigidMotions`], [`RandomMotions`], [`Jitter`] |
//! | non-negative | [`Folded`] | [`Folded::mixture`] | [`Jitter`] |
//! | intervals, circles | [`Uniform`] | | [`Jitter`] |
//!
//! The closer the noise is to the data, the better the estimate, above all of the normaliser.
//! [`Mixture::select`] finds close noise unaided, and [`Em`] has the options. The `serde` feature
//! saves and loads every noise.
//!
//! ```
//! use bregman_noise::{BernoulliMixture, Noise, Samples};
//!
//! let data = Samples::binary(3, vec![0, 0, 0, 1, 1, 1])?.with_weights(vec![60.0, 40.0])?;
//! let noise = BernoulliMixture::fit(&data, 2, 0)?;
//! let draws = noise.sample(1000, 0)?;
//! assert!(draws.mean(&noise.log_densities(&draws)?)? > -1.0);
//! # Ok::<(), bregman_noise::Error>(())
//! ```

mod distribution;
mod error;
mod folded;
mod mixture;
mod normal;
mod perturbation;
#[cfg(feature = "serde")]
mod saved;
mod uniform;

pub use bregman_core::{self, Noise, Perturbation, Samples};
pub use distribution::{Bernoulli, Categorical, Gaussian};
pub use error::Error;
pub use folded::Folded;
pub use mixture::{
    BernoulliMixture, CategoricalMixture, Component, Em, GaussianMixture, Mixture, MixtureFit,
};
pub use perturbation::{BitFlips, Jitter, RandomMotions, RigidMotions, SiteResampling};
pub use uniform::Uniform;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
