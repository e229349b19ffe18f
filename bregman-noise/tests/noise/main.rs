//! Noise distributions, their mixtures, and perturbations.

mod arbitrary;
mod catalogue;
mod conformance;
mod em;
mod gaussian;
mod input;
mod perturbations;
