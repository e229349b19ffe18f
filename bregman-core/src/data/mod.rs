//! Weighted rows, their sampling design, their folds and their scales.

mod design;
mod folds;
mod matrices;
mod rows;
mod samples;
mod sampling;
mod scaling;

pub use design::{Design, Unit};
pub use folds::Folds;
pub use rows::{RowBuffer, Rows};
pub use samples::Samples;
pub use scaling::Scaling;
