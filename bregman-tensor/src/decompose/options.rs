use crate::check::{allocate, positive, require};
use crate::error::Error;
use crate::monitor::Monitor;

/// Norms whose fourth powers, and the reciprocals of those, are far from overflow.
pub(super) const SAFE_NORMS: std::ops::Range<f64> = 1e-60..1e60;

/// Below this squared error, the loss has lost too many digits to cancellation to be reported.
pub(super) const REMEASURE: f64 = 1e-6;

#[derive(Clone, Debug)]
pub(super) struct Options {
    pub rank: usize,
    pub max_starts: usize,
    pub tolerance: f64,
    pub iterations: usize,
    pub non_negative: bool,
    pub seed: u64,
    pub monitor: Monitor,
}

impl Options {
    pub(super) fn check(&self, shape: &[usize]) -> Result<(), Error> {
        positive("the rank", self.rank)?;
        positive("the tensor's order", shape.len())?;
        positive("the number of starts", self.max_starts)?;
        positive("the number of iterations", self.iterations)?;
        require(
            (0.0..1.0).contains(&self.tolerance),
            "the tolerance",
            self.tolerance,
            "in [0, 1)",
        )?;
        let rows = shape.iter().sum();
        allocate(self.rank.checked_mul(rows), &[rows, self.rank]).map(drop)
    }
}
