//! Writing tables and arrays.

mod csv;
mod drawn;
mod npy;
mod sink;

pub use crate::format::Format;
pub use csv::CsvWriter;
pub use drawn::write_table;
pub(crate) use npy::write_float_header;
pub(crate) use npy::write_npy_bytes;
pub use npy::{write_npy, write_npy_header};
pub use sink::Sink;
