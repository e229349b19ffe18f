//! The `bregman` command: flags, the terminal, destinations and exit statuses.
//!
//! It is a library only so that the Python package can install the same command.

mod commands;
mod flags;
mod outputs;
mod progress;
mod terminal;

pub use commands::main;
