//! Reads tables and alignments, and writes and opens result files.
//!
//! The hidden modules serve the other crates of `bregman`, and may change in any release.

mod error;
mod format;
mod message;
mod run;
mod schema;

#[doc(hidden)]
pub mod alignment;
#[doc(hidden)]
pub mod archive;
#[doc(hidden)]
pub mod input;
#[doc(hidden)]
pub mod limits;
#[doc(hidden)]
pub mod options;
#[doc(hidden)]
pub mod output;
#[doc(hidden)]
pub mod table;
#[doc(hidden)]
pub mod wording;

pub use error::{Error, ErrorKind, Result, Within};
#[doc(hidden)]
pub use format::Format;
pub use limits::Memory;
pub use message::{Hint, Message};
pub use run::{Observer, Run};
pub use schema::{Kind, Schema};
