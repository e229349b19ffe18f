//! Weighted rows, their folds and their units.

mod folds;
mod rows;
mod samples;
mod scaling;

pub use folds::Folds;
pub use rows::{RowBuffer, Rows};
pub use samples::Samples;
pub use scaling::Scaling;
