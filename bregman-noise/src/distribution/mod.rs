//! The single distributions, and what each must do to be a mixture's component.

mod bernoulli;
mod categorical;
mod covariance;
mod family;
mod gaussian;
mod guide_table;

pub use bernoulli::Bernoulli;
pub use categorical::Categorical;
pub(crate) use family::Family;
pub use gaussian::Gaussian;
pub(crate) use guide_table::{GuideTable, normalised};
