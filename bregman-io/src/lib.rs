#![doc = include_str!("../README.md")]

mod error;
mod format;
mod memory;
mod message;
mod read;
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

pub use bregman_core::Samples;
#[doc(hidden)]
pub use error::Within;
pub use error::{Error, ErrorKind, Result};
#[doc(hidden)]
pub use format::Format;
pub use memory::Memory;
pub use message::{Hint, Message};
pub use read::{read_alignment, read_table};
pub use run::{Observer, Run};
pub use schema::{Kind, Schema};
#[doc(inline)]
pub use table::{Decimal, Delimiter, Missing, TableOptions, Thousands};
