//! What models, noise, perturbations and objectives can do.

mod additive;
mod conditionals;
mod differentiable;
mod discrete;
mod fast_paths;
mod imputable;
mod layout;
mod model;
mod network;
mod noise;
mod objective;
mod perturbation;

pub use additive::Additive;
pub use conditionals::{Conditionals, Sweep};
pub use differentiable::{Differentiable, Order};
pub use discrete::Discrete;
pub use fast_paths::{FastPaths, LowPrecision};
pub use imputable::{CellLaw, CellLaws, GapLaw, Imputable};
pub use layout::{Group, Layout, Role};
pub use model::{Model, Preparation};
pub use network::{EdgeScale, Network};
pub use noise::Noise;
pub use objective::{Objective, Preconditioner, Ridge, RunAway};
pub use perturbation::Perturbation;
