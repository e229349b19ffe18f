//! Fitting a sum of experts a few at a time (Eq. 15).

mod options;
mod outcome;
mod run;
mod stage;

pub use options::Boosting;
pub use outcome::{Boosted, BoostingStage};
