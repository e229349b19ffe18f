//! The log ratio of the columns' own laws, as if the columns were independent.
//!
//! Kernels have one width in every column, so they miss a difference of shape in one column among
//! many. This sees it at any width.

use bregman_core::Samples;

use super::folds::Dealt;

/// The most rows of a part from which the knots are taken.
const SORTED_ROWS: usize = 256;
/// In fewer columns kernels see the same shapes, and fit them more smoothly.
const LEAST_COLUMNS: usize = 4;
const MOST_KNOTS: f64 = 24.0;

/// A sum of functions of single columns, each linear between its knots and flat beyond them.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Margins(Vec<Curve>);

#[derive(Debug, Clone, PartialEq)]
struct Curve {
    column: usize,
    knots: Vec<f64>,
    values: Vec<f64>,
}

/// The knot before `x`, of two or more, and how far `x` is toward the next.
fn place(knots: &[f64], x: f64) -> (usize, f64) {
    let before = knots[1..knots.len() - 1].partition_point(|&knot| knot <= x);
    let along = (x - knots[before]) / (knots[before + 1] - knots[before]);
    (before, along.clamp(0.0, 1.0))
}

/// Quantiles of a column in both samples together.
fn knots(dealt: &Dealt, column: usize) -> Vec<f64> {
    let parts = dealt.folds.as_flattened().iter();
    let mut cells = Vec::new();
    for part in parts {
        let rows = part.rows().real_rows();
        let some = rows.step_by(part.len().div_ceil(SORTED_ROWS));
        cells.extend(some.map(|row| row[column]));
    }
    cells.sort_by(f64::total_cmp);
    let rows = dealt.rows[0].min(dealt.rows[1]);
    let count = (1.5 * rows.cbrt()).min(MOST_KNOTS) as usize;
    // Rounding both ways gives a column the same knots when its sign is changed.
    let quantile = |k: usize| {
        let at = (2 * k + 1) * (cells.len() - 1);
        0.5 * (cells[at / (2 * count)] + cells[at.div_ceil(2 * count)])
    };
    let mut knots = Vec::from_iter((0..count).map(quantile));
    knots.dedup();
    knots
}

/// The weight of the rows near each knot.
fn histogram(part: &Samples, column: usize, knots: &[f64]) -> Vec<f64> {
    let mut sums = vec![0.0; knots.len()];
    for (row, weight) in part.rows().real_rows().zip(part.weights()) {
        let (before, along) = place(knots, row[column]);
        sums[before] += weight * (1.0 - along);
        sums[before + 1] += weight * along;
    }
    sums
}

/// The log ratio of two histograms of this many independent rows, if they differ beyond chance.
fn log_ratios(sums: [Vec<f64>; 2], rows: [f64; 2], columns: usize) -> Option<Vec<f64>> {
    let [above, below] = sums.map(|sums| {
        let total: f64 = sums.iter().sum();
        Vec::from_iter(sums.iter().map(|sum| sum / total))
    });
    let (noise, knots) = (rows[0].recip() + rows[1].recip(), above.len() as f64);
    let pairs = || above.iter().zip(&below);
    let square = |(a, b): (&f64, &f64)| (a - b).powi(2) / (0.5 * (a + b + noise) * noise);
    let chi_squared: f64 = pairs().map(square).sum();
    let is_real = chi_squared > knots + 6.0 + 2.0 * (columns as f64).ln();
    let smoothed = |(a, b): (&f64, &f64)| ((a + 0.5 * noise) / (b + 0.5 * noise)).ln();
    is_real.then(|| pairs().map(smoothed).collect())
}

impl Margins {
    /// Fitted without each fold in turn, and last to all the rows.
    pub fn cross_fitted(dealt: &Dealt) -> Vec<Self> {
        let (folds, columns) = (dealt.folds.len(), dealt.folds[0][0].columns());
        let mut fits = vec![Self::default(); folds + 1];
        for column in (0..columns).filter(|_| columns >= LEAST_COLUMNS) {
            let knots = knots(dealt, column);
            if knots.len() < 2 {
                continue;
            }
            let count = |part| histogram(part, column, &knots);
            let histograms = [0, 1].map(|side| Vec::from_iter(dealt.parts(side).map(count)));
            for (held, fit) in fits.iter_mut().enumerate() {
                let kept = || (0..folds).filter(move |&fold| fold != held);
                let sums = histograms.each_ref().map(|parts| {
                    let at = |knot: usize| kept().map(|fold| parts[fold][knot]).sum();
                    (0..knots.len()).map(at).collect()
                });
                let rows = (dealt.rows).map(|rows| rows * kept().count() as f64 / folds as f64);
                fit.0
                    .extend(log_ratios(sums, rows, columns).map(|values| Curve {
                        column,
                        knots: knots.clone(),
                        values,
                    }));
            }
        }
        fits
    }

    pub fn at(&self, row: &[f64]) -> f64 {
        let term = |curve: &Curve| {
            let (before, along) = place(&curve.knots, row[curve.column]);
            (1.0 - along) * curve.values[before] + along * curve.values[before + 1]
        };
        self.0.iter().map(term).sum()
    }
}
