//! Whether a fitted model is like its data.

mod margins;
mod mismatch;
mod screening;
mod side_by_side;

pub use mismatch::{Mismatch, Statistic};
pub use screening::Screening;
pub use side_by_side::{FitCheck, Profile};
