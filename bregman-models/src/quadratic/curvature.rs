//! Inverse Hessians of objectives in a quadratic form, which cost O(d³) for its d²/2 parameters.

use std::sync::Arc;

use bregman_core::kernel::linalg::{add_symmetric_product, matrix_power, multiply, view, view_mut};
use bregman_core::kernel::pairs;
use bregman_core::kernel::simd::dot;
use bregman_core::shared::moments::Moments;
use bregman_core::{Preconditioner, Ridge};
use rayon::prelude::*;

use super::face::Face;
use super::form::Form;
use super::spread::{FLOOR, Spread, with_spread};
use super::statistics::Statistics;

/// The least ridge that stands for entries held at zero, relative to the largest eigenvalue.
const LEAST_SHIFT: f64 = 1e-6;

/// Replaces the symmetric M by P·M·Pᵀ, or by Pᵀ·M·P.
fn conjugate(matrix: &mut [f64], by: &[f64], d: usize, transposed: bool) {
    let by = if transposed {
        view(by, d).transpose()
    } else {
        view(by, d)
    };
    let mut half = vec![0.0; d * d];
    const PANEL: usize = 128;
    (half.par_chunks_mut(PANEL * d).enumerate()).for_each(|(panel, out)| {
        let rows = by.subrows(panel * PANEL, out.len() / d);
        multiply(view_mut(out, d), rows, view(matrix, d));
    });
    matrix.fill(0.0);
    add_symmetric_product(matrix, view(&half, d), by.transpose());
}

/// For score matching: the inverse of V ↦ ½(AVC + CVA), with A the diagonal of mean weights and
/// C the covariance, once each field is measured at its column's weighted mean row.
///
/// Without weights or a penalty it is exact.
pub(super) struct Lyapunov {
    field_curvatures: Vec<f64>,
    centres: Vec<f64>,
    spread: Arc<Spread>,
    ridge: f64,
}

impl Lyapunov {
    pub fn new(statistics: &Statistics, ridge: Ridge) -> Self {
        let (weights, d) = (&statistics.spread.weights, statistics.weights.len());
        let field_curvatures: Vec<f64> = weights.iter().map(|a| a + 2.0 * ridge.fields).collect();
        let rows = statistics.firsts.chunks(d).zip(&field_curvatures);
        let mut centres = Vec::with_capacity(d * d);
        rows.for_each(|(row, own)| centres.extend(row.iter().map(|first| first / own)));
        Self {
            field_curvatures,
            centres,
            spread: statistics.spread.clone(),
            ridge: ridge.weights * d as f64 / dot(weights, weights),
        }
    }

    /// The exact inverse, where few entries are free.
    fn apply_on(&self, face: &Face, vector: &mut [f64]) {
        let (d, centres) = (self.field_curvatures.len(), &self.centres);
        // A coupling is minus an entry of K, and stands for two of them.
        let parameter = |i: usize, j: usize| match i == j {
            true => (d + i, 1.0),
            false => (2 * d + pairs::index(d, i.min(j), i.max(j)), -0.5),
        };
        let gradient = face.places().map(|(i, j)| {
            let (at, factor) = parameter(i, j);
            factor * vector[at]
                + 0.5 * (vector[i] * centres[i * d + j] + vector[j] * centres[j * d + i])
        });
        let matrices = (&self.spread.weights[..], &self.spread.covariance[..]);
        let step = face.solve(matrices, self.ridge, gradient.collect());
        vector[d..].fill(0.0);
        (vector.iter_mut().zip(&self.field_curvatures)).for_each(|(x, own)| *x /= own);
        for ((i, j), entry) in face.places().zip(step) {
            let (at, factor) = parameter(i, j);
            vector[at] = factor.signum() * entry;
            vector[i] += entry * centres[i * d + j];
        }
    }

    /// What to add to each value, so that the masked inverse is close to that of a part of K.
    ///
    /// Holding entries at zero hides the flattest directions. For a random `share` of the entries
    /// it acts as the ridge κ at which the mean of v/(v + κ) is that share.
    fn shift(values: &[f64], share: f64) -> f64 {
        if share >= 1.0 {
            return 0.0;
        }
        let d = values.len();
        let sample: Vec<f64> = values.iter().copied().step_by(d.div_ceil(32)).collect();
        let kept = |shift: f64| {
            let sums = sample
                .iter()
                .flat_map(|a| sample.iter().map(move |b| a + b));
            sums.map(|sum| sum / (sum + 2.0 * shift)).sum::<f64>() / sample.len().pow(2) as f64
        };
        let (mut low, mut high) = (LEAST_SHIFT * values[d - 1], values[d - 1] / share);
        for _ in 0..10 {
            let middle = (low * high).sqrt();
            *if kept(middle) > share {
                &mut low
            } else {
                &mut high
            } = middle;
        }
        high
    }
}

impl Preconditioner for Lyapunov {
    fn apply(&mut self, vector: &mut [f64]) {
        self.apply_within(vector, &vec![true; vector.len()]);
    }

    fn apply_within(&mut self, vector: &mut [f64], free: &[bool]) {
        let d = self.field_curvatures.len();
        if let Some(face) = Face::new(free, d) {
            return self.apply_on(&face, vector);
        }
        let Some(eigen) = self.spread.eigen() else {
            return;
        };
        let values = Vec::from_iter(eigen.values.iter().map(|value| value + self.ridge));
        let marks: Vec<f64> = free.iter().map(|&free| f64::from(free)).collect();
        let marks = Form::unpack(&marks, d).precision;
        let share = (dot(&marks, &marks) / (d * d) as f64).max(1.0 / d as f64);
        let shift = 2.0 * Self::shift(&values, share);
        let mask = |matrix: &mut [f64]| {
            matrix
                .iter_mut()
                .zip(&marks)
                .for_each(|(x, mark)| *x *= mark.abs())
        };
        let mut step = Form::from_gradient(vector, d);
        step.add_symmetrised(|i, j| vector[i] * self.centres[i * d + j]);
        mask(&mut step.precision);
        conjugate(&mut step.precision, &eigen.vectors, d, false);
        for (row, own) in step.precision.chunks_mut(d).zip(&values) {
            row.iter_mut()
                .zip(&values)
                .for_each(|(entry, other)| *entry *= 2.0 / (share * (own + other + shift)));
        }
        conjugate(&mut step.precision, &eigen.vectors, d, true);
        mask(&mut step.precision);
        for (i, (row, centre)) in step
            .precision
            .chunks(d)
            .zip(self.centres.chunks(d))
            .enumerate()
        {
            step.linear[i] = vector[i] / self.field_curvatures[i] + dot(row, centre);
        }
        vector.copy_from_slice(&step.pack());
    }
}

/// For the contrastive methods: the inverse of Σ w·φφᵀ if the weighted rows were normal.
pub(super) struct Fisher {
    total_weight: f64,
    mean: Vec<f64>,
    /// C − μμᵀ: twice the change of the constant with K, at a fixed mean of ln p.
    drift: Vec<f64>,
    inverse: Vec<f64>,
}

impl Fisher {
    pub fn new(
        Moments { mean, covariance }: Moments,
        total_weight: f64,
        ridge: Ridge,
    ) -> Option<Self> {
        let d = mean.len();
        let drift = (0..d * d)
            .map(|k| covariance[k] - mean[k / d] * mean[k % d])
            .collect();
        let mut damped = with_spread(covariance, d);
        let damping = (2.0 * ridge.weights / total_weight).sqrt();
        damped
            .iter_mut()
            .step_by(d + 1)
            .for_each(|variance| *variance += damping);
        let inverse = matrix_power(&damped, d, -1.0, FLOOR.sqrt())?;
        Some(Self {
            total_weight,
            mean,
            drift,
            inverse,
        })
    }
}

impl Preconditioner for Fisher {
    fn apply(&mut self, vector: &mut [f64]) {
        let Self {
            total_weight,
            mean,
            drift,
            inverse,
        } = self;
        let d = mean.len();
        vector.iter_mut().for_each(|entry| *entry /= *total_weight);
        let Some((constant, vector)) = vector.split_last_mut() else {
            return;
        };
        let mut step = Form::from_gradient(vector, d);
        step.add_symmetrised(|i, j| vector[i] * mean[j] + 0.5 * *constant * drift[i * d + j]);
        conjugate(&mut step.precision, inverse, d, false);
        step.precision.iter_mut().for_each(|entry| *entry *= 2.0);
        let centred: Vec<f64> = (0..d).map(|i| vector[i] - *constant * mean[i]).collect();
        let slopes: Vec<f64> = inverse.chunks(d).map(|row| dot(row, &centred)).collect();
        *constant += 0.5 * dot(&step.precision, drift) - dot(&slopes, mean);
        for (i, row) in step.precision.chunks(d).enumerate() {
            step.linear[i] = slopes[i] + dot(row, mean);
        }
        vector.copy_from_slice(&step.pack());
    }
}
