//! The graphical lasso (Friedman, Hastie and Tibshirani, 2008).

use bregman_core::kernel::elementary::vectorised;
use bregman_core::kernel::linalg::Cholesky;
use bregman_core::kernel::pairs;
use bregman_core::kernel::simd::dot;
use bregman_core::shared::moments::Moments;

/// Past these sweeps the general solver takes over, and judges the result.
const MOST_SWEEPS: usize = 200;
/// Rows of the estimate are padded to a multiple of this, so that no sum has a scalar tail.
const LANES: usize = 4;

/// Minimises tr SK − ln |K| + λ·Σ|Kᵢⱼ| over i ≠ j, by a lasso regression for each column in turn.
pub(crate) struct GraphicalLasso {
    mean: Vec<f64>,
    covariance: Vec<f64>,
    /// The estimate of K⁻¹. It is positive definite, and within `reach` of the covariance.
    fitted: Vec<f64>,
    reach: f64,
    /// Row j has the regression of column j on the others.
    slopes: Vec<f64>,
}

impl GraphicalLasso {
    /// Starts with no edge. A constant column gets a variance of 1.
    pub fn new(moments: Moments) -> Self {
        let (d, mut covariance) = (moments.mean.len(), moments.covariance);
        let width = d.next_multiple_of(LANES);
        let mut fitted = vec![0.0; d * width];
        for (j, variance) in covariance.iter_mut().step_by(d + 1).enumerate() {
            *variance += f64::from(*variance == 0.0);
            fitted[j * (width + 1)] = *variance;
        }
        let mut lasso = Self {
            mean: moments.mean,
            covariance,
            fitted,
            reach: 0.0,
            slopes: vec![0.0; d * d],
        };
        lasso.reach = lasso.top();
        lasso
    }

    /// The least λ that leaves no edge.
    pub fn top(&self) -> f64 {
        let d = self.mean.len();
        let sizes = pairs::all(d).map(|(i, j)| self.covariance[i * d + j].abs());
        sizes.fold(0.0, f64::max)
    }

    /// The least deviance that any λ could give, unless the covariance is singular.
    pub fn floor(&self) -> Option<f64> {
        let d = self.mean.len();
        Some(d as f64 + Cholesky::new(&self.covariance, d)?.log_determinant())
    }

    /// Sweeps until no entry of K⁻¹ moves by `tolerance`, or `go_on` says no.
    pub fn solve(&mut self, lambda: f64, tolerance: f64, go_on: &dyn Fn() -> bool) {
        // Rounding must not let an edge in at the top.
        let lambda = (lambda * (1.0 + 1e-12)).min(self.top());
        // A step toward the covariance keeps both properties, which the sweeps need.
        let share = (lambda / self.reach).min(1.0);
        let d = self.mean.len();
        let mut column = vec![0.0; d.next_multiple_of(LANES)];
        for (row, targets) in self
            .fitted
            .chunks_mut(column.len())
            .zip(self.covariance.chunks(d))
        {
            for (fitted, covariance) in row.iter_mut().zip(targets) {
                *fitted = covariance + share * (*fitted - covariance);
            }
        }
        self.reach = lambda;
        for _ in 0..MOST_SWEEPS {
            let moved = vectorised(
                #[inline(always)]
                |_| {
                    let mut moved = 0f64;
                    for j in 0..d {
                        moved = moved.max(self.regress(j, tolerance, &mut column));
                    }
                    moved
                },
            );
            if moved < tolerance || !go_on() {
                break;
            }
        }
    }

    /// Solves for one column of K⁻¹, and says how far it moved.
    #[inline(always)]
    fn regress(&mut self, j: usize, tolerance: f64, column: &mut [f64]) -> f64 {
        let (d, width) = (self.mean.len(), column.len());
        let (lambda, fitted) = (self.reach, &mut self.fitted);
        let (slopes, target) = (&mut self.slopes[j * d..][..d], &self.covariance[j * d..]);
        column.fill(0.0);
        for k in (0..d).filter(|&k| slopes[k] != 0.0) {
            add(column, slopes[k], &fitted[k * width..]);
        }
        let mut enough = None;
        for _ in 0..5 * MOST_SWEEPS {
            let mut largest = 0f64;
            for k in 0..d {
                let gap = target[k] - column[k];
                if k == j || (slopes[k] == 0.0 && gap.abs() <= lambda) {
                    continue;
                }
                let variance = fitted[k * (width + 1)];
                let pull = gap + variance * slopes[k];
                let slope = (pull - pull.clamp(-lambda, lambda)) * variance.recip();
                let step = slope - std::mem::replace(&mut slopes[k], slope);
                largest = largest.max((step * variance).abs());
                add(column, step, &fitted[k * width..]);
            }
            // The other columns will move this one again.
            if largest < *enough.get_or_insert(tolerance.max(0.2 * largest.min(0.1 * lambda))) {
                break;
            }
        }
        let mut moved = 0f64;
        for k in (0..d).filter(|&k| k != j) {
            moved = moved.max((column[k] - fitted[j * width + k]).abs());
            (fitted[j * width + k], fitted[k * width + j]) = (column[k], column[k]);
        }
        moved
    }

    fn precision(&self) -> Vec<f64> {
        let (d, mut precision) = (self.mean.len(), self.slopes.clone());
        let fitted = self.fitted.chunks(d.next_multiple_of(LANES));
        for (j, (row, fitted)) in precision.chunks_mut(d).zip(fitted).enumerate() {
            let diagonal = (fitted[j] - dot(row, &fitted[..d])).recip();
            row.iter_mut().for_each(|slope| *slope *= -diagonal);
            row[j] = diagonal;
        }
        for (i, j) in pairs::all(d) {
            let mean = 0.5 * (precision[i * d + j] + precision[j * d + i]);
            (precision[i * d + j], precision[j * d + i]) = (mean, mean);
        }
        precision
    }

    /// tr SK − ln |K|, and the number of edges. `None` unless K is positive definite.
    pub fn deviance(&self) -> Option<(f64, usize)> {
        let (d, precision) = (self.mean.len(), self.precision());
        let volume = Cholesky::new(&precision, d)?.log_determinant();
        let entries = precision.iter().filter(|&&entry| entry != 0.0).count();
        Some((
            dot(&self.covariance, &precision) - volume,
            (entries - d) / 2,
        ))
    }

    /// The linear terms, the diagonal of K, and −Kᵢⱼ for i < j. `None` unless K is positive definite.
    pub fn parameters(&self) -> Option<Vec<f64>> {
        let (d, precision) = (self.mean.len(), self.precision());
        Cholesky::new(&precision, d)?;
        let linear = precision.chunks(d).map(|row| dot(row, &self.mean));
        let diagonal = precision.iter().copied().step_by(d + 1);
        let couplings = pairs::all(d).map(|(i, j)| 0.0 - precision[i * d + j]);
        Some(linear.chain(diagonal).chain(couplings).collect())
    }
}

#[inline(always)]
fn add(sums: &mut [f64], factor: f64, terms: &[f64]) {
    let terms = terms.as_chunks::<LANES>().0;
    for (sums, terms) in sums.as_chunks_mut::<LANES>().0.iter_mut().zip(terms) {
        let old = *sums;
        *sums = std::array::from_fn(|lane| old[lane] + factor * terms[lane]);
    }
}
