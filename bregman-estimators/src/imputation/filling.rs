//! The E-step: weighted copies of each incomplete row, with its gaps filled.

use std::ops::Range;

use bregman_core::rand::RngExt;
use bregman_core::{GapLaw, Imputable, RowBuffer, Samples, Stream, stream};
use rayon::prelude::*;

use super::gaps::{Gaps, Incomplete};
use super::reals::Normal;
use super::states::States;
use crate::Error;

/// Past this many copies in all, rows get fewer than their weights ask for.
pub(super) const MOST_COPIES: usize = 1 << 18;
/// The incomplete rows of one parallel task.
pub(super) const TASK_ROWS: usize = 64;

/// How many copies each row gets, and from which random numbers.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Plan {
    /// Copies per unit of weight.
    rate: f64,
    least: usize,
    /// Whether each copy must be a draw that stands for whole rows. If not, copies are averaged
    /// over, and may be a list of all the fillings.
    pub(super) whole: bool,
    /// Whether normal laws are widened for the parameters that were fitted to these rows.
    pub(super) widened: bool,
    seed: u64,
    purpose: &'static str,
}

impl Plan {
    /// About `draws` copies per unit of weight, to average over.
    pub fn pooled(gaps: &Gaps, draws: usize, seed: u64) -> Self {
        let units: f64 = gaps.incomplete.iter().map(|row| units(gaps, row)).sum();
        Self {
            rate: (draws as f64).min(MOST_COPIES as f64 / units),
            least: draws.min(4),
            whole: false,
            widened: true,
            seed,
            purpose: "imputation",
        }
    }

    /// One draw for each row that a weight counts.
    pub fn completion(gaps: &Gaps, seed: u64) -> Self {
        Self {
            whole: true,
            purpose: "completion",
            ..Self::pooled(gaps, 1, seed)
        }
    }

    /// This many draws of every row from the model's own law, to average over.
    pub fn prediction(draws: usize, seed: u64) -> Self {
        Self {
            rate: 0.0,
            least: draws,
            whole: false,
            widened: false,
            seed,
            purpose: "prediction",
        }
    }

    /// The same plan, from the model's own law.
    pub fn unwidened(self) -> Self {
        Self {
            widened: false,
            ..self
        }
    }

    pub(super) fn copies(&self, gaps: &Gaps, row: &Incomplete) -> usize {
        ((self.rate * units(gaps, row)).ceil() as usize).max(self.least)
    }

    /// A row's random numbers. They are the same in every round, so that the rounds converge.
    pub(super) fn stream(&self, row: &Incomplete) -> Stream {
        stream(self.seed, self.purpose, row.row as u64)
    }
}

fn units(gaps: &Gaps, row: &Incomplete) -> f64 {
    gaps.observations[row.row]
}

/// Filled rows. The copies of one row are adjacent, and share its weight.
#[derive(Debug, Clone)]
pub(crate) struct Filling {
    pub cells: RowBuffer,
    /// The row that each copy is of.
    pub sources: Vec<usize>,
    pub weights: Vec<f64>,
}

impl Filling {
    pub(super) fn empty(gaps: &Gaps) -> Self {
        Self {
            cells: RowBuffer::zeros(&gaps.domain, 0),
            sources: Vec::new(),
            weights: Vec::new(),
        }
    }

    /// The complete rows, followed by what `fill` makes of each block of the others.
    pub(super) fn collect(
        gaps: &Gaps,
        fill: impl Fn(&[Incomplete], &mut Self) -> Option<()> + Sync,
    ) -> Option<Self> {
        let task = |rows| {
            let mut part = Self::empty(gaps);
            fill(rows, &mut part).map(|()| part)
        };
        let parts: Option<Vec<Self>> = gaps.incomplete.par_chunks(TASK_ROWS).map(task).collect();
        Some(Self::joined(gaps, parts?))
    }

    /// The complete rows, followed by the `parts`.
    pub(super) fn joined(gaps: &Gaps, parts: Vec<Self>) -> Self {
        let copies: usize = parts.iter().map(|part| part.sources.len()).sum();
        let mut all = Self::empty(gaps);
        all.cells = RowBuffer::zeros(&gaps.domain, gaps.complete.len() + copies);
        all.cells.resize(0);
        for &row in &gaps.complete {
            all.cells.extend(gaps.row(row));
            all.sources.push(row);
            all.weights.push(gaps.data.weights()[row]);
        }
        for part in parts {
            all.cells.extend(part.cells.rows());
            all.sources.extend(part.sources);
            all.weights.extend(part.weights);
        }
        all
    }

    /// Fills each gap from its own column alone.
    pub fn from_margins(gaps: &Gaps, plan: &Plan) -> Self {
        let mut part = Self::empty(gaps);
        for row in &gaps.incomplete {
            let mut rng = plan.stream(row);
            for _ in 0..plan.copies(gaps, row) {
                append_from_margins(gaps, row, &mut rng, &mut part.cells);
            }
            part.share_out(gaps, row, plan);
        }
        Self::joined(gaps, vec![part])
    }

    /// Fills the gaps from their law under `model`, given the rest of each row.
    ///
    /// `None` if that law is no distribution.
    pub fn from_model(gaps: &Gaps, model: &dyn Imputable, plan: &Plan) -> Option<Self> {
        match model.gap_law() {
            law @ (GapLaw::States(_) | GapLaw::Cells(_)) => {
                let law = States::new(gaps, model, law)?;
                Self::collect(gaps, |rows, out| law.fill(rows, plan, out))
            }
            law => {
                let law = Normal::new(gaps, law, plan.widened)?;
                Self::collect(gaps, |rows, out| law.fill(rows, plan, out))
            }
        }
    }

    /// Shares a row's weight among the draws that were just appended.
    pub(super) fn share_out(&mut self, gaps: &Gaps, row: &Incomplete, plan: &Plan) {
        let (weight, units) = (gaps.data.weights()[row.row], units(gaps, row));
        let copies = self.cells.rows().len() - self.sources.len();
        let count = copies as f64;
        self.weights.extend((0..copies).map(|k| match plan.whole {
            true => {
                ((units / count).floor() + f64::from((k as f64) < units % count)) * weight / units
            }
            false => weight / count,
        }));
        self.sources.resize(self.weights.len(), row.row);
    }

    /// Where the copies of each row are.
    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> + '_ {
        let runs = self.sources.chunk_by(|a, b| a == b);
        runs.scan(0, |end, run| {
            *end += run.len();
            Some(*end - run.len()..*end)
        })
    }

    /// The rows as a table to fit.
    pub fn into_samples(self, gaps: &Gaps) -> Result<Samples, Error> {
        let rows = Samples::new(gaps.domain.clone(), self.cells)?;
        Ok(rows.derived_from(&gaps.data, &self.sources, self.weights)?)
    }
}

/// Appends a copy of a row with each gap drawn from the cells of its column that are present.
pub(super) fn append_from_margins(
    gaps: &Gaps,
    row: &Incomplete,
    rng: &mut Stream,
    out: &mut RowBuffer,
) {
    gaps.append(row, out, |site| {
        let donors = &gaps.columns[site].donors;
        donors[rng.random_range(0..donors.len())]
    });
}
