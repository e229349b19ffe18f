//! Drawing from models and finding their normalisers.

mod annealing;
mod bends;
mod effort;
mod enumeration;
mod gibbs;
mod hamiltonian;
mod leapfrog;
mod mode;
mod partition;
mod peaks;
mod reals;
mod target;
mod tempered;
mod traits;
mod typical;

pub use annealing::Annealing;
pub use enumeration::Enumeration;
pub use gibbs::Gibbs;
pub use hamiltonian::Hamiltonian;
pub(crate) use reals::{check_proper, exact_log_normalizer, exact_reals, log_volume};
pub use tempered::Tempered;
pub use traits::{Draws, LogNormalizer, Normalize, Sample};
pub use typical::typical_rows;

use bregman_core::Discrete;

use crate::Error;

/// Draws exactly if the states can be listed, and otherwise by Gibbs sampling.
pub(crate) fn sample(model: &impl Discrete, rows: usize, seed: u64) -> Result<Draws, Error> {
    match Enumeration::new(model) {
        Err(Error::TooManyStates { .. }) => Gibbs::new().sample(model, rows, seed),
        listed => listed?.sample(rows, seed),
    }
}

/// Sums over the states if they can be listed, and otherwise anneals.
pub(crate) fn log_normalizer(model: &impl Discrete, seed: u64) -> Result<LogNormalizer, Error> {
    match Enumeration::new(model) {
        Err(Error::TooManyStates { .. }) => Annealing::new().log_normalizer(model, seed),
        listed => listed?.log_normalizer(seed),
    }
}
