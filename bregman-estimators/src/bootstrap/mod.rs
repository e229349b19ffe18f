//! The spread of any statistic over resamples of the rows.

mod resample;
mod run;
mod tally;

pub use run::{Bootstrap, Resampled};
pub use tally::Variation;
