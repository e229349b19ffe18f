//! Models, generators and callbacks of a user's own.

mod bounded;
mod local;
#[cfg(feature = "serde")]
mod saved;
mod watching;
