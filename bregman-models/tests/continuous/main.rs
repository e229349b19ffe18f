//! The continuous models: their derivatives, samplers, normalisers and constructors.

mod catalogue;
mod conformance;
mod input;
mod sampling;
