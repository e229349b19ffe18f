//! The spread of any statistic over resamples of the rows.

mod run;
mod tally;
mod variety;

pub use run::{Bootstrap, Resampled};
pub use tally::Variation;
