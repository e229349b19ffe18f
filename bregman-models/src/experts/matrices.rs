//! The parameters as matrices over rows with a 1 appended, so that coordinates change by products.

use bregman_core::kernel::linalg::faer::MatRef;
use bregman_core::kernel::linalg::{multiply, view, view_mut};
use bregman_core::kernel::simd::add_scaled;

use super::model::{Experts, Term};
use crate::quadratic::form::Form;

/// The experts' inputs B·z and the Gaussian term zᵀQz, or a gradient in B and Q.
pub(super) struct Matrices {
    /// K×(d + 1), with the biases last.
    pub filters: Vec<f64>,
    /// Symmetric and (d + 1)×(d + 1), if the Gaussian term is fitted.
    pub quadratic: Option<Vec<f64>>,
}

impl Matrices {
    /// B·T and TᵀQT.
    pub fn times(&self, map: MatRef<'_, f64>) -> Self {
        let n = map.nrows();
        let product = |a: MatRef<'_, f64>, b: MatRef<'_, f64>| {
            let mut out = vec![0.0; a.nrows() * n];
            multiply(view_mut(&mut out, n), a, b);
            out
        };
        let congruent = |q: &Vec<f64>| product(map.transpose(), view(&product(view(q, n), map), n));
        Self {
            filters: product(view(&self.filters, n), map),
            quadratic: self.quadratic.as_ref().map(congruent),
        }
    }
}

/// What K and η are multiplied by to give Q, and their gradients to give the gradient in Q.
const OF_PARAMETERS: [f64; 2] = [-0.5, 0.5];
const OF_GRADIENT: [f64; 2] = [-2.0, 1.0];

/// An autoencoder has no such matrices, since its precision is tied to the coordinates.
impl Experts {
    pub(super) fn parameter_matrices(&self, parameters: &[f64]) -> Matrices {
        self.matrices(parameters, Form::unpack, OF_PARAMETERS)
    }

    pub(super) fn gradient_matrices(&self, gradient: &[f64]) -> Matrices {
        self.matrices(gradient, Form::from_gradient, OF_GRADIENT)
    }

    pub(super) fn write_parameters(&self, matrices: &Matrices, parameters: &mut [f64]) {
        parameters.fill(0.0);
        if let Some(form) = self.form_of(matrices, OF_PARAMETERS) {
            parameters[..self.offset()].copy_from_slice(&form.pack());
        }
        self.add_filters(matrices, parameters);
    }

    pub(super) fn add_as_gradient(&self, matrices: &Matrices, gradient: &mut [f64]) {
        if let Some(form) = self.form_of(matrices, OF_GRADIENT) {
            form.add_as_gradient(&mut gradient[..self.offset()]);
        }
        self.add_filters(matrices, gradient);
    }

    fn matrices(
        &self,
        vector: &[f64],
        unpack: fn(&[f64], usize) -> Form,
        [square, line]: [f64; 2],
    ) -> Matrices {
        let (d, (term, experts)) = (self.columns(), vector.split_at(self.offset()));
        let mut filters = vec![0.0; self.count() * (d + 1)];
        for (filter, expert) in filters.chunks_mut(d + 1).zip(experts.chunks(self.width())) {
            filter[..expert.len()].copy_from_slice(expert);
        }
        let quadratic = (self.term == Term::Fitted).then(|| {
            let Form { linear, precision } = unpack(term, d);
            let entry = |k: usize| match (k / (d + 1), k % (d + 1)) {
                (i, j) if i < d && j < d => square * precision[i * d + j],
                (i, j) => linear.get(i.min(j)).map_or(0.0, |eta| line * eta),
            };
            (0..(d + 1).pow(2)).map(entry).collect()
        });
        Matrices { filters, quadratic }
    }

    fn form_of(&self, matrices: &Matrices, [square, line]: [f64; 2]) -> Option<Form> {
        let d = self.columns();
        let rows = matrices.quadratic.as_ref()?.chunks(d + 1).take(d);
        Some(Form {
            linear: rows.clone().map(|row| row[d] / line).collect(),
            precision: rows.flat_map(|row| &row[..d]).map(|q| q / square).collect(),
        })
    }

    fn add_filters(&self, matrices: &Matrices, vector: &mut [f64]) {
        let experts = vector[self.offset()..].chunks_mut(self.width());
        for (expert, filter) in experts.zip(matrices.filters.chunks(self.columns() + 1)) {
            add_scaled(expert, 1.0, filter);
        }
    }
}
