//! The weighted mean and covariance of rows.

use std::ops::Range;

use crate::kernel::elementary::vectorised;
use crate::kernel::linalg::{add_gram, view, view_mut};
use crate::kernel::pairs;
use crate::kernel::shards::{self, BLOCK_ROWS};
use crate::{Samples, Scaling, Workload};

/// The first two moments. A constant column has a variance of exactly zero.
#[derive(Debug, Clone)]
pub struct Moments {
    /// The mean of each column.
    pub mean: Vec<f64>,
    /// The maximum-likelihood covariance, in row-major order.
    pub covariance: Vec<f64>,
}

impl Moments {
    /// The peak bytes of computing them, with the result.
    pub fn memory(workload: &Workload) -> f64 {
        let (d, tasks) = (
            workload.columns(),
            workload.rows.div_ceil(task_rows(workload.domain.columns())),
        );
        let sums = 1.0 + shards::live_states(tasks, workload.threads);
        8.0 * d * (d * sums + workload.rows_in_flight())
    }

    /// In the units of the data. States count as their numbers.
    pub fn new(data: &Samples) -> Self {
        Self::standardised(data, &Scaling::identity(data.columns()))
    }

    /// In the coordinates of `scaling`.
    pub fn standardised(data: &Samples, scaling: &Scaling) -> Self {
        if data.domain().is_discrete() {
            Table::new(data, data.rows().states()).moments(scaling)
        } else {
            Table::new(data, data.rows().reals()).moments(scaling)
        }
    }
}

/// Each task has its own d×d sums, so it needs enough rows to pay for them.
fn task_rows(d: usize) -> usize {
    4 * BLOCK_ROWS.max(d)
}

struct Table<'a, T> {
    data: &'a Samples,
    cells: &'a [T],
    /// One of the rows. Measuring from it leaves a constant column exactly zero.
    origin: Vec<f64>,
}

impl<'a, T: Copy + Sync + Into<f64>> Table<'a, T> {
    fn new(data: &'a Samples, cells: &'a [T]) -> Self {
        let first = data.weights().iter().position(|&w| w > 0.0).unwrap_or(0);
        let row = &cells[first * data.columns()..][..data.columns()];
        let origin = row.iter().map(|&cell| cell.into()).collect();
        Self {
            data,
            cells,
            origin,
        }
    }

    fn moments(&self, scaling: &Scaling) -> Moments {
        let (d, offset) = (self.origin.len(), self.offset());
        let rates: Vec<f64> = scaling.scale().iter().map(|unit| unit.recip()).collect();
        let mean = |i: usize| (self.origin[i] - scaling.centre()[i] + offset[i]) * rates[i];
        Moments {
            mean: (0..d).map(mean).collect(),
            covariance: self.covariance(&offset, &rates),
        }
    }

    /// Those of the rows that have weight, each with its share of the total.
    #[inline(always)]
    fn counted(&self, range: Range<usize>) -> impl Iterator<Item = (&[T], f64)> {
        let (d, total) = (self.origin.len(), self.data.total_weight());
        let rows = self.cells[range.start * d..].chunks_exact(d);
        rows.zip(&self.data.weights()[range])
            .filter(|(_, weight)| **weight > 0.0)
            .map(move |(row, weight)| (row, weight / total))
    }

    /// The mean less the origin.
    fn offset(&self) -> Vec<f64> {
        let mut offset = vec![0.0; self.origin.len()];
        shards::sum(self.data.len(), BLOCK_ROWS, &mut offset, |range, sums| {
            vectorised(
                #[inline(always)]
                |_| {
                    for (row, share) in self.counted(range) {
                        for ((sum, &cell), origin) in sums.iter_mut().zip(row).zip(&self.origin) {
                            *sum += share * (cell.into() - origin);
                        }
                    }
                },
            );
            0.0
        });
        offset
    }

    fn covariance(&self, offset: &[f64], rates: &[f64]) -> Vec<f64> {
        let d = offset.len();
        let mut covariance = vec![0.0; d * d];
        let task = task_rows(d);
        shards::sum(self.data.len(), task, &mut covariance, |range, sums| {
            let mut gaps = vec![0.0; BLOCK_ROWS.min(range.len()) * d];
            for block in shards::blocks(range) {
                let rows = self.write_gaps(block, offset, rates, &mut gaps);
                add_gram(view_mut(sums, d), view(&gaps[..rows * d], d).transpose());
            }
            0.0
        });
        for (i, j) in pairs::all(d) {
            covariance[i * d + j] = covariance[j * d + i];
        }
        covariance
    }

    /// Writes each counted row's deviation times the root of its share, and returns their number.
    fn write_gaps(
        &self,
        block: Range<usize>,
        offset: &[f64],
        rates: &[f64],
        gaps: &mut [f64],
    ) -> usize {
        let d = offset.len();
        vectorised(
            #[inline(always)]
            |_| {
                let (origin, rates, mut rows) = (&self.origin[..d], &rates[..d], 0);
                for (row, share) in self.counted(block) {
                    let (row, gaps, root) = (&row[..d], &mut gaps[rows * d..][..d], share.sqrt());
                    for i in 0..d {
                        gaps[i] = (row[i].into() - origin[i] - offset[i]) * rates[i] * root;
                    }
                    rows += 1;
                }
                rows
            },
        )
    }
}
