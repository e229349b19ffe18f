//! Unnormalised probability models with their derivatives, samplers and normalisers.
