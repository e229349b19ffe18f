//! Several estimators on one data set, ranked by one score on held-out rows.

mod contest;
pub mod held_out;
mod incomplete;
mod standing;

pub use contest::Comparison;
pub use standing::{Marks, Standing};
