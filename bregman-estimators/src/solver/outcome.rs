use std::ops::ControlFlow;

use crate::Stop;

/// Hears of each step of one fit, and ends it by returning `Break`.
pub(crate) type Watch<'a> = dyn FnMut(&Progress<'_>) -> ControlFlow<()> + 'a;

/// The watch of a fit that has none.
pub(crate) fn unwatched(_: &Progress<'_>) -> ControlFlow<()> {
    ControlFlow::Continue(())
}

/// Where the solver stands.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// Evaluations of the objective so far.
    pub passes: usize,
    /// The objective.
    pub objective: f64,
    /// The largest absolute entry of its gradient.
    pub gradient_norm: f64,
    /// The model's parameters, followed by c = −ln Z if the method estimates it.
    ///
    /// It is empty in a [`Solution`], and in the steps of [`NodeWise`](crate::NodeWise).
    pub parameters: &'a [f64],
}

impl Progress<'_> {
    /// The same without the parameters, so that it can be kept.
    pub fn detached(&self) -> Progress<'static> {
        Progress {
            passes: self.passes,
            objective: self.objective,
            gradient_norm: self.gradient_norm,
            parameters: &[],
        }
    }
}

/// Where the solver ended, and why.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[must_use = "the solver may not have converged"]
pub struct Solution {
    /// Why it stopped.
    pub stop: Stop,
    /// Its last state.
    pub progress: Progress<'static>,
}
