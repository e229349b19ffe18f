//! Cross-moments E\[y S_m(x)\].

mod control;
mod dense;
mod descent;
mod estimate;
mod frame;
mod operator;
mod summation;
mod units;

pub use control::Control;
pub use dense::CrossMoments;
pub(crate) use descent::step_unknowns;
pub use estimate::Moments;
pub(crate) use frame::Frame;
pub use operator::MomentOperator;
pub(crate) use summation::Summation;
pub(crate) use units::unit_terms;
