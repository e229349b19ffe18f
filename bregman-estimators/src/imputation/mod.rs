//! Fitting tables with missing cells.

mod acceleration;
mod filling;
mod gaps;
mod normal;
mod outcome;
mod prediction;
mod reals;
mod rounds;
mod settings;
mod states;
mod tuning;

pub(crate) use filling::{Filling, Plan};
pub(crate) use gaps::{Gaps, cell, marked};
pub use outcome::Imputed;
pub use prediction::Prediction;
pub(crate) use prediction::value;
pub use settings::Imputation;
