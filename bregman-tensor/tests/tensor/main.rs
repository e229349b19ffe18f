//! The crate against explicit sums and planted models.

mod forms;
mod general;
mod incomplete;
mod monitor;
mod planted;
mod power;
mod symmetric;
