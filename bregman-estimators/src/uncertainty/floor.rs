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
            EdgeScale::Standardised => {
                let mut floor = fisher(&data, pair, terms, freedom)?;
                floor.variance *= sparseness(&data, pair)?;
                Ok(floor)
            }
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

/// Woolf's variance for two mixed columns that are cut at their means, over that for independent
/// ones. It is large if rare states hardly ever meet.
fn sparseness(data: &Samples, (i, j): (usize, usize)) -> Result<f64, Untested> {
    if data.domain().states(i) + data.domain().states(j) == 0 {
        return Ok(1.0);
    }
    let all = (data.rows().real_rows().zip(data.weights())).map(|(row, &w)| ([row[i], row[j]], w));
    let rows = all.filter(|(pair, _)| !pair.contains(&Imputation::GAP));
    let total: f64 = rows.clone().map(|(_, weight)| weight).sum();
    let means = [0, 1].map(|k| {
        rows.clone()
            .map(|(pair, w)| w / total * pair[k])
            .sum::<f64>()
    });
    let mut cells = [0.0; 4];
    for (pair, weight) in rows {
        cells[2 * usize::from(pair[0] > means[0]) + usize::from(pair[1] > means[1])] +=
            weight / total;
    }
    let [first, second] = [cells[0] + cells[1], cells[0] + cells[2]].map(|p| p * (1.0 - p));
    match cells.contains(&0.0) {
        true => Err(Untested::EmptyCell),
        false => Ok((first * second * cells.iter().map(|cell| cell.recip()).sum::<f64>()).max(1.0)),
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
