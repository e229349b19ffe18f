//! Products of experts.

mod density;
mod kind;
mod model;
mod start;

pub use kind::Expert;
pub use model::Experts;
