//! The form −½zᵀKz + ηᵀz on standardised cells, and its derivatives.

use std::f64::consts::TAU;

use bregman_core::Order;
use bregman_core::kernel::linalg::{Cholesky, add_product, multiply, view, view_mut};
use bregman_core::kernel::pairs;
use bregman_core::kernel::simd::{add_scaled, dot};

/// The form written out. Its parameters are η, the diagonal of K, and −Kᵢⱼ for i < j.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Form {
    pub linear: Vec<f64>,
    pub precision: Vec<f64>,
}

/// The number of parameters of a form on `d` columns.
pub(crate) fn count(d: usize) -> usize {
    d * (d + 3) / 2
}

/// The parameters that involve a column.
pub(crate) fn parameters_of(d: usize, column: usize) -> impl Iterator<Item = usize> {
    let couplings = pairs::all(d).enumerate();
    let involved = couplings.filter(move |(_, (i, j))| *i == column || *j == column);
    [column, d + column]
        .into_iter()
        .chain(involved.map(move |(k, _)| 2 * d + k))
}

impl Form {
    pub fn zeros(d: usize) -> Self {
        Self {
            linear: vec![0.0; d],
            precision: vec![0.0; d * d],
        }
    }

    /// The form −½‖z‖².
    pub fn standard(d: usize) -> Self {
        let mut form = Self::zeros(d);
        form.precision
            .iter_mut()
            .step_by(d + 1)
            .for_each(|k| *k = 1.0);
        form
    }

    pub fn unpack(parameters: &[f64], d: usize) -> Self {
        let mut form = Self::zeros(d);
        form.linear.copy_from_slice(&parameters[..d]);
        for i in 0..d {
            form.precision[i * (d + 1)] = parameters[d + i];
        }
        for ((i, j), coupling) in pairs::all(d).zip(&parameters[2 * d..]) {
            // Subtracting from zero keeps an absent edge at +0.
            form.precision[i * d + j] = 0.0 - coupling;
            form.precision[j * d + i] = 0.0 - coupling;
        }
        form
    }

    pub fn pack(&self) -> Vec<f64> {
        let d = self.columns();
        let diagonal = self.precision.iter().copied().step_by(d + 1);
        let couplings = pairs::all(d).map(|(i, j)| 0.0 - self.precision[i * d + j]);
        let mut parameters = Vec::with_capacity(count(d));
        parameters.extend(self.linear.iter().copied().chain(diagonal).chain(couplings));
        parameters
    }

    /// Reads this as a gradient in η and an unconstrained K, and adds it to one in the parameters.
    pub fn add_as_gradient(&self, gradient: &mut [f64]) {
        let d = self.columns();
        add_scaled(&mut gradient[..d], 1.0, &self.linear);
        for i in 0..d {
            gradient[d + i] += self.precision[i * (d + 1)];
        }
        for ((i, j), slot) in pairs::all(d).zip(&mut gradient[2 * d..]) {
            *slot -= self.precision[i * d + j] + self.precision[j * d + i];
        }
    }

    /// The symmetric gradient in K that a gradient in the parameters stands for.
    pub fn from_gradient(gradient: &[f64], d: usize) -> Self {
        let mut form = Self::unpack(gradient, d);
        form.precision.iter_mut().for_each(|k| *k *= 0.5);
        form.precision
            .iter_mut()
            .step_by(d + 1)
            .for_each(|k| *k *= 2.0);
        form
    }

    /// Adds the symmetric part of the matrix with the entries `entry(i, j)` to K.
    pub fn add_symmetrised(&mut self, entry: impl Fn(usize, usize) -> f64) {
        let d = self.columns();
        for (i, row) in self.precision.chunks_mut(d).enumerate() {
            for (j, slot) in row.iter_mut().enumerate() {
                *slot += 0.5 * (entry(i, j) + entry(j, i));
            }
        }
    }

    pub fn columns(&self) -> usize {
        self.linear.len()
    }

    /// The form with ηᵢ multiplied by fᵢ and Kᵢⱼ by fᵢfⱼ: a change of units.
    pub fn scaled(mut self, factors: impl Iterator<Item = f64>) -> Self {
        bregman_core::shared::units::Units::new(factors, Order::Hessian)
            .apply(&mut self.linear, &mut self.precision);
        self
    }

    /// The logarithm of the integral of its exponential. Adds the gradient of that to `gradient`.
    pub fn log_integral(&self, gradient: &mut [f64]) -> f64 {
        let (d, mut mean) = (self.columns(), self.linear.clone());
        let Some(factors) = Cholesky::new(&self.precision, d) else {
            return f64::INFINITY;
        };
        factors.solve(&mut mean);
        let twice = d as f64 * TAU.ln() - factors.log_determinant() + dot(&self.linear, &mean);
        let mut slopes = products(&mean, d, &mean, -0.5);
        add_scaled(&mut slopes.precision, -0.5, &factors.inverse());
        slopes.add_as_gradient(gradient);
        0.5 * twice
    }

    /// −ln |K|, which is infinite unless K is positive definite. Adds its gradient to `gradient`.
    pub fn barrier(&self, gradient: &mut [f64]) -> f64 {
        let (d, mut slopes) = (self.columns(), Self::zeros(self.columns()));
        let Some(factors) = Cholesky::new(&self.precision, d) else {
            return f64::INFINITY;
        };
        add_scaled(&mut slopes.precision, -1.0, &factors.inverse());
        slopes.add_as_gradient(gradient);
        -factors.log_determinant()
    }

    /// Adds the form at each row to `out`.
    pub fn add_values(&self, cells: &[f64], out: &mut [f64]) {
        let d = self.columns();
        let mut pulls = vec![0.0; cells.len()];
        multiply(
            view_mut(&mut pulls, d),
            view(cells, d),
            view(&self.precision, d),
        );
        for ((out, row), pull) in out.iter_mut().zip(cells.chunks(d)).zip(pulls.chunks(d)) {
            let terms = row.iter().zip(pull).zip(&self.linear);
            *out += terms
                .map(|((z, pull), eta)| z * (eta - 0.5 * pull))
                .sum::<f64>();
        }
    }

    /// Adds the derivatives in z at each row to `score` and `second`.
    pub fn add_derivatives(
        &self,
        cells: &[f64],
        order: Order,
        score: &mut [f64],
        second: &mut [f64],
    ) {
        let d = self.columns();
        add_product(
            view_mut(score, d),
            -1.0,
            view(cells, d),
            view(&self.precision, d),
        );
        add_to_rows(score, &self.linear);
        let entries = order.entries(d).map(|(i, j)| -self.precision[i * d + j]);
        add_to_rows(second, &entries.collect::<Vec<_>>());
    }
}

fn add_to_rows(cells: &mut [f64], terms: &[f64]) {
    for row in cells.chunks_mut(terms.len().max(1)) {
        row.iter_mut().zip(terms).for_each(|(x, term)| *x += term);
    }
}

pub(crate) fn column_sums(cells: &[f64], width: usize) -> Vec<f64> {
    let mut sums = vec![0.0; width];
    for row in cells.chunks(width.max(1)) {
        sums.iter_mut().zip(row).for_each(|(sum, x)| *sum += x);
    }
    sums
}

/// The column sums of `weights`, and scale·weightsᵀ·cells.
fn products(cells: &[f64], d: usize, weights: &[f64], scale: f64) -> Form {
    let mut sums = Form {
        linear: column_sums(weights, d),
        precision: vec![0.0; d * d],
    };
    let out = view_mut(&mut sums.precision, d);
    add_product(out, scale, view(weights, d).transpose(), view(cells, d));
    sums
}

/// Adds the weighted sum of the form's parameter gradients at the rows.
pub(crate) fn add_gradient(cells: &[f64], d: usize, weights: &[f64], gradient: &mut [f64]) {
    let mut weighted = cells.to_vec();
    for (row, weight) in weighted.chunks_mut(d).zip(weights) {
        row.iter_mut().for_each(|z| *z *= weight);
    }
    products(cells, d, &weighted, -0.5).add_as_gradient(gradient);
}

/// Adds the weighted sum of the parameter gradients of the form's derivatives in z.
pub(crate) fn add_derivative_gradient(
    cells: &[f64],
    d: usize,
    order: Order,
    (score_weights, second_weights): (&[f64], &[f64]),
    gradient: &mut [f64],
) {
    let mut sums = products(cells, d, score_weights, -1.0);
    for ((i, j), sum) in order
        .entries(d)
        .zip(column_sums(second_weights, order.width(d)))
    {
        sums.precision[i * d + j] -= sum;
    }
    sums.add_as_gradient(gradient);
}
