//! The inside of the `bregman` command.
//!
//! This library exists for the command and its tests. It is not a public interface, and may
//! change in any release.
#![doc(hidden)]

pub mod commands;
pub mod context;
pub mod decomposition;
pub mod families;
pub mod flags;
pub mod model;
pub mod outputs;
pub mod plot;
pub mod progress;

use bregman_io::{alignment, archive, input, limits, output, table, wording};
