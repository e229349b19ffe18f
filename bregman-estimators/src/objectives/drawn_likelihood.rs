//! The likelihood near one point, from rows that were drawn there (Geyer and Thompson, 1992).

use std::sync::{Arc, OnceLock};

use bregman_core::kernel::shards::{self, BLOCK_ROWS};
use bregman_core::kernel::simd::{add_scaled, dot};
use bregman_core::{Model, Objective, Preconditioner, Ridge, Rows, Samples, math};

use super::without_constant::WithoutConstant;

/// The weight of the variance V of the change in ln p over the data. It doubles the curvature, so
/// each step goes half way, and the noise of successive draws averages out.
const DAMPING: f64 = 0.5;

/// The mean of ln Z − ln p up to a constant, with Z estimated by reweighting the draws.
///
/// It adds ½V + V², which keeps the minimum where the draws still stand for the model.
pub(super) struct DrawnLikelihood {
    model: Box<dyn Model>,
    data: Samples,
    /// ln p of the data at the point of the draws.
    anchors: Vec<f64>,
    draws: Samples,
    /// The logarithm of each draw's weight, less its ln p at that point.
    offsets: Vec<f64>,
    pub diagonal: Arc<OnceLock<Vec<f64>>>,
}

fn log_densities(model: &dyn Model, rows: Rows<'_>) -> Vec<f64> {
    shards::map(rows.len(), |range, out| {
        model.log_density(rows.block(range), out)
    })
}

/// Σ weight·∇θ ln p over the rows.
pub(super) fn gradient_sum(model: &dyn Model, rows: Rows<'_>, weights: &[f64], sums: &mut [f64]) {
    shards::sum(rows.len(), 4 * BLOCK_ROWS, sums, |range, sums| {
        for block in shards::blocks(range) {
            model.add_gradient(rows.block(block.clone()), &weights[block], sums);
        }
        0.0
    });
}

impl DrawnLikelihood {
    /// The draws are of `model`, with weights that sum to 1.
    pub fn new(model: Box<dyn Model>, data: &Samples, draws: Samples) -> Self {
        let mut offsets = draws.weights().to_vec();
        math::ln(&mut offsets);
        add_scaled(&mut offsets, -1.0, &log_densities(&*model, draws.rows()));
        Self {
            anchors: log_densities(&*model, data.rows()),
            model,
            data: data.clone(),
            draws,
            offsets,
            diagonal: Arc::default(),
        }
    }

    /// The estimate of Z over that at the draws' point, with `shift` taken from every ln p.
    fn ratio(&self, shift: f64, gradient: &mut [f64]) -> f64 {
        shards::sum(
            self.draws.len(),
            4 * BLOCK_ROWS,
            gradient,
            |range, gradient| {
                let mut total = 0.0;
                for block in shards::blocks(range) {
                    let mut weigh = |densities: &mut [f64]| {
                        let terms = densities.iter_mut().zip(&self.offsets[block.clone()]);
                        terms.for_each(|(density, offset)| *density += offset - shift);
                        math::exp(densities);
                        total += densities.iter().sum::<f64>();
                    };
                    let rows = self.draws.rows().block(block.clone());
                    let scratch = &mut [0.0; BLOCK_ROWS][..block.len()];
                    // The draws are far noisier than single precision.
                    match self.model.fast_paths().low_precision() {
                        Some(rough) => {
                            rough.backpropagate_roughly(rows, scratch, &mut weigh, gradient)
                        }
                        None => self
                            .model
                            .backpropagate(rows, scratch, &mut weigh, gradient),
                    }
                }
                total
            },
        )
    }
}

impl Objective for DrawnLikelihood {
    fn dimension(&self) -> usize {
        self.model.parameters().len()
    }

    fn evaluate(&mut self, point: &[f64], gradient: &mut [f64]) -> f64 {
        self.model.parameters_mut().copy_from_slice(point);
        let total = self.data.total_weight();
        let mut slopes: Vec<f64> = self.data.weights().iter().map(|w| w / total).collect();
        let mut changes = log_densities(&*self.model, self.data.rows());
        add_scaled(&mut changes, -1.0, &self.anchors);
        let mean = dot(&slopes, &changes);
        let terms = slopes.iter().zip(&changes);
        let variance: f64 = terms.map(|(share, x)| share * (x - mean).powi(2)).sum();
        for (slope, change) in slopes.iter_mut().zip(&changes) {
            *slope *= 2.0 * (DAMPING + 2.0 * variance) * (change - mean) - 1.0;
        }
        gradient_sum(&*self.model, self.data.rows(), &slopes, gradient);
        let mut sums = vec![0.0; point.len()];
        let ratio = self.ratio(mean, &mut sums);
        add_scaled(gradient, ratio.recip(), &sums);
        ratio.ln() + variance * (DAMPING + variance)
    }

    fn preconditioner(&mut self, _: &[f64], ridge: Ridge) -> Option<Box<dyn Preconditioner>> {
        let Some(diagonal) = self.diagonal.get() else {
            return WithoutConstant::of_any(&*self.model, &self.data, ridge);
        };
        // Features that move together make the largest curvature a good part of their number.
        let stiffest = (diagonal.len() as f64 / 4.0).max(2.0);
        let inverse = |entry: &f64| (stiffest * entry + 2.0 * ridge.weights).recip();
        Some(Box::new(Diagonal(diagonal.iter().map(inverse).collect())))
    }
}

struct Diagonal(Vec<f64>);

impl Preconditioner for Diagonal {
    fn apply(&mut self, vector: &mut [f64]) {
        for (entry, factor) in vector.iter_mut().zip(&self.0) {
            *entry *= factor;
        }
    }
}
