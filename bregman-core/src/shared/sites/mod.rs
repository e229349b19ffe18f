//! The site-wise pass for binary rows: one regression of every column on all the others.

mod pass;
mod table;

pub use pass::{Predictors, SiteRows, Summand};
pub use table::SiteTable;
