//! Exponential families whose features the user gives.

mod coefficients;
mod continuous;
mod discrete;
#[cfg(feature = "dual")]
mod dual;
mod gram;
mod local;
mod local_conditionals;
mod local_objective;
mod row_features;

pub use continuous::ContinuousFamily;
pub use discrete::DiscreteFamily;
pub use local::Changes;
pub use row_features::RowFeatures;
