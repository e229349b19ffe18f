//! Gibbs chains of any discrete model, which samplers, normalisers and estimators share.
//!
//! Chains that start far apart look for the model's modes. If they do not agree, annealed
//! importance sampling weighs the modes that they found.

mod agreement;
mod annealing;
mod chain;
mod modes;
mod plain;
mod population;

pub use agreement::{Trace, r_hat};
pub use annealing::{Schedule, Weighed};
pub use chain::{Chain, Sweeper};
pub use modes::{Modes, Search};
pub use population::{Population, memory};
