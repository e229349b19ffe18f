//! Estimators of unnormalised models, from the Bregman divergence.
//!
//! An [`Estimator`] joins a [`Method`], which says what to minimise, with a penalty and a
//! [`Solver`]. Equation numbers are those of Gutmann and Hirayama (2011).
//!
//! | method | needs | gives ln Z |
//! | --- | --- | --- |
//! | [`SiteLoss`]: pseudolikelihood, ratio matching, probability flow, screening | discrete rows | no |
//! | [`NoiseContrastive`] (Eq. 13) | a noise distribution | yes |
//! | [`DensityMatching`] (Eq. 11) | a noise distribution | yes |
//! | [`Perturbed`] (Eq. 16) | a perturbation | no |
//! | [`ScoreMatching`] (Eq. 21, 22) | two derivatives in x | no |
//! | [`Denoising`] | one derivative in x | no |
//!
//! ```
//! use bregman_core::Samples;
//! use bregman_estimators::{Estimator, SiteLoss};
//! use bregman_models::Boltzmann;
//!
//! let table = Samples::binary(2, vec![0, 0, 0, 1, 1, 0, 1, 1])?;
//! let data = table.with_weights(vec![30.0, 10.0, 10.0, 30.0])?;
//! let fit = Estimator::new(SiteLoss::Pseudolikelihood).fit(Boltzmann::zeros(2)?, &data)?;
//! let model = fit.into_converged()?;
//! assert!((model.couplings()[1] - 9f64.ln()).abs() < 1e-4); // the log odds ratio
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod boosting;
mod bootstrap;
mod comparison;
mod error;
mod fitting;
mod imputation;
mod methods;
mod nodewise;
mod objectives;
mod ratio;
mod selection;
mod solver;
mod uncertainty;

pub use boosting::{Boosted, Boosting, BoostingStage};
pub use bootstrap::{Bootstrap, Resampled, Variation};
pub use bregman_core::SiteLoss;
pub use comparison::{Comparison, Marks, Standing, held_out};
pub use error::{Error, NoErrors};
pub use fitting::{Estimator, Fit, Report};
pub use imputation::{Imputation, Imputed};
pub use methods::{Denoising, DensityMatching, Method, NoiseContrastive, Perturbed, ScoreMatching};
pub use nodewise::{NodeWise, Rule};
pub use objectives::Spread;
pub use ratio::{DensityRatio, RatioFit};
pub use selection::{Candidate, Path, Selection, Tuning};
pub use solver::{Progress, Solution, Solver, Stop};
pub use uncertainty::{Adjustment, Estimate, Uncertainty};
