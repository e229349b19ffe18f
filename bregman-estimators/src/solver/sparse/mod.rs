//! Minimising a smooth objective plus an L1 penalty, with exact zeros.
//!
//! Each step is one of L-BFGS on a *face*: the groups that are not zero, and those whose gradient
//! is strong enough to pull them from zero. All others are screened out of the linear algebra. A
//! group that the step would carry through zero stops there.

mod descent;
mod face;
mod glasso;
mod lasso;

pub(crate) use descent::Descent;
pub(crate) use glasso::GraphicalLasso;
pub(crate) use lasso::Lasso;
