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
//! | to | call |
//! | --- | --- |
//! | choose a penalty | [`Estimator::auto_l2`], [`Estimator::select_l1`], [`Estimator::select_l2`], [`Estimator::l1_path`] |
//! | follow a fit, or stop it on held-out rows | [`Estimator::fit_watched`], [`Estimator::fit_stopping_early`] |
//! | regress each binary column on the others | [`NodeWise`] |
//! | test the edges of a network | [`Estimator::test_edges`] |
//! | get errors and intervals | [`Estimator::uncertainty`], [`Bootstrap`] |
//! | fit rows with missing cells | [`Imputation`] |
//! | predict missing cells | [`Imputation::predict`] |
//! | describe the nodes of a network | [`Centrality`], [`Predictability`], [`CaseDropping`] |
//! | test whether groups have different networks | [`Permutations`] |
//! | compare a model with its data | [`FitCheck`], [`Screening`] |
//! | rank estimators on held-out rows | [`Comparison`] |
//! | add experts a few at a time (Eq. 15) | [`Boosting`] |
//! | estimate the ratio of two densities (Eq. 12) | [`DensityRatio`] |
//!
//! The data and the traits of a model come from [`bregman_core`], which is re-exported. Ready-made
//! models are in `bregman-models`, and noises and perturbations in `bregman-noise`. The `serde`
//! feature saves and loads a [`Report`], and a [`Fit`] of any model that can be saved.
//!
//! ```
//! use bregman_estimators::bregman_core::Samples;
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
mod checking;
mod comparison;
mod error;
mod fitting;
mod imputation;
mod methods;
mod nodewise;
mod objectives;
mod ratio;
mod report;
mod selection;
mod solver;
mod studies;
mod uncertainty;

pub use boosting::{Boosted, Boosting, BoostingStage};
pub use bootstrap::{Bootstrap, Resampled, Variation};
pub use bregman_core::{self, SiteLoss};
pub use checking::{FitCheck, Mismatch, Profile, Screening, Statistic};
pub use comparison::{Comparison, Marks, Standing, held_out};
pub use error::{Error, NoErrors};
pub use fitting::{Estimator, Fit};
pub use imputation::{Imputation, Imputed, Prediction};
pub use methods::{
    Denoising, DensityMatching, Likelihood, Method, NoiseContrastive, Perturbed, Pseudolikelihood,
    ScoreMatching,
};
pub use nodewise::{NodeWise, Rule};
pub use objectives::Spread;
pub use ratio::{DensityRatio, RatioFit};
pub use report::{Report, Stop};
pub use selection::{Candidate, L1Path, Selected, Tuning};
pub use solver::{Progress, Solution, Solver};
pub use studies::{
    CaseDropping, Centrality, Difference, Differences, Margins, Permutations, Predictability,
    Stabilities, Stability,
};
pub use uncertainty::{Adjustment, EdgeTest, EdgeTests, Estimate, Uncertainty, Untested};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
