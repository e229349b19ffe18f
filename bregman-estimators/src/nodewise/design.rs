//! What the regressions need to know of a table's columns.

use bregman_core::Samples;
use bregman_core::kernel::simd::Aligned;
use bregman_core::shared::moments::Moments;
use bregman_core::shared::states;

/// Each column's weight of zeros and of ones.
pub(super) struct Margins {
    zeros: Vec<f64>,
    ones: Vec<f64>,
}

impl Margins {
    pub fn new(data: &Samples) -> Self {
        let (zeros, ones) = states::zeros_and_ones(data);
        Self { zeros, ones }
    }

    pub fn columns(&self) -> usize {
        self.ones.len()
    }

    pub fn varies(&self, column: usize) -> bool {
        self.zeros[column] > 0.0 && self.ones[column] > 0.0
    }

    pub fn mean(&self, column: usize) -> f64 {
        self.ones[column] / (self.zeros[column] + self.ones[column])
    }

    pub fn deviation(&self, column: usize) -> f64 {
        let (zeros, ones) = (self.zeros[column], self.ones[column]);
        zeros.sqrt() * ones.sqrt() / (zeros + ones)
    }

    /// The log odds of a one. A constant column gets half a row in its unseen state.
    pub fn logit(&self, column: usize) -> f64 {
        let unseen = if self.varies(column) { 0.0 } else { 0.5 };
        (self.ones[column] + unseen).ln() - (self.zeros[column] + unseen).ln()
    }
}

/// For each column, whether both of its values occur more than once.
///
/// A row with a sampling weight is one observation, whatever that weight.
pub(super) fn repeated(data: &Samples) -> Vec<bool> {
    let (design, states, n) = (data.design(), data.rows().states(), data.columns());
    let repeats = |column: usize| {
        let mut counts = [0.0; 2];
        design.units().any(|unit| {
            for &(row, _) in unit.rows {
                counts[usize::from(states[row * n + column])] += unit.copies;
            }
            counts[0] > 1.0 && counts[1] > 1.0
        })
    };
    (0..n).map(repeats).collect()
}

/// The correlations of the columns, and last of a centred intercept, which has none.
pub(super) struct Correlations {
    cells: Aligned,
    /// The length of a row, padded to whole cache lines.
    pub width: usize,
}

impl Correlations {
    pub fn new(data: &Samples, margins: &Margins) -> Self {
        let n = data.columns();
        let products = Moments::new(data).covariance;
        let scale = |j: usize| {
            if margins.varies(j) {
                margins.deviation(j).recip()
            } else {
                0.0
            }
        };
        let scales: Vec<f64> = (0..n).map(scale).collect();
        let width = (n + 1).next_multiple_of(8);
        let mut cells = Aligned::zeros((n + 1) * width);
        for (i, row) in cells.chunks_mut(width).enumerate() {
            for j in (0..n).filter(|_| i < n) {
                row[j] = products[i * n + j] * scales[i] * scales[j];
            }
            row[i] = 1.0;
        }
        Self { cells, width }
    }

    /// Whether two columns are equal or opposite in every row.
    pub fn are_twins(&self, i: usize, j: usize) -> bool {
        self.row(i)[j].abs() > 1.0 - 1e-12
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f64] {
        &self.cells[row * self.width..][..self.width]
    }
}
