//! Standard errors, intervals and p-values of a fit, by the sandwich formula.

mod edge;
mod estimate;
mod floor;
pub(crate) mod hessian;
mod incomplete;
mod minimum;
mod multiplicity;
mod network;
mod sandwich;
pub(crate) mod student;
mod support;
mod sweep;

pub use edge::{EdgeTest, EdgeTests, Untested};
pub use estimate::Estimate;
pub(crate) use estimate::check_level;
pub use multiplicity::Adjustment;
pub use sandwich::Uncertainty;
