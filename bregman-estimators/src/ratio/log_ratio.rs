//! A log ratio as a [`Model`], for the objective of Eq. 12 to fit.

use bregman_core::kernel::linalg::Cholesky;
use bregman_core::kernel::shards::{self, BLOCK_ROWS};
use bregman_core::{Domain, Model, Preconditioner, Ridge, Rows, Samples};

use super::basis::{Basis, Ridges};

/// Rows whose Gram matrix is summed in one task, so that merging the matrices costs little.
pub(super) const GRAM_ROWS: usize = 4 * BLOCK_ROWS;

/// A combination of a basis, and the penalties that it is fitted under.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct LogRatio {
    pub basis: Basis,
    pub ridges: Ridges,
    /// One for each feature. The last is the constant, which a `Model` leaves to the estimator.
    pub coefficients: Vec<f64>,
}

impl LogRatio {
    /// The ratio that is 1 everywhere.
    pub fn flat(basis: Basis, ridges: Ridges) -> Self {
        Self {
            coefficients: vec![0.0; basis.size()],
            basis,
            ridges,
        }
    }

    /// The log ratio at each standardised row.
    pub fn at(&self, rows: Rows<'_>) -> Vec<f64> {
        shards::map(rows.len(), |range, out| {
            let features = self.basis.at(rows.block(range));
            features.combine(&self.coefficients, out);
        })
    }
}

/// Factorises a Gram matrix of `basis` plus the Hessian of `ridges`.
pub(super) fn factorise(basis: &Basis, mut gram: Vec<f64>, ridges: Ridges) -> Option<Cholesky> {
    let size = basis.size();
    for (k, penalty) in basis.penalties(ridges).enumerate() {
        gram[k * (size + 1)] += 2.0 * penalty;
    }
    Cholesky::new(&gram, size)
}

impl Model for LogRatio {
    fn domain(&self) -> Domain {
        Domain::Real(self.basis.columns + self.basis.appended)
    }

    fn parameters(&self) -> &[f64] {
        &self.coefficients[..self.basis.size() - 1]
    }

    fn parameters_mut(&mut self) -> &mut [f64] {
        &mut self.coefficients[..self.basis.size() - 1]
    }

    fn log_density(&self, rows: Rows<'_>, out: &mut [f64]) {
        self.basis.at(rows).combine(self.parameters(), out);
    }

    fn add_gradient(&self, rows: Rows<'_>, weights: &[f64], gradient: &mut [f64]) {
        self.basis.at(rows).add_sums(weights, gradient);
    }

    fn backpropagate(
        &self,
        rows: Rows<'_>,
        scratch: &mut [f64],
        loss: &mut dyn FnMut(&mut [f64]),
        gradient: &mut [f64],
    ) {
        let features = self.basis.at(rows);
        features.combine(self.parameters(), scratch);
        loss(scratch);
        features.add_sums(scratch, gradient);
    }

    fn preconditioner(&self, rows: &Samples, _: Ridge) -> Option<Box<dyn Preconditioner>> {
        let mut gram = vec![0.0; self.basis.size().pow(2)];
        shards::sum(rows.len(), GRAM_ROWS, &mut gram, |range, gram| {
            for block in shards::blocks(range) {
                let features = self.basis.at(rows.rows().block(block.clone()));
                features.add_gram(&rows.weights()[block], gram);
            }
            0.0
        });
        Some(Box::new(factorise(&self.basis, gram, self.ridges)?))
    }
}
