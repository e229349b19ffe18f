//! The log-density of the kernel model, and its derivatives in x and θ.
//!
//! A kernel's derivatives are the kernel times polynomials in z − zₖ. Multiplied out, they need
//! only the sums over the kernels of 1, zₖ and zₖzₖᵀ, which one matrix product gives.

use bregman_core::kernel::linalg::{multiply, view, view_mut};
use bregman_core::kernel::simd::{add_scaled, dot};
use bregman_core::shared::moments::Moments;
use bregman_core::shared::units::Units;
use bregman_core::{
    Differentiable, Domain, FastPaths, Footprint, Layout, Model, Order, Preparation, Rows, Samples,
    Scaling, Workload,
};

use super::model::Kernels;
use crate::quadratic::{decay, form};
use crate::singularity::singularity;

/// A block of standardised rows, with each kernel at each (K×rows).
struct Block<'a> {
    model: &'a Kernels,
    rows: usize,
    cells: Vec<f64>,
    kernels: Vec<f64>,
}

impl<'a> Block<'a> {
    fn new(model: &'a Kernels, rows: Rows<'_>) -> Option<Self> {
        let cells = model.scaling.standardise(rows);
        let mut kernels = vec![0.0; model.count() * rows.len()];
        model.basis.evaluate(&cells, &mut kernels);
        (!rows.is_empty()).then_some(Self {
            model,
            rows: rows.len(),
            cells,
            kernels,
        })
    }

    fn log_density(&self, out: &mut [f64]) {
        out.fill(0.0);
        for (kernel, &theta) in self
            .kernels
            .chunks(self.rows)
            .zip(self.model.coefficients())
        {
            add_scaled(out, theta, kernel);
        }
        self.model.form().add_values(&self.cells, out);
    }

    fn add_gradient(&self, weights: &[f64], gradient: &mut [f64]) {
        form::add_gradient(&self.cells, self.model.columns(), weights, gradient);
        let in_thetas = &mut gradient[self.model.offset()..];
        for (slope, kernel) in in_thetas.iter_mut().zip(self.kernels.chunks(self.rows)) {
            *slope += dot(kernel, weights);
        }
    }

    /// For each centre: 1, its cells, and their products for the second derivatives; and how many
    /// numbers that is.
    fn powers(&self, order: Order) -> (Vec<f64>, usize) {
        let d = self.model.columns();
        let (size, pairs) = (1 + d + order.width(d), Vec::from_iter(order.entries(d)));
        let mut powers = Vec::with_capacity(self.model.count() * size);
        for centre in self.model.basis.centres().chunks(d) {
            powers.push(1.0);
            powers.extend_from_slice(centre);
            powers.extend(pairs.iter().map(|&(i, j)| centre[i] * centre[j]));
        }
        (powers, size)
    }

    fn derivatives(&self, order: Order, score: &mut [f64], second: &mut [f64]) {
        let (model, d) = (self.model, self.model.columns());
        let (mut powers, size) = self.powers(order);
        for (powers, theta) in powers.chunks_mut(size).zip(model.coefficients()) {
            powers.iter_mut().for_each(|power| *power *= theta);
        }
        let mut sums = vec![0.0; self.rows * size];
        let by_row = view(&self.kernels, self.rows).transpose();
        multiply(view_mut(&mut sums, size), by_row, view(&powers, size));

        let (rate, pairs) = (model.width().powi(-2), Vec::from_iter(order.entries(d)));
        for (row, (sums, z)) in sums.chunks(size).zip(self.cells.chunks(d)).enumerate() {
            let (total, (firsts, products)) = (sums[0], sums[1..].split_at(d));
            for ((out, first), z) in score[row * d..].iter_mut().zip(firsts).zip(z) {
                *out = rate * (first - total * z);
            }
            let outs = second[row * pairs.len()..].iter_mut().zip(products);
            for ((out, product), &(i, j)) in outs.zip(&pairs) {
                let spread = product - z[i] * firsts[j] - z[j] * (firsts[i] - total * z[i]);
                *out = rate * (rate * spread - if i == j { total } else { 0.0 });
            }
        }
        model
            .form()
            .add_derivatives(&self.cells, order, score, second);
        Units::per(model.scaling.scale(), order).apply(score, second);
    }

    /// The weights are those of derivatives in the standardised cells.
    fn add_derivative_gradient(
        &self,
        order: Order,
        (score, second): (&[f64], &[f64]),
        gradient: &mut [f64],
    ) {
        let (model, d) = (self.model, self.model.columns());
        let (powers, size) = self.powers(order);
        let (rate, pairs) = (model.width().powi(-2), Vec::from_iter(order.entries(d)));
        let mut in_sums = vec![0.0; self.rows * size];
        for (row, (in_sums, z)) in in_sums
            .chunks_mut(size)
            .zip(self.cells.chunks(d))
            .enumerate()
        {
            let (firsts, products) = in_sums[1..].split_at_mut(d);
            let mut total = 0.0;
            for ((first, weight), z) in firsts.iter_mut().zip(&score[row * d..]).zip(z) {
                *first = rate * weight;
                total -= *first * z;
            }
            let weights = products.iter_mut().zip(&second[row * pairs.len()..]);
            for ((product, weight), &(i, j)) in weights.zip(&pairs) {
                *product = rate * rate * weight;
                firsts[j] -= *product * z[i];
                firsts[i] -= *product * z[j];
                total += *product * z[i] * z[j] - if i == j { rate * weight } else { 0.0 };
            }
            in_sums[0] = total;
        }
        let mut in_powers = vec![0.0; powers.len()];
        let kernels = view(&self.kernels, self.rows);
        multiply(
            view_mut(&mut in_powers, size),
            kernels,
            view(&in_sums, size),
        );
        let terms = in_powers.chunks(size).zip(powers.chunks(size));
        for (slope, (weights, powers)) in gradient[model.offset()..].iter_mut().zip(terms) {
            *slope += weights.iter().zip(powers).map(|(w, p)| w * p).sum::<f64>();
        }
        form::add_derivative_gradient(&self.cells, d, order, (score, second), gradient);
    }
}

impl Model for Kernels {
    fn domain(&self) -> Domain {
        Domain::Real(self.columns())
    }

    fn parameters(&self) -> &[f64] {
        &self.parameters
    }

    fn parameters_mut(&mut self) -> &mut [f64] {
        self.form.take();
        &mut self.parameters
    }

    fn log_density(&self, rows: Rows<'_>, out: &mut [f64]) {
        if let Some(block) = Block::new(self, rows) {
            block.log_density(out);
        }
    }

    fn add_gradient(&self, rows: Rows<'_>, weights: &[f64], gradient: &mut [f64]) {
        if let Some(block) = Block::new(self, rows) {
            block.add_gradient(weights, gradient);
        }
    }

    fn fast_paths(&self) -> &dyn FastPaths {
        self
    }

    fn layout(&self) -> Layout {
        Layout::new().free(self.offset()).weights(self.count())
    }

    fn backpropagate(
        &self,
        rows: Rows<'_>,
        scratch: &mut [f64],
        loss: &mut dyn FnMut(&mut [f64]),
        gradient: &mut [f64],
    ) {
        if let Some(block) = Block::new(self, rows) {
            block.log_density(scratch);
            loss(scratch);
            block.add_gradient(scratch, gradient);
        }
    }

    /// No penalty holds the Gaussian term, so a singular covariance leaves no estimate.
    fn prepare(&mut self, data: &Samples, _: bool) -> Preparation {
        let mut preparation = Preparation::default();
        preparation
            .warnings
            .extend(singularity(&Moments::standardised(data, &self.scaling)));
        preparation.no_finite_estimate = !preparation.warnings.is_empty();
        preparation
    }

    fn weak_prior(&self, gradient: &mut [f64]) -> f64 {
        self.form().barrier(gradient)
    }

    /// The kernels are bounded, so the Gaussian term decides.
    fn improper_column(&self) -> Option<usize> {
        decay::anywhere(&self.form().precision, self.columns())
    }
}

impl FastPaths for Kernels {
    fn footprint_for(&self, workload: &Workload) -> Option<Footprint> {
        Some(Self::footprint(workload, self.count()))
    }
}

impl Differentiable for Kernels {
    fn derivatives(&self, rows: Rows<'_>, order: Order, score: &mut [f64], second: &mut [f64]) {
        if let Some(block) = Block::new(self, rows) {
            block.derivatives(order, score, second);
        }
    }

    fn add_derivative_gradient(
        &self,
        rows: Rows<'_>,
        order: Order,
        score_weights: &[f64],
        second_weights: &[f64],
        gradient: &mut [f64],
    ) {
        if let Some(block) = Block::new(self, rows) {
            let units = Units::per(self.scaling.scale(), order);
            let (score, second) = units.applied(score_weights, second_weights);
            block.add_derivative_gradient(order, (&score, &second), gradient);
        }
    }

    fn backpropagate_derivatives(
        &self,
        rows: Rows<'_>,
        order: Order,
        scratch: &mut [f64],
        loss: &mut dyn FnMut(&mut [f64], &mut [f64]),
        gradient: &mut [f64],
    ) {
        if let Some(block) = Block::new(self, rows) {
            let (score, second) = scratch.split_at_mut(block.cells.len());
            block.derivatives(order, score, second);
            loss(score, second);
            Units::per(self.scaling.scale(), order).apply(score, second);
            block.add_derivative_gradient(order, (score, second), gradient);
        }
    }

    fn scaling(&self) -> Scaling {
        self.scaling.clone()
    }

    fn landmarks(&self) -> Vec<f64> {
        self.centres()
    }

    fn is_linear(&self) -> bool {
        true
    }
}
