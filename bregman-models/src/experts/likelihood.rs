//! The exact likelihood of one expert a column, which is independent component analysis.
//!
//! Its preconditioner is that of Picard (Ablin, Cardoso and Gramfort, 2018). A step is a matrix E
//! that mixes the experts' inputs. If these are independent, the Hessian joins Eᵢⱼ only to Eⱼᵢ.

use bregman_core::kernel::linalg::{add_product, multiply, view, view_mut};
use bregman_core::kernel::simd::dot;
use bregman_core::{Model, Objective, Preconditioner, Ridge, RunAway, Samples};

use super::kind::Expert;
use super::model::{Experts, Stage};
use super::rotation::rotate;
use super::standardised::{Standardised, weigh};

/// The least curvature of any mixture of two inputs. Two normal sources have none.
const LEAST_CURVATURE: f64 = 1e-2;
/// An input with this deviation, where the expert's own is about 1, may be running away.
const SHARP: f64 = 1e2;

/// The mean of −ln p + ln Z.
pub(super) struct Likelihood {
    model: Experts,
    rows: Standardised,
}

impl Likelihood {
    pub fn new(model: &Experts, data: &Samples) -> Option<Self> {
        model.source()?;
        Some(Self {
            model: model.clone(),
            rows: Standardised::new(model, data),
        })
    }
}

impl Objective for Likelihood {
    fn dimension(&self) -> usize {
        self.model.parameters().len()
    }

    fn evaluate(&mut self, point: &[f64], gradient: &mut [f64]) -> f64 {
        let (kind, width) = (self.model.kind, self.model.width());
        let energy = self
            .rows
            .sum(point, gradient, |inputs, cells, shares, gradient| {
                let [values, mut slopes] = kind.table::<0, 2>(-1.0, &inputs);
                weigh(&mut slopes, shares);
                let slopes = view(&slopes, shares.len());
                add_product(view_mut(gradient, width), 1.0, slopes, view(cells, width));
                let lines = values.chunks(shares.len());
                lines.map(|values| dot(values, shares)).sum()
            });
        self.model.parameters_mut().copy_from_slice(point);
        let log_normalizer = self.model.closed_log_normalizer(gradient);
        energy + log_normalizer.unwrap_or(f64::NAN)
    }

    fn preconditioner(&mut self, point: &[f64], ridge: Ridge) -> Option<Box<dyn Preconditioner>> {
        let (kind, d, width) = (self.model.kind, self.model.columns(), self.model.width());
        let mut mixed = point.to_vec();
        let centred = mixed.chunks_mut(width).map(|expert| {
            let mean = dot(&expert[..d], &self.rows.centre);
            expert
                .get_mut(d)
                .map_or(0.0, |bias| mean + std::mem::replace(bias, -mean))
        });
        let means: Vec<f64> = centred.collect();
        // The mean of −f″ at input i times the square of the centred input j, or times 1.
        let mut curvatures = vec![0.0; d * (d + 1)];
        self.rows
            .sum(point, &mut curvatures, |mut inputs, _, shares, sums| {
                let [slopes, mut bends] = kind.table::<1, 2>(-1.0, &inputs);
                if kind == Expert::Laplace {
                    // All of its curvature is at the kink, and has the mean of the squared slope.
                    bends = slopes.iter().map(|slope| slope * slope).collect();
                }
                weigh(&mut bends, shares);
                for (line, mean) in inputs.chunks_mut(shares.len()).zip(&means) {
                    line.iter_mut().for_each(|u| *u = (*u - mean).powi(2));
                }
                inputs.resize((d + 1) * shares.len(), 1.0);
                let [bends, squares] = [&bends, &inputs].map(|table| view(table, shares.len()));
                add_product(view_mut(sums, d + 1), 1.0, bends, squares.transpose());
                0.0
            });
        for row in curvatures.chunks_mut(d + 1) {
            let squares = mixed.chunks(width).map(|expert| dot(expert, expert));
            for (curvature, square) in row.iter_mut().zip(squares.chain([1.0])) {
                *curvature += 2.0 * ridge.weights * square;
            }
        }
        if self.model.biased {
            mixed.extend(std::iter::repeat_n(0.0, d).chain([1.0]));
        }
        Some(Box::new(RelativeGradient {
            mixed,
            curvatures,
            width,
        }))
    }

    fn improve_start(&mut self, point: &mut [f64]) {
        if self.model.stage == Stage::Whitened && self.model.biased {
            rotate(&self.rows, self.model.kind, point);
        }
    }

    /// Student's experts grow without bound if over three quarters of the rows lie in one plane.
    fn run_away(&mut self, point: &[f64]) -> Option<RunAway> {
        let (kind, d) = (self.model.kind, self.model.columns());
        if kind != Expert::Student {
            return None;
        }
        // Each input's mean square, and what its energy gains if it doubles.
        let mut sums = vec![0.0; 2 * d];
        self.rows.sum(point, &mut sums, |inputs, _, shares, sums| {
            for (line, sums) in inputs.chunks(shares.len()).zip(sums.chunks_mut(2)) {
                for (&u, share) in line.iter().zip(shares) {
                    sums[0] += share * u * u;
                    sums[1] += share * (kind.derivatives(u)[0] - kind.derivatives(2.0 * u)[0]);
                }
            }
            0.0
        });
        let grows = |sums: &[f64]| sums[0] > SHARP * SHARP && sums[1] < std::f64::consts::LN_2;
        sums.chunks(2).any(grows).then(RunAway::default)
    }
}

struct RelativeGradient {
    /// The centred inputs that a step mixes, and then the constant, each as an expert.
    mixed: Vec<f64>,
    curvatures: Vec<f64>,
    width: usize,
}

impl Preconditioner for RelativeGradient {
    fn apply(&mut self, vector: &mut [f64]) {
        let (width, mixed) = (self.width, view(&self.mixed, self.width));
        let (d, mut step) = (vector.len() / width, vec![0.0; vector.len()]);
        multiply(
            view_mut(&mut step, width),
            view(vector, width),
            mixed.transpose(),
        );
        let curvature = |i: usize, j: usize| self.curvatures[i * (d + 1) + j];
        for i in 0..d {
            step[i * (width + 1)] /= (1.0 + curvature(i, i)).max(0.1);
            if width > d {
                step[i * width + d] /= curvature(i, d).max(LEAST_CURVATURE);
            }
            for j in 0..i {
                let (a, b) = (curvature(i, j), curvature(j, i));
                let least = 0.5 * (a + b - ((a - b).powi(2) + 4.0).sqrt());
                let lift = (LEAST_CURVATURE - least).max(0.0);
                let (a, b, x, y) = (a + lift, b + lift, step[i * width + j], step[j * width + i]);
                step[i * width + j] = (b * x - y) / (a * b - 1.0);
                step[j * width + i] = (a * y - x) / (a * b - 1.0);
            }
        }
        multiply(view_mut(vector, width), view(&step, width), mixed);
    }
}
