//! Writing results without losing anything.

mod destination;
mod formats;

pub use destination::{Destination, Destinations};
pub use formats::{CsvWriter, number, svg_text, write_npy, write_npy_header};
