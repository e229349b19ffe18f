//! Score tensors S_m(x) = (−1)^m ∇^m p(x) / p(x), their cross-moments with a target, and the
//! discriminative directions in those moments (Janzamin, Sedghi and Anandkumar, 2014).
//!
//! | to | use |
//! | --- | --- |
//! | score a Gaussian or a mixture of them | [`GaussianScore`] |
//! | score a product of experts or a denoising autoencoder | [`ExpertScore`] |
//! | score a density of your own | [`DerivativeScore`] |
//! | estimate E\[∇^m G\] for G = E\[y given x\] | [`Moments`], [`Target`] |
//! | find directions and project rows on them | [`Features`], [`Directions`] |
//! | do so where d³ does not fit | [`Features::matrix_free`], [`MomentOperator`] |
//!
//! The features `noise` and `models` implement [`Score`] for the fitted densities of
//! `bregman-noise` and `bregman-models`.
//!
//! ```
//! use bregman_scores::{Features, GaussianScore, Samples, Target};
//!
//! let score = GaussianScore::new(&[0.0, 0.0], &[1.0, 0.0, 0.0, 1.0])?;
//! let data = Samples::real(2, vec![1.0, 1.0, 1.0, -1.0, -1.0, 1.0, -1.0, -1.0])?;
//! let target = Target::real(vec![7.0, -1.0, 1.0, -7.0])?; // 3 x₁ + 4 x₂
//! let fit = Features::new(1).order(1).fit(&score, &data, &target)?;
//! assert!((fit.directions.vectors()[(1, 0)] - 0.8).abs() < 1e-9);
//! # Ok::<(), bregman_scores::Error>(())
//! ```

mod error;
mod features;
mod moment;
mod pooled;
mod score;
mod target;
mod warning;

pub use bregman_core::{self, Rows, Samples};
pub use bregman_tensor::{self, faer};
pub use error::Error;
pub use features::{Directions, FeatureFit, Features};
pub use moment::{Control, CrossMoments, MomentOperator, Moments};
pub use pooled::HeldOut;
pub use score::{DerivativeScore, ExpertScore, GaussianScore, MAX_ORDER, Score};
pub use target::Target;
pub use warning::Warning;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
