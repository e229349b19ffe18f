//! The ranks that a decomposition compared.

use bregman_tensor::{RankFit, Warning};
use serde::{Deserialize, Serialize};

use crate::plot::components::Curves;

#[derive(Debug, Serialize, Deserialize)]
pub struct RankRow {
    pub rank: usize,
    relative_error: Option<f64>,
    pub held_out_error: f64,
    core_consistency: Option<f64>,
    starts: usize,
    agreeing_starts: usize,
    /// The reasons for care, in a word each.
    remarks: Vec<String>,
}

impl RankRow {
    pub fn new(found: &RankFit) -> Self {
        let report = &found.fit.report;
        let word = |warning: &Warning| match warning {
            Warning::Surplus(_) => Some("surplus"),
            Warning::Diverging(_) => Some("diverging"),
            _ => None,
        };
        let remarks = (report.warnings.iter().filter_map(word))
            .chain((!report.converged).then_some("not converged"));
        Self {
            rank: found.fit.cp.rank(),
            relative_error: report.relative_error,
            held_out_error: found.held_out_error,
            core_consistency: found.core_consistency,
            starts: report.starts,
            agreeing_starts: report.agreeing_starts,
            remarks: remarks.map(String::from).collect(),
        }
    }
}

pub(super) fn table(rows: &[RankRow], suggested: usize) -> String {
    let line = |row: &RankRow| {
        let consistency = match row.core_consistency {
            Some(found @ 0.0..) => format!("{found:.1}"),
            found => found.map_or("-", |_| "< 0").into(),
        };
        let (error, agreed) = (
            row.relative_error.unwrap_or(f64::NAN),
            format!("{} of {}", row.agreeing_starts, row.starts),
        );
        let remarks = (row.rank == suggested)
            .then_some("suggested")
            .into_iter()
            .chain(row.remarks.iter().map(String::as_str));
        let line = format!(
            "{:4}{error:12.4e}{:12.4e}{consistency:>13}{agreed:>10}  {}",
            row.rank,
            row.held_out_error,
            Vec::from_iter(remarks).join(", ")
        );
        format!("{}\n", line.trim_end())
    };
    "\nrank       error    held out  consistency    agreed\n".to_owned()
        + &String::from_iter(rows.iter().map(line))
}

/// The held-out errors and the consistencies, over the ranks.
pub(super) fn panels(rows: &[RankRow]) -> impl Iterator<Item = Curves> {
    let consistency: fn(&RankRow) -> f64 = |row| {
        row.core_consistency
            .map_or(f64::NAN, |found| found.max(0.0))
    };
    let held_out: fn(&RankRow) -> f64 = |row| row.held_out_error;
    let kinds = [
        ("Held-out error", "relative error", held_out),
        ("Core consistency", "percent", consistency),
    ];
    kinds.into_iter().filter_map(|(heading, unit, of)| {
        Some(Curves {
            labels: [heading, "rank", unit].map(String::from),
            first: rows.first()?.rank,
            curves: vec![rows.iter().map(of).collect()],
        })
    })
}
