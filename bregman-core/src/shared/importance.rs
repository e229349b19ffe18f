//! The effective sample size of importance weights.

use crate::kernel::simd::add_scaled;
use crate::math::{ln, log_sum_exp};

/// Sums over importance weights w, kept as logarithms so that they cannot overflow.
#[derive(Debug, Clone, Copy)]
pub struct LogWeights {
    /// ln Σw.
    pub sum: f64,
    /// ln Σw².
    pub squares: f64,
    /// The largest ln w.
    pub largest: f64,
}

impl LogWeights {
    /// The sums over no rows.
    pub const EMPTY: Self = Self {
        sum: f64::NEG_INFINITY,
        squares: f64::NEG_INFINITY,
        largest: f64::NEG_INFINITY,
    };

    /// From ln w at each row, and how many times each row counts.
    pub fn new(log_weights: &[f64], counts: &[f64]) -> Self {
        let mut terms = counts.to_vec();
        ln(&mut terms);
        let [sum, squares] = [(); 2].map(|()| {
            add_scaled(&mut terms, 1.0, log_weights);
            log_sum_exp(&terms)
        });
        let largest = (log_weights.iter().copied()).fold(f64::NEG_INFINITY, f64::max);
        Self {
            sum,
            squares,
            largest,
        }
    }

    /// Adds the rows of `other`.
    pub fn merge(&mut self, other: Self) {
        self.sum = log_sum_exp(&[self.sum, other.sum]);
        self.squares = log_sum_exp(&[self.squares, other.squares]);
        self.largest = self.largest.max(other.largest);
    }

    /// Kish's effective sample size (Σw)²/Σw², or 0 if no weight is positive and finite.
    pub fn effective_size(&self) -> f64 {
        let size = (2.0 * self.sum - self.squares).exp();
        if size.is_finite() { size } else { 0.0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merged_parts_give_the_size_of_the_whole_at_any_scale() {
        // The weights 1, 1 and 2 give 4²/6.
        for shift in [0.0, 2000.0, -2000.0] {
            let mut weights = LogWeights::new(&[shift], &[2.0]);
            weights.merge(LogWeights::new(&[shift + 2f64.ln()], &[1.0]));
            assert!((weights.effective_size() - 16.0 / 6.0).abs() < 1e-10);
        }
        assert_eq!(LogWeights::EMPTY.effective_size(), 0.0);
    }
}
