//! Products of experts.

mod additive;
mod block;
mod density;
mod draws;
mod footprint;
mod kind;
mod likelihood;
mod matrices;
mod model;
mod preconditioner;
mod prior;
mod rotation;
#[cfg(feature = "serde")]
mod saved;
mod sources;
mod standardised;
mod start;
mod whitened;
mod whitening;

pub use kind::Expert;
pub use model::Experts;
pub use sources::Sources;
