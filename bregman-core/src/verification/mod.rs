//! Finite-difference checks of the derivatives that a model or an objective claims.

mod derivatives;
mod gradient;

pub use derivatives::derivative_error;
pub use gradient::{gradient_error, model_gradient_error};
