//! Cross-moments E\[y S_m(x)\].

mod control;
mod dense;

mod estimate;
mod frame;
mod operator;
mod summation;

pub use control::Control;
pub use dense::CrossMoments;

pub use estimate::Moments;
pub(crate) use frame::Frame;
pub use operator::MomentOperator;
