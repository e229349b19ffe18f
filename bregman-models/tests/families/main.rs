//! What holds across the families: their derivatives, samplers, normalisers and constructors.

mod arbitrary;
mod catalogue;
mod conformance;
mod input;
mod modes;
mod sampling;
