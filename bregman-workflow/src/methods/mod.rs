//! The estimators. Each has a file, and a row in the table below.

mod denoising;
mod density_matching;
mod likelihood;
pub(crate) mod nce;
pub(crate) mod noise;
mod perturbation;
mod score_matching;
mod setup;
mod site_wise;

use bregman_core::{Differentiable, Discrete};
use bregman_estimators::Estimator;
use bregman_io::{bad_usage, choices};

use crate::Result;
pub(crate) use setup::{Abilities, Setup};

/// A row gives the method's name, its abilities, and its estimators on states and on real numbers.
macro_rules! methods {
    ($(
        $(#[doc = $help:literal])+
        $variant:ident = $name:literal: $abilities:expr, $on_states:expr, $on_reals:expr;
    )+) => {
        choices! {
            /// An estimator.
            pub enum MethodName { $($(#[doc = $help])+ $variant = $name,)+ }
        }

        impl MethodName {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub(crate) fn abilities(self) -> Abilities {
                match self { $(Self::$variant => $abilities,)+ }
            }

            pub(crate) fn on_states<M>(self, setup: &mut Setup) -> Result<Estimator<M>>
            where
                M: Discrete + Clone + 'static,
            {
                match self { $(Self::$variant => $on_states(setup),)+ }
            }

            pub(crate) fn on_reals<M>(self, setup: &mut Setup) -> Result<Estimator<M>>
            where
                M: Differentiable + Clone + 'static,
            {
                match self { $(Self::$variant => $on_reals(setup),)+ }
            }
        }
    };
}

methods! {
    /// The log loss of each discrete or mixed variable, given the others
    Pseudolikelihood = "pseudolikelihood": site_wise::PSEUDOLIKELIHOOD, site_wise::estimator, none;
    /// Its squared error
    RatioMatching = "ratio-matching": site_wise::RATIO_MATCHING, site_wise::estimator, none;
    /// An exponential loss of each discrete variable
    ProbabilityFlow = "probability-flow": site_wise::PROBABILITY_FLOW, site_wise::estimator, none;
    /// Another, which is the same on two-valued columns
    Screening = "screening": site_wise::SCREENING, site_wise::estimator, none;
    /// Matches the gradient of the log-density of real columns
    ScoreMatching = "score-matching": score_matching::ABILITIES, none, score_matching::estimator;
    /// Predicts the noise that is added to real columns
    Denoising = "denoising": denoising::ABILITIES, none, denoising::estimator;
    /// Tells each row from changed copies of it
    Perturbation = "perturbation": perturbation::ABILITIES, site_wise::estimator, perturbation::estimator;
    /// Maximises the likelihood
    Likelihood = "likelihood": likelihood::ABILITIES, likelihood::estimator, likelihood::estimator;
    /// Tells the data from noise, and estimates ln Z
    Nce = "nce": nce::ABILITIES, nce::estimator, nce::estimator;
    /// Matches the density itself, and estimates ln Z
    DensityMatching = "density-matching": density_matching::ABILITIES, density_matching::estimator, density_matching::estimator;
}

/// Stands for the estimator on cells that a method does not take.
fn none<M>(_: &mut Setup) -> Result<Estimator<M>> {
    Err(bad_usage!("the method does not suit these columns").into())
}

impl MethodName {
    pub(crate) fn draws_noise(self) -> bool {
        self.abilities().options.contains(&"noise")
    }
}
