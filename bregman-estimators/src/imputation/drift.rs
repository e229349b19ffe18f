//! Whether noisy iterates are still on their way, or only jitter about a fixed point.
//!
//! Take their means A, B and C over three windows in a row. Under a drift the moves B − A and
//! C − B point the same way. Once it is lost in the noise they tend to point against each other,
//! since B's noise enters them with opposite signs. So the test needs no tolerance.

use bregman_core::kernel::simd::{add_scaled, dot};

/// Rounds in the first window. Each next one has one more, so that a slow drift still shows.
const FIRST_WINDOW: usize = 2;

#[derive(Debug, Default)]
pub(super) struct Drift {
    windows: usize,
    /// The sum and the number of the iterates in the open window.
    sum: Vec<f64>,
    count: usize,
    /// The mean over the last full window, and its move from the one before.
    mean: Vec<f64>,
    moved: Vec<f64>,
}

impl Drift {
    /// Takes the next iterate. If the drift has ended, returns the mean over the last window.
    pub fn settles_with(&mut self, iterate: &[f64]) -> Option<&[f64]> {
        let len = FIRST_WINDOW + self.windows;
        self.sum.resize(iterate.len(), 0.0);
        add_scaled(&mut self.sum, 1.0, iterate);
        self.count += 1;
        if self.count < len {
            return None;
        }
        let mean: Vec<f64> = self.sum.drain(..).map(|sum| sum / len as f64).collect();
        let moved: Vec<f64> = mean
            .iter()
            .zip(&self.mean)
            .map(|(new, old)| new - old)
            .collect();
        let turned = self.windows >= 2 && dot(&moved, &self.moved) <= 0.0;
        (self.mean, self.moved) = (mean, moved);
        (self.windows, self.count) = (self.windows + 1, 0);
        turned.then_some(&self.mean)
    }
}
