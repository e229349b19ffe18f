//! The least variance that an edge's estimate can have, whatever the rows seem to show.
//!
//! The rows that make an estimate vary most are rare, and a small sample often lacks them: two
//! rare items that never meet, or two skewed columns that are never large together. The sandwich
//! is then far too small, and the model's own variance is the better guide.

use bregman_core::kernel::pairs;
use bregman_core::{EdgeScale, Samples};
use rayon::prelude::*;

use super::edge::Untested;
use crate::Imputation;

/// What the rows that have both of an edge's columns allow.
#[derive(Clone, Copy)]
pub(super) struct Floor {
    /// The least variance, on the edge's unbounded scale.
    pub variance: f64,
    /// The most degrees of freedom that a test may claim.
    pub freedom: f64,
    /// The weight of those rows.
    pub rows: f64,
}

/// The floor of each pair of columns, or why it can have no test.
pub(super) struct Floors {
    pub edges: Vec<Result<Floor, Untested>>,
}

impl Floors {
    /// The floors on rows that may have gaps, given which columns are not constant.
    pub fn new(scale: EdgeScale, data: &Samples, varying: &[bool]) -> Self {
        let terms = varying.iter().filter(|&&varies| varies).count() as f64 + 1.0;
        let freedom = data.design().effective_count() - 1.0;
        let data = match scale {
            EdgeScale::LogOddsRatio => data.merged(),
            _ => data.clone(),
        };
        let floor = |&pair: &(usize, usize)| match scale {
            // Rounding may leave the effective count of two equal clusters just under 2.
            _ if freedom < 0.999 => Err(Untested::TooFewRows),
            EdgeScale::LogOddsRatio => woolf(&data, pair, freedom),
            _ => fisher(&data, pair, terms, freedom),
        };
        let all = Vec::from_iter(pairs::all(data.columns()));
        let edges = all.par_iter().map(floor).collect();
        Self { edges }
    }

    pub fn allow_a_test(&self) -> bool {
        self.edges.iter().any(Result::is_ok)
    }
}

/// Woolf's variance of the log odds ratio of two columns. Adjusting for others only raises it
/// (Robinson and Jewell, 1991).
fn woolf(data: &Samples, (i, j): (usize, usize), freedom: f64) -> Result<Floor, Untested> {
    let mut cells = [0.0; 4];
    for (row, weight) in data.rows().state_rows().zip(data.weights()) {
        if row[i].max(row[j]) < 2 {
            cells[usize::from(2 * row[i] + row[j])] += weight;
        }
    }
    match cells.contains(&0.0) {
        true => Err(Untested::EmptyCell),
        false => Ok(Floor {
            variance: cells.iter().map(|cell| cell.recip()).sum(),
            freedom,
            rows: cells.iter().sum(),
        }),
    }
}

/// Fisher's z has this variance in normal data, and about the kurtosis of this t.
fn fisher(
    data: &Samples,
    (i, j): (usize, usize),
    terms: f64,
    freedom: f64,
) -> Result<Floor, Untested> {
    let all = data.rows().reals().chunks_exact(data.columns());
    let has_both = |row: &[f64]| row[i] != Imputation::GAP && row[j] != Imputation::GAP;
    let present = all.zip(data.weights()).filter(|(row, _)| has_both(row));
    let rows: f64 = present.map(|(_, weight)| weight).sum();
    match rows - terms {
        spare if spare > 0.999 => Ok(Floor {
            variance: spare.recip(),
            freedom: freedom.min(3.0 * spare),
            rows,
        }),
        _ => Err(Untested::TooFewRows),
    }
}
