//! One weight for each pair of columns, on a scale that all kinds share.

use bregman_core::kernel::pairs;
use bregman_core::kernel::simd::dot;
use bregman_core::{EdgeScale, Network};

use super::Mixed;

impl Mixed {
    /// A column's law where the others' statistics are 0, with its statistics centred under it.
    fn at_average_row(&self, at: usize) -> (Vec<f64>, Vec<Vec<f64>>) {
        let column = &self.shape.columns[at];
        let law = column.law(&self.form().own[at], &[]);
        let centred = |score: &[f64]| {
            let mean = dot(score, &law);
            Vec::from_iter(score.iter().map(|t| t - mean))
        };
        let scores = column.scores().map(centred).collect();
        (law, scores)
    }

    /// The covariance matrix of its statistics there.
    fn covariance(&self, at: usize) -> Vec<f64> {
        if self.shape.columns[at].is_real() {
            return vec![self.form().own[at][1].recip()];
        }
        let (law, scores) = self.at_average_row(at);
        let entry =
            |a: &[f64], b: &[f64]| a.iter().zip(b).zip(&law).map(|((a, b), p)| a * b * p).sum();
        (scores.iter())
            .flat_map(|a| scores.iter().map(|b| entry(a, b)))
            .collect()
    }

    /// The gradient of the logarithm of an ordered column's variance there, in its own parameters.
    fn variance_gradient(&self, at: usize, variance: f64) -> Vec<f64> {
        let column = &self.shape.columns[at];
        let slopes = if column.is_real() {
            vec![0.0, -variance]
        } else {
            let (law, scores) = self.at_average_row(at);
            Vec::from_iter(
                law.iter()
                    .zip(&scores[0])
                    .map(|(p, t)| p * (t * t / variance.max(f64::MIN_POSITIVE) - 1.0)),
            )
        };
        let mut gradient = vec![0.0; column.basis.len()];
        column.pull_back(&slopes, &mut gradient);
        gradient
    }
}

impl Network for Mixed {
    fn edge_scale(&self) -> EdgeScale {
        EdgeScale::Standardised
    }

    fn edge_weights(&self) -> Vec<f64> {
        let (shape, d) = (&self.shape, self.shape.columns.len());
        let covariances = Vec::from_iter((0..d).map(|at| self.covariance(at)));
        let weight = |i: usize, j: usize| {
            let (first, second) = (&covariances[i], &covariances[j]);
            let block = &self.parameters[shape.block(i, j)];
            if let [coupling] = block {
                return coupling * (first[0] * second[0]).sqrt();
            }
            // The root of the trace of Vᵢ·J·Vⱼ·Jᵀ.
            let rows = block.chunks(shape.spans[j].len());
            let products = (rows.clone()).flat_map(|a| {
                rows.clone()
                    .map(move |b| super::preconditioner::quadratic(second, a, b))
            });
            let square: f64 = products
                .zip(first)
                .map(|(product, entry)| product * entry)
                .sum();
            square.abs().sqrt()
        };
        pairs::to_matrix(d, &pairs::from_fn(d, weight))
    }

    fn edge_gradient(&self, i: usize, j: usize) -> Vec<(usize, f64)> {
        let block = self.shape.block(i, j);
        if block.len() > 1 {
            return Vec::new();
        }
        let variances = [i, j].map(|at| self.covariance(at)[0]);
        let slope = (variances[0] * variances[1]).sqrt();
        let mut gradient = vec![(block.start, slope)];
        let half = 0.5 * slope * self.parameters[block.start];
        for (at, variance) in [i, j].into_iter().zip(variances) {
            let slopes = self.variance_gradient(at, variance).into_iter();
            gradient.extend(self.shape.own[at].clone().zip(slopes.map(|x| half * x)));
        }
        gradient
    }
}
