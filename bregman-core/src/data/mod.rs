//! Weighted rows and the domain they live on.

mod domain;
mod folds;
mod rows;
mod samples;

pub use domain::Domain;
pub use folds::Folds;
pub use rows::{RowBuffer, Rows};
pub use samples::Samples;
