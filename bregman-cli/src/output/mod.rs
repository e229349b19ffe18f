//! Writing results without losing anything.

mod csv;
mod destination;
mod npy;

pub use csv::CsvWriter;
pub use destination::{Destination, Destinations};
pub use npy::{write_npy, write_npy_header};
