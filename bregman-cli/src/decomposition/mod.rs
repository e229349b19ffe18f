//! The results of `cp` and `features`: how they are saved, loaded and shown.

mod directions;
mod factors;
mod report;

use anyhow::Result;

pub use directions::{Directions, DirectionsMeta, DirectionsReport};
pub use factors::Factors;
pub use report::Report;

use crate::archive::Archive;
use crate::context::{Context, Outcome};

/// Whether the file holds one of these results, and not a model.
pub fn is_in(archive: &Archive) -> bool {
    matches!(archive.kind(), "cp" | "features")
}

/// Repeats the warnings and the summary of the run that wrote the file.
pub fn show(archive: Archive, context: &Context) -> Result<Outcome> {
    if archive.kind() == "cp" {
        let factors = Factors::load(archive)?;
        factors.report().repeat_warnings(context);
        return factors.present(context);
    }
    let directions = Directions::load(archive)?;
    directions.report().repeat_warnings(context);
    directions.present(context)
}
