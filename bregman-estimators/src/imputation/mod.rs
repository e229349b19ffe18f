//! Fitting discrete tables with missing cells.

mod chains;
mod drift;
mod outcome;
mod rounds;

pub use outcome::Imputed;
pub use rounds::Imputation;
