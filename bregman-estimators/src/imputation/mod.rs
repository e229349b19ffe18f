//! Fitting tables with missing cells.

mod acceleration;
mod filling;
mod gaps;
mod normal;
mod outcome;
mod reals;
mod rounds;
mod settings;
mod states;
mod tuning;

pub(crate) use filling::{Filling, Plan};
pub(crate) use gaps::Gaps;
pub use outcome::Imputed;
pub use settings::Imputation;
