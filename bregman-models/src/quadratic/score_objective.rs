//! Score matching of a quadratic form, from its sufficient statistics.

use bregman_core::kernel::linalg::Cholesky;
use bregman_core::kernel::simd::{add_scaled, dot};
use bregman_core::{Objective, Preconditioner, Ridge};

use super::curvature::Lyapunov;
use super::form::{self, Form};
use super::statistics::Statistics;

/// Up to here the weighted objective is solved by one factorisation of its Hessian.
pub(super) const MOST_FACTORISED_COLUMNS: usize = 40;

pub(super) struct ScoreObjective {
    statistics: Statistics,
    /// The objective's gradient at 0.
    slope: Vec<f64>,
    passes: usize,
}

impl ScoreObjective {
    pub fn new(statistics: Statistics) -> Self {
        let mut slope = vec![0.0; form::count(statistics.weights.len())];
        statistics.slope.add_as_gradient(&mut slope);
        Self {
            statistics,
            slope,
            passes: 0,
        }
    }

    /// The factors of the exact Hessian, if the columns have weights of their own.
    fn factorised(&mut self, ridge: Ridge) -> Option<Cholesky> {
        let (d, count) = (self.statistics.weights.len(), self.slope.len());
        let table = self.statistics.tabulate()?.to_vec();
        let Statistics {
            weights, firsts, ..
        } = &self.statistics;
        // Unpacking the parameters' own positions tells which one is at each entry of K.
        let positions: Vec<f64> = (0..count).map(|k| k as f64).collect();
        let places = Form::unpack(&positions, d).precision;
        let mut hessian = vec![0.0; count * count];
        for (i, places) in places.chunks(d).enumerate() {
            let entries = places
                .iter()
                .map(|place| (place.abs() as usize, place.signum()))
                .enumerate();
            hessian[i * (count + 1)] = weights[i] + 2.0 * ridge.fields;
            for (j, (row, sign)) in entries.clone() {
                hessian[row * count + i] = -sign * firsts[i * d + j];
                for (k, (column, other)) in entries.clone() {
                    hessian[row * count + column] += sign * other * table[(j * d + i) * d + k];
                }
            }
        }
        (2 * d..count).for_each(|k| hessian[k * (count + 1)] += 2.0 * ridge.weights);
        Cholesky::new(&hessian, count)
    }
}

impl Objective for ScoreObjective {
    fn dimension(&self) -> usize {
        self.slope.len()
    }

    fn evaluate(&mut self, point: &[f64], gradient: &mut [f64]) -> f64 {
        let d = self.statistics.weights.len();
        // Tabulating once the passes have cost as much is never worse than twice the best choice.
        self.passes += 1;
        if 4 * self.passes > d && self.statistics.gains_by_table() {
            self.statistics.tabulate();
        }
        let Statistics {
            weights, firsts, ..
        } = &self.statistics;
        let Form {
            mut linear,
            precision,
        } = Form::unpack(point, d);
        let mut products = self.statistics.products(&precision);
        for (i, (out, firsts)) in products.chunks_mut(d).zip(firsts.chunks(d)).enumerate() {
            add_scaled(out, -linear[i], firsts);
            linear[i] = weights[i] * linear[i] - dot(firsts, &precision[i * d..][..d]);
        }
        gradient.copy_from_slice(&self.slope);
        Form {
            linear,
            precision: products,
        }
        .add_as_gradient(gradient);
        0.5 * (dot(point, gradient) + dot(point, &self.slope))
    }

    fn preconditioner(&mut self, _: &[f64], ridge: Ridge) -> Option<Box<dyn Preconditioner>> {
        let (covariance, d) = (
            &self.statistics.spread.covariance,
            self.statistics.weights.len(),
        );
        let all_vary = covariance
            .iter()
            .step_by(d + 1)
            .all(|&variance| variance > 0.0);
        let exact = (d <= MOST_FACTORISED_COLUMNS && all_vary).then(|| self.factorised(ridge));
        Some(Box::new(Inverse {
            exact: exact.flatten(),
            approximate: Lyapunov::new(&self.statistics, ridge),
        }))
    }
}

/// The exact inverse Hessian says little about that of a few free parameters.
struct Inverse {
    exact: Option<Cholesky>,
    approximate: Lyapunov,
}

impl Preconditioner for Inverse {
    fn apply(&mut self, vector: &mut [f64]) {
        match &self.exact {
            Some(factors) => factors.solve(vector),
            None => self.approximate.apply(vector),
        }
    }

    fn apply_within(&mut self, vector: &mut [f64], free: &[bool]) {
        if free.contains(&false) {
            self.approximate.apply_within(vector, free);
        } else {
            self.apply(vector);
        }
    }
}
