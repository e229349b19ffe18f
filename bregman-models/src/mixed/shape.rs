//! Where each column's statistics and parameters lie.

use std::ops::Range;

use bregman_core::kernel::pairs;
use bregman_core::{Layout, Rows};

use super::column::{Column, width};

/// The parameters are each column's own, and then a block of couplings for each pair in row order.
#[derive(Debug)]
pub(super) struct Shape {
    pub columns: Vec<Column>,
    /// Each column's statistics, among all of them.
    pub spans: Vec<Range<usize>>,
    /// Each column's own parameters.
    pub own: Vec<Range<usize>>,
    /// Where the blocks of each column with the later ones start.
    strips: Vec<usize>,
    /// The numbers of statistics, of own parameters, and of all the parameters.
    pub statistics: usize,
    pub fields: usize,
    pub len: usize,
}

/// The parameters as the passes use them.
#[derive(Debug, Clone)]
pub(super) struct Form {
    pub own: Vec<Vec<f64>>,
    /// The symmetric matrix over the statistics.
    pub couplings: Vec<f64>,
}

fn end_to_end(sizes: impl Iterator<Item = usize>) -> (Vec<Range<usize>>, usize) {
    let mut end = 0;
    let ranges = sizes.map(|size| {
        end += size;
        end - size..end
    });
    (ranges.collect(), end)
}

impl Shape {
    pub fn new(columns: Vec<Column>) -> Self {
        let (spans, statistics) = end_to_end(columns.iter().map(|it| width(it.variable)));
        let (own, fields) = end_to_end(columns.iter().map(|it| it.basis.len()));
        let (strips, couplings) =
            end_to_end(spans.iter().map(|it| it.len() * (statistics - it.end)));
        Self {
            strips: strips.iter().map(|strip| fields + strip.start).collect(),
            len: fields + couplings,
            columns,
            spans,
            own,
            statistics,
            fields,
        }
    }

    pub fn layout(&self) -> Layout {
        let sizes = |ranges: &[Range<usize>]| ranges.iter().map(Range::len).collect();
        Layout::new()
            .fields(sizes(&self.own))
            .couplings(sizes(&self.spans))
    }

    /// The couplings of the columns i < j.
    pub fn block(&self, i: usize, j: usize) -> Range<usize> {
        let (first, second) = (&self.spans[i], &self.spans[j]);
        let start = self.strips[i] + first.len() * (second.start - first.end);
        start..start + first.len() * second.len()
    }

    /// Shows `visit` each coupling's place among the couplings, and its two statistics a < b.
    #[inline]
    pub fn for_couplings(&self, mut visit: impl FnMut(usize, usize, usize)) {
        let mut at = 0;
        for (i, j) in pairs::all(self.spans.len()) {
            for a in self.spans[i].clone() {
                for b in self.spans[j].clone() {
                    visit(at, a, b);
                    at += 1;
                }
            }
        }
    }

    /// Adds `entry` of each coupling's two statistics to that coupling.
    pub fn gather(&self, couplings: &mut [f64], entry: impl Fn(usize, usize) -> f64) {
        self.for_couplings(|at, a, b| couplings[at] += entry(a, b));
    }

    pub fn form(&self, parameters: &[f64]) -> Form {
        let (m, mut couplings) = (self.statistics, vec![0.0; self.statistics.pow(2)]);
        self.for_couplings(|at, a, b| {
            let value = parameters[self.fields + at];
            (couplings[a * m + b], couplings[b * m + a]) = (value, value);
        });
        let columns = self.columns.iter().zip(&self.own);
        let own = columns.map(|(column, own)| column.own(&parameters[own.clone()]));
        Form {
            own: own.collect(),
            couplings,
        }
    }

    /// Each statistic in turn, at each of the rows.
    pub fn statistics_of(&self, rows: Rows<'_>) -> Vec<f64> {
        let mut all = Vec::with_capacity(self.statistics * rows.len());
        for (at, (column, span)) in self.columns.iter().zip(&self.spans).enumerate() {
            for k in 0..span.len() {
                all.extend(rows.real_rows().map(|row| column.statistic(k, row[at])));
            }
        }
        all
    }
}
