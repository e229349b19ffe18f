//! Cells so far out that they decide a fit.

use super::dataset::Dataset;
use crate::wording::{count, number, quoted, some_of};
use crate::{Run, message};

/// With fewer cells, one may hold most of the variance by chance.
const LEAST_CELLS: f64 = 30.0;

impl Dataset<f64> {
    /// Names each cell that gives its column over half of its variance, unless a row may stand for many.
    pub fn warn_of_far_cells(&self, run: &Run) {
        if !self.design.weights.is_empty() && !self.design.is_survey {
            return;
        }
        let d = self.columns();
        let cells = |column: usize| self.values.iter().copied().skip(column).step_by(d);
        // Sums from a column's first cell do not cancel, however large its mean is.
        let origins = Vec::from_iter((0..d).map(|j| cells(j).find(|x| !x.is_nan()).unwrap_or(0.0)));
        let mut sums = vec![[0f64; 5]; d];
        for row in self.values.chunks_exact(d) {
            for ((x, origin), sums) in row.iter().zip(&origins).zip(&mut sums) {
                let (x, [n, sum, squares, low, high]) = (x - origin, *sums);
                if !x.is_nan() {
                    *sums = [n + 1.0, sum + x, squares + x * x, low.min(x), high.max(x)];
                }
            }
        }
        let far = |(column, &[n, sum, squares, low, high]): (usize, &[f64; 5])| {
            let end = if sum / n - low > high - sum / n {
                low
            } else {
                high
            };
            let is_far = (end - sum / n).powi(2) > 0.5 * (squares - sum * sum / n);
            if !(is_far && n >= LEAST_CELLS && self.schema.levels(column).is_empty()) {
                return None;
            }
            let row = cells(column).position(|x| x - origins[column] == end)?;
            let (value, name) = (
                number(self.values[row * d + column]),
                quoted(&self.schema.names()[column]),
            );
            Some(format!(
                "{value} in {name} ({} {})",
                self.origin.lines.unit,
                self.line(row)
            ))
        };
        let found = Vec::from_iter(sums.iter().enumerate().filter_map(far));
        if !found.is_empty() {
            let (many, named) = (count(found.len(), "column"), some_of(found));
            run.warn(message!(
                (self.source()) ": one cell has over half of the variance of {many}, and may decide \
                 the result: {named}; correct a mistake, or transform a skewed column"
            ));
        }
    }
}
