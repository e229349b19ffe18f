//! Score tensors and their weighted sums over rows.

mod adapters;
mod derivatives;
mod experts;
mod gaussian;
mod hermite;
mod power_sums;
mod traits;

pub use derivatives::DerivativeScore;
pub use experts::ExpertScore;
pub use gaussian::GaussianScore;
pub(crate) use hermite::hermite_pair;
pub(crate) use power_sums::{Plan, live_accumulators};
pub use traits::{MAX_ORDER, Score};
pub(crate) use traits::{check_order, check_rows};
