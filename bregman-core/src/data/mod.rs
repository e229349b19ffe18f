//! Weighted rows and the domain they live on.

mod domain;
mod folds;
mod rows;
mod samples;
mod scaling;

pub use domain::Domain;
pub use folds::Folds;
pub use rows::{RowBuffer, Rows};
pub use samples::Samples;
pub use scaling::Scaling;
