//! What models, noise, perturbations and objectives can do.

mod additive;
mod contrast;
mod derivative_check;
mod differentiable;
mod discrete;
mod gradient_check;
mod layout;
mod model;
mod objective;

pub use additive::Additive;
pub use contrast::{Noise, Perturbation};
pub use derivative_check::derivative_error;
pub use differentiable::{Differentiable, Order};
pub use discrete::Discrete;
pub use gradient_check::{gradient_error, model_gradient_error};
pub use layout::{Group, Layout, Role};
pub use model::{Model, Preparation};
pub use objective::{Objective, Preconditioner, Ridge};
