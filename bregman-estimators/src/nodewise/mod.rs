//! A separate regression of each binary column on all the others.
//!
//! One pass over the rows gives every regression its loss and gradient. Between passes each one
//! works on a quadratic surrogate that costs nothing per row, and they need not keep in step.

mod cross_validation;
mod design;
mod ebic;
mod ensemble;
mod estimator;
mod memory;
mod regression;
mod surrogate;

pub use estimator::{NodeWise, Rule};
