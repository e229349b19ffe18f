//! Opening inputs: files or standard input, plain or gzipped, as text or NumPy arrays.

mod lines;
pub mod npy;
mod signatures;
mod source;
mod watched;

pub use lines::Lines;
pub use source::{Frame, Input, Labels, ReadAt, parse_encoding};
pub(crate) use watched::{BYTES_PER_BYTE, Watch};
