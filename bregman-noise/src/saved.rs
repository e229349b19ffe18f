//! Serde for the noises.

use bregman_core::{Domain, Noise, saved_as};

use crate::{Bernoulli, Categorical, Folded, Gaussian, GaussianMixture, Mixture, Uniform};

saved_as!(Bernoulli, |this| {
    probabilities: Vec<f64> = this.probabilities().to_vec(),
} => Self::new(probabilities));

saved_as!(Categorical, |this| {
    probabilities: Vec<Vec<f64>> = this.probabilities().to_vec(),
} => Self::new(probabilities));

saved_as!(Gaussian, |this| {
    mean: Vec<f64> = this.mean().to_vec(),
    covariance: Vec<f64> = this.covariance().to_vec(),
} => Self::new(mean, covariance));

saved_as!(Uniform, |this| { domain: Domain = this.domain() } => Self::new(&domain));

saved_as!(Folded, |this| {
    unfolded: GaussianMixture = this.unfolded.clone(),
} => Self::mixture(&unfolded));

macro_rules! mixtures {
    ($($component:ty),*) => {$(
        saved_as!(Mixture<$component>, |this| {
            weights: Vec<f64> = this.weights().to_vec(),
            components: Vec<$component> = this.components().to_vec(),
        } => Self::new(weights, components));
    )*};
}
mixtures!(Bernoulli, Categorical, Gaussian);
