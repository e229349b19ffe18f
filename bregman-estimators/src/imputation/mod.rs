//! Fitting discrete tables with missing cells.

mod chains;
mod drift;
mod rounds;

pub use rounds::{Imputation, Imputed};
