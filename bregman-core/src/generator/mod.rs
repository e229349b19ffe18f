//! Strictly convex functions Ψ, each of which generates a Bregman divergence and an estimator.
//!
//! | generator | Ψ(u) | [convex](Properties::convex) | [bounded below](Properties::bounded_below) | [boosting](Properties::boosting) |
//! | --- | --- | --- | --- | --- |
//! | [`Logistic`] | u ln u − (1+u) ln(1+u) | yes | yes | yes |
//! | [`Exponential`] | −2√u | yes | yes | yes |
//! | [`Brier`] | −u/(1+u) | no | yes | yes |
//! | [`KullbackLeibler`] | u ln u − u | yes | no | no |
//! | [`ItakuraSaito`] | −ln u | yes | no | no |
//! | [`Squared`] | u²/2 | no | no | no |
//! | [`Power`] | u^β / (β(β−1)) | 0 ≤ β ≤ 1 | 0 < β < 1 | β = ½ |
//! | [`Semicircle`] | −√(u(2−u)) | no | no | no |
//!
//! [`Reversed`] swaps the roles of data and noise, and [`Custom`] takes a Ψ of your own. Generators
//! of vectors are in [`vector`]. Equation numbers are those of Gutmann and Hirayama (2011).
//!
//! ```
//! use bregman_core::generator::{Generator, Logistic};
//!
//! let (mut values, mut slopes) = ([0.0; 2], [0.0; 2]);
//! Logistic.noise_loss(&[0.0, 700.0], &mut values, &mut slopes);
//! assert_eq!((values[1], slopes[1]), (700.0, 1.0));
//! assert!(Logistic.divergence(0.25, 1.5) > 0.0);
//! ```

mod conjugate;
mod custom;
pub(crate) mod equation7;
mod log_space;
mod power;
mod reversed;
mod scalar;
mod semicircle;
mod sigmoidal;
mod tail;
pub mod vector;

pub use custom::Custom;
pub use power::{Exponential, ItakuraSaito, KullbackLeibler, Power, Squared};
pub use reversed::Reversed;
pub use scalar::{Generator, Properties};
pub use semicircle::Semicircle;
pub use sigmoidal::{Brier, Logistic};
