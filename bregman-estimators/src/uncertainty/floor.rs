//! The least variance that an edge's estimate can have, whatever the rows seem to show.
//!
//! The rows that make an estimate vary most are rare, and a small sample often lacks them: two
//! rare items that never meet, or two skewed columns that are never large together. The sandwich
//! is then far too small, and the model's own variance is the better guide.

use bregman_core::kernel::pairs;
use bregman_core::{EdgeScale, Samples};
use rayon::prelude::*;

use super::edge::Untested;

/// A bound on each edge's variance on its unbounded scale, or why it has none.
pub(super) struct Floors {
    pub variances: Vec<Result<f64, Untested>>,
    /// The most degrees of freedom that a test may claim.
    pub freedom: f64,
}

impl Floors {
    /// The bounds for all pairs of columns, of which `varying` are not constant.
    pub fn new(scale: EdgeScale, data: &Samples, varying: usize) -> Self {
        let all: Vec<_> = pairs::all(data.columns()).collect();
        let freedom = data.design().effective_count() - 1.0;
        // Rounding may leave the effective count of two equal clusters just under 2.
        let enough = freedom > 0.999;
        let spare = data.total_weight() - varying as f64 - 1.0;
        match scale {
            EdgeScale::LogOddsRatio if enough => {
                let data = data.merged();
                let variances = all.par_iter().map(|&pair| woolf(&data, pair)).collect();
                Self { variances, freedom }
            }
            // Fisher's z has this variance in normal data, and about the kurtosis of this t.
            EdgeScale::PartialCorrelation if enough && spare > 0.999 => Self {
                variances: vec![Ok(spare.recip()); all.len()],
                freedom: freedom.min(3.0 * spare),
            },
            _ => Self {
                variances: vec![Err(Untested::TooFewRows); all.len()],
                freedom,
            },
        }
    }
}

/// Woolf's variance of the log odds ratio of two columns. Adjusting for others only raises it
/// (Robinson and Jewell, 1991).
fn woolf(data: &Samples, (i, j): (usize, usize)) -> Result<f64, Untested> {
    let mut cells = [0.0; 4];
    for (row, weight) in data.rows().state_rows().zip(data.weights()) {
        cells[2 * usize::from(row[i] > 0) + usize::from(row[j] > 0)] += weight;
    }
    match cells.contains(&0.0) {
        true => Err(Untested::EmptyCell),
        false => Ok(cells.iter().map(|cell| cell.recip()).sum()),
    }
}
