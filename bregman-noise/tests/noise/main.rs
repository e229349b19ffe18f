//! Noise distributions, their mixtures, and perturbations.

mod catalogue;
mod conformance;
mod em;
mod gaussian;
mod input;
mod perturbations;
