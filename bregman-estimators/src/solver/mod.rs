//! Minimising a smooth objective, with or without an L1 penalty, by preconditioned L-BFGS.

mod history;
mod lbfgs;
mod line_search;
mod outcome;
mod settings;
mod sparse;
pub(crate) mod sweep;

pub use outcome::{Progress, Solution};
pub(crate) use outcome::{Watch, unwatched};
pub use settings::Solver;
pub(crate) use sparse::{Descent, GraphicalLasso, Lasso};
