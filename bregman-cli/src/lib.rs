//! The inside of the `bregman` command.
//!
//! This library exists for the command and its tests. It is not a public interface, and may
//! change in any release.
#![doc(hidden)]

pub mod alignment;
pub mod archive;
pub mod commands;
pub mod context;
pub mod decomposition;
pub mod families;
pub mod input;
pub mod limits;
pub mod model;
pub mod output;
pub mod plot;
pub mod progress;
pub mod table;
pub mod wording;
