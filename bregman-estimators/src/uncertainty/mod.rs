//! Standard errors, intervals and p-values of a fit, by the sandwich formula.

mod estimate;
mod hessian;
mod multiplicity;
mod sandwich;
mod support;

pub use estimate::Estimate;
pub(crate) use estimate::check_level;
pub use multiplicity::Adjustment;
pub use sandwich::Uncertainty;
