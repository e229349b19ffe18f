//! Gaussian kernels at fixed centres: the basis of the kernel model and of density ratios.

use rand::RngExt;

use crate::kernel::elementary::vectorised;
use crate::kernel::linalg::{multiply, view, view_mut};
use crate::kernel::simd::dot;
use crate::{Samples, Stream};

/// Kernels below e⁻⁸⁰ are zero, so that products of a few never become slow subnormals.
const LEAST_EXPONENT: f64 = -80.0;

/// The functions exp(−‖x − z‖²/(2·width²)), one for each centre z.
#[derive(Debug, Clone, PartialEq)]
pub struct RadialBasis {
    columns: usize,
    centres: Vec<f64>,
    squared_norms: Vec<f64>,
    width: f64,
}

impl RadialBasis {
    /// Kernels at the row-major `centres`, of which there may be none.
    pub fn new(columns: usize, centres: Vec<f64>, width: f64) -> Self {
        Self {
            columns,
            squared_norms: centres.chunks_exact(columns).map(|z| dot(z, z)).collect(),
            centres,
            width,
        }
    }

    /// The number of kernels.
    pub fn count(&self) -> usize {
        self.squared_norms.len()
    }

    /// The centres, one a row.
    pub fn centres(&self) -> &[f64] {
        &self.centres
    }

    /// The standard deviation of each kernel.
    pub fn width(&self) -> f64 {
        self.width
    }

    /// Writes every kernel at the row-major `rows` to `out`, one kernel after another.
    pub fn evaluate(&self, rows: &[f64], out: &mut [f64]) {
        if out.is_empty() {
            return;
        }
        let len = rows.len() / self.columns;
        let (centres, points) = (view(&self.centres, self.columns), view(rows, self.columns));
        multiply(view_mut(out, len), centres, points.transpose());
        let squared_norm = |x: &[f64]| x.iter().map(|x| x * x).sum();
        let norms: Vec<f64> = rows.chunks_exact(self.columns).map(squared_norm).collect();
        let rate = self.width.powi(-2);
        vectorised(
            #[inline(always)]
            |math| {
                for (kernel, own_norm) in out.chunks_exact_mut(len).zip(&self.squared_norms) {
                    for (value, norm) in kernel.iter_mut().zip(&norms) {
                        let exponent = rate * math.mul_add(-0.5, norm + own_norm, *value);
                        // A row that overflows gives NaN here, and so zero too.
                        *value = if exponent > LEAST_EXPONENT {
                            math.exp(if exponent < 0.0 { exponent } else { 0.0 })
                        } else {
                            0.0
                        };
                    }
                }
            },
        );
    }
}

/// Up to `count` distinct rows of real `data`, drawn in proportion to their weights.
pub fn draw_centres(data: &Samples, count: usize, rng: &mut Stream) -> Vec<f64> {
    let (rows, weights) = data.distinct();
    // The first arrivals of exponential clocks are a weighted draw without replacement.
    let arrival = |(row, weight): (usize, f64)| (-(-rng.random::<f64>()).ln_1p() / weight, row);
    let mut arrivals: Vec<_> = rows.into_iter().zip(weights).map(arrival).collect();
    if count < arrivals.len() {
        arrivals.select_nth_unstable_by(count, |a, b| a.0.total_cmp(&b.0));
        arrivals.truncate(count);
    }
    let cells = |&(_, row): &(f64, usize)| data.rows().block(row..row + 1).reals();
    arrivals.iter().flat_map(cells).copied().collect()
}

/// The median distance between distinct row-major `points`, or 1 if there are not two.
pub fn median_distance(points: &[f64], columns: usize) -> f64 {
    const ENOUGH_POINTS: usize = 256;
    let stride = (points.len() / columns).div_ceil(ENOUGH_POINTS).max(1);
    let points: Vec<&[f64]> = points.chunks_exact(columns).step_by(stride).collect();
    let mut squares = Vec::new();
    for (index, a) in points.iter().enumerate() {
        let square = |b: &&[f64]| a.iter().zip(*b).map(|(a, b)| (a - b).powi(2)).sum::<f64>();
        squares.extend(points[..index].iter().map(square).filter(|&s| s > 1e-100));
    }
    if squares.is_empty() {
        return 1.0;
    }
    let middle = squares.len() / 2;
    squares
        .select_nth_unstable_by(middle, f64::total_cmp)
        .1
        .sqrt()
}
