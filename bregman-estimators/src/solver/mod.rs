//! Minimising a smooth objective by preconditioned L-BFGS.

mod history;
mod lbfgs;
mod line_search;
mod outcome;
mod settings;

pub use outcome::{Progress, Solution, Stop};
pub use settings::Solver;
