use crate::Stop;

/// Where the solver stands.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// Evaluations of the objective so far.
    pub passes: usize,
    /// The objective.
    pub objective: f64,
    /// The largest absolute entry of its gradient.
    pub gradient_norm: f64,
}

/// Where the solver ended, and why.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[must_use = "the solver may not have converged"]
pub struct Solution {
    /// Why it stopped.
    pub stop: Stop,
    /// Its last state.
    pub progress: Progress,
}
