//! What holds across the families: their derivatives, samplers, normalisers and constructors.

mod arbitrary;
mod catalogue;
mod conformance;
#[cfg(all(feature = "dual", feature = "serde"))]
mod features;
mod input;
mod modes;
mod sampling;
