#![doc = include_str!("../README.md")]

mod error;
mod features;
mod moment;
mod score;
mod target;

pub use bregman_core::{Rows, Samples};
pub use bregman_tensor::{self as tensor, faer};
pub use error::{Error, Result, Warning};
pub use features::{Directions, FeatureFit, Features};
pub use moment::{Control, CrossMoments, MomentOperator, Moments};
pub use score::{DerivativeScore, ExpertScore, GaussianScore, MAX_ORDER, Score};
pub use target::Target;
