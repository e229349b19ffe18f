use bregman_core::{Monitor, Samples, check};
use bregman_tensor::SymmetricTensor;

use crate::error::Error;
use crate::score::Score;

/// The rows between two reports. Each part pays again for the score's change of coordinates.
const PART: usize = 1 << 15;

/// Weighted sums of a score's tensors over all the rows, with progress.
pub(crate) struct Summation<'a> {
    pub score: &'a dyn Score,
    pub data: &'a Samples,
    pub order: usize,
    pub monitor: &'a Monitor,
}

impl Summation<'_> {
    /// Σ `coefficients[r]`·S_m(row r), for m from 1 to the order.
    pub(super) fn sums(&self, coefficients: &[f64]) -> Result<Vec<SymmetricTensor>, Error> {
        let mut totals = Vec::new();
        for (index, part) in coefficients.chunks(PART).enumerate() {
            let start = index * PART;
            (self.monitor).report("summing moments", start, Some(self.data.len()))?;
            let rows = self.data.rows().block(start..start + part.len());
            let mut sums = self.score.weighted_sums(rows, part, self.order)?;
            check::length("score tensors", self.order, sums.len())?;
            for (sum, total) in sums.iter_mut().zip(totals) {
                *sum = sum.add_scaled(1.0, &total)?;
            }
            totals = sums;
        }
        Ok(totals)
    }
}
