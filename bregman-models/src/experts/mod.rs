//! Products of experts.

mod additive;
mod density;
mod draws;
mod footprint;
mod kind;
mod model;
mod start;

pub use kind::Expert;
pub use model::Experts;
