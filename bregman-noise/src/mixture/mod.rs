//! Mixtures of any one kind of distribution, and the EM that fits them all.

mod defensive;
mod density;
mod em;
mod fit;
mod lookup;
mod start;

pub use density::{BernoulliMixture, CategoricalMixture, Component, GaussianMixture, Mixture};
pub use fit::{Em, MixtureFit};
