//! When the rounds of EM have converged, and how to get there sooner.
//!
//! Steps are measured by the change that they make to ln p: its variance over the rows, times
//! their number. That is the sum of the squared steps in standard errors, whatever the model.

use bregman_core::kernel::linalg::Cholesky;
use bregman_core::kernel::simd::{add_scaled, dot};
use bregman_core::{Model, RowBuffer, Samples};

use crate::Error;

/// The most rows that measure a step.
pub(super) const RULER_ROWS: usize = 2048;
/// The most earlier rounds that an extrapolation uses.
pub(super) const DEPTH: usize = 6;

/// Rows on which two models are compared.
pub(super) struct Ruler {
    rows: Samples,
    weight: f64,
}

impl Ruler {
    pub fn new(table: &Samples) -> Result<Self, Error> {
        let (mut cells, mut weights) = (RowBuffer::zeros(table.domain(), 0), Vec::new());
        for row in (0..table.len()).step_by(table.len().div_ceil(RULER_ROWS)) {
            cells.extend(table.rows().block(row..row + 1));
            weights.push(table.weights()[row]);
        }
        Ok(Self {
            rows: Samples::new(table.domain().clone(), cells)?.with_weights(weights)?,
            weight: table.total_weight(),
        })
    }

    /// A vector whose squared length is the size of the step between two models.
    pub fn step(&self, from: &impl Model, to: &impl Model) -> Result<Vec<f64>, Error> {
        let mut changes = to.log_densities(&self.rows)?;
        add_scaled(&mut changes, -1.0, &from.log_densities(&self.rows)?);
        let (mean, rate) = (
            self.rows.mean(&changes)?,
            self.weight / self.rows.total_weight(),
        );
        for (change, weight) in changes.iter_mut().zip(self.rows.weights()) {
            *change = (*change - mean) * (weight * rate).sqrt();
        }
        Ok(changes)
    }
}

/// Anderson's acceleration of a fixed-point iteration (Walker and Ni, 2011).
pub(super) struct Anderson {
    /// The outcome of each recent round, and the step that led to it.
    history: Vec<(Vec<f64>, Vec<f64>)>,
    tolerance: f64,
    /// The largest step that may be put down to the draws.
    most_noise: f64,
    least: f64,
    /// The rounds since the steps last shrank.
    stalled: i32,
}

impl Anderson {
    pub fn new(tolerance: f64, most_noise: f64) -> Self {
        Self {
            history: Vec::new(),
            tolerance,
            most_noise,
            least: f64::INFINITY,
            stalled: 0,
        }
    }

    /// Takes a round's outcome and step, and says whether the rounds may end there.
    pub fn settles_with(&mut self, outcome: &[f64], step: Vec<f64>) -> bool {
        let size = dot(&step, &step);
        self.stalled += 1;
        if size < 0.9 * self.least {
            (self.least, self.stalled) = (size, 0);
        }
        if (self.history.last()).is_some_and(|(_, last)| size > 2.0 * dot(last, last)) {
            self.forget();
        } else if self.history.len() > DEPTH {
            self.history.remove(0);
        }
        self.history.push((outcome.to_vec(), step));
        // Drawn states change in jumps, so the steps may end in a small cycle rather than at zero.
        size <= (self.tolerance * 2f64.powi(self.stalled)).min(self.most_noise)
    }

    pub fn forget(&mut self) {
        self.history.clear();
    }

    /// The mix of the recent outcomes whose steps cancel best, with the zeros of the last one.
    pub fn extrapolate(&self) -> Option<Vec<f64>> {
        let ((last, last_step), earlier @ [_, ..]) = self.history.split_last()? else {
            return None;
        };
        let change = |(_, step): &(Vec<f64>, Vec<f64>)| {
            let mut change = last_step.clone();
            add_scaled(&mut change, -1.0, step);
            change
        };
        let changes: Vec<Vec<f64>> = earlier.iter().map(change).collect();
        let products = |own: &Vec<f64>| Vec::from_iter(changes.iter().map(|other| dot(own, other)));
        let mut gram: Vec<f64> = changes.iter().flat_map(products).collect();
        // The damping bounds the leap where the steps barely differ.
        let damping = 1e-5 * dot(last_step, last_step);
        for entry in gram.iter_mut().step_by(changes.len() + 1) {
            *entry += 1e-8 * *entry + damping;
        }
        let mut shares = products(last_step);
        Cholesky::new(&gram, changes.len())?.solve(&mut shares);
        let mut point = last.clone();
        for ((outcome, _), &share) in earlier.iter().zip(&shares) {
            for ((slot, &last), earlier) in point.iter_mut().zip(last).zip(outcome) {
                *slot += if last == 0.0 {
                    0.0
                } else {
                    share * (earlier - last)
                };
            }
        }
        Some(point)
    }
}
