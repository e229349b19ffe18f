//! Checks that hold a generator, noise, perturbation or model to its laws.
//!
//! Each returns [`Error::Law`](crate::Error::Law) for the first [`Law`] that is broken, with the
//! point at which it is. They draw from fixed seeds, so a test gives the same result every time.
//!
//! | piece | check | laws |
//! | --- | --- | --- |
//! | [`Generator`](crate::Generator) | [`generator`], [`generator_at`] | non-negativity, Eq. 2, three points, duality, the mean as minimiser, Eq. 5 and 7, derivatives |
//! | [`VectorGenerator`](crate::generator::vector::VectorGenerator) | [`vector_generator`], [`vector_generator_at`] | the first five of those, and the gradient |
//! | [`ScoreGenerator`](crate::generator::vector::ScoreGenerator) | those, and [`score_generator`] | the second and third derivatives |
//! | [`Noise`](crate::Noise) | [`noise`] | normalisation, and draws that follow the density |
//! | [`Perturbation`](crate::Perturbation) | [`perturbation`] | invertibility, and volume |
//! | [`Model`](crate::Model) | [`model`], [`discrete`], [`differentiable`] | derivatives, a closed normaliser, periodicity, fast paths |
//!
//! The `proptest` feature adds `strategies`, which choose the points and shrink a failure.
//!
//! ```
//! use bregman_core::generator::Custom;
//! use bregman_core::{Error, laws};
//!
//! laws::generator(&Custom::new("cosh", |u| [u.cosh(), u.sinh(), u.cosh(), u.sinh()])?)?;
//!
//! // Convex only up to u = 5.
//! let cubic = |u: f64| [15.0 * u * u - u.powi(3), 30.0 * u - 3.0 * u * u, 30.0 - 6.0 * u, -6.0];
//! let broken = laws::generator(&Custom::new("cubic", cubic)?);
//! assert!(matches!(broken, Err(Error::Law { .. })));
//! # Ok::<(), Error>(())
//! ```

mod identities;
mod models;
mod noises;
mod perturbations;
mod points;
mod scalars;
#[cfg(feature = "proptest")]
pub mod strategies;
mod vectors;

pub use crate::generator::equation7::losses;
pub use crate::law::Law;
pub use models::{differentiable, discrete, model, periodic};
pub use noises::noise;
pub use perturbations::perturbation;
pub use scalars::{generator, generator_at};
pub use vectors::{score_generator, vector_generator, vector_generator_at};
