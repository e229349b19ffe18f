//! Paths of penalties, and the choice of one from the data.

mod auto;
mod cross_validation;
mod dispersion;
mod ebic;
mod gaussian_ebic;
mod grid;
mod memory;
mod outcome;
mod path;
mod select;
mod splits;
mod tuning;
mod walk;

pub(crate) use grid::Grid;
pub(crate) use outcome::best;
pub use outcome::{Candidate, Selected};
pub use path::L1Path;
pub(crate) use tuning::Criterion;
pub use tuning::Tuning;
