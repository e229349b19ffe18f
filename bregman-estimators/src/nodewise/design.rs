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

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f64] {
        &self.cells[row * self.width..][..self.width]
    }
}
