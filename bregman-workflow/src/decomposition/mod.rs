//! The results of `cp` and `features`: how they are saved, loaded and shown.

mod directions;
mod factors;
pub(crate) mod inputs;
mod ranks;
mod report;

use bregman_io::Run;
use bregman_io::archive::Archive;

pub use directions::{Directions, DirectionsMeta, DirectionsReport, HeldOut};
pub use factors::Factors;
pub use ranks::RankRow;
pub use report::Report;

use crate::Result;
use crate::report::Summary;

/// Whether the file holds one of these results, and not a model.
pub fn is_in(archive: &Archive) -> bool {
    matches!(archive.kind(), "cp" | "features")
}

/// Opens one, and repeats the warnings of the run that wrote it.
pub fn load(archive: Archive, run: &Run) -> Result<Box<dyn Summary>> {
    if archive.kind() == "cp" {
        let factors = Factors::load(archive)?;
        factors.report().repeat_warnings(run);
        return Ok(Box::new(factors));
    }
    let directions = Directions::load(archive)?;
    directions.report().repeat_warnings(run);
    Ok(Box::new(directions))
}
