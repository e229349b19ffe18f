//! The log-density of a product of experts, and its derivatives in x and θ.
//!
//! Tables of the experts' inputs and outputs are K×rows, so that vectors run along the rows.

use bregman_core::kernel::linalg::{add_product, multiply, view, view_mut};
use bregman_core::kernel::simd::add_scaled;
use bregman_core::shared::units::Units;
use bregman_core::{
    Differentiable, Domain, FastPaths, Footprint, Layout, Model, Order, Preparation, Rows, Samples,
    Scaling, Workload,
};

use super::kind::Expert;
use super::model::Experts;
use crate::quadratic::{decay, form};
use crate::singularity::dependent_row;

/// A block of standardised rows, with what each expert receives from each.
struct Block<'a> {
    model: &'a Experts,
    rows: usize,
    cells: Vec<f64>,
    inputs: Vec<f64>,
}

impl<'a> Block<'a> {
    fn new(model: &'a Experts, rows: Rows<'_>) -> Self {
        let (d, cells) = (model.columns(), model.scaling.standardise(rows));
        let mut inputs = Vec::with_capacity(model.count() * rows.len());
        for expert in model.experts().chunks(model.width()) {
            inputs.resize(
                inputs.len() + rows.len(),
                expert.get(d).copied().unwrap_or(0.0),
            );
        }
        let (filters, by_column) = (model.standard_filters(), view(&cells, d).transpose());
        add_product(view_mut(&mut inputs, rows.len()), 1.0, filters, by_column);
        Self {
            model,
            rows: rows.len(),
            cells,
            inputs,
        }
    }

    fn table<const FROM: usize, const N: usize>(&self) -> [Vec<f64>; N] {
        self.model
            .kind
            .table::<FROM, N>(self.model.power, &self.inputs)
    }

    fn log_density(&self, values: &[f64], out: &mut [f64]) {
        out.fill(0.0);
        for values in values.chunks(self.rows) {
            add_scaled(out, 1.0, values);
        }
        if let Some(form) = self.model.form() {
            form.add_values(&self.cells, out);
        }
    }

    fn add_gradient(&self, mut slopes: Vec<f64>, weights: &[f64], gradient: &mut [f64]) {
        for slopes in slopes.chunks_mut(self.rows) {
            slopes
                .iter_mut()
                .zip(weights)
                .for_each(|(slope, weight)| *slope *= weight);
        }
        self.add_through_inputs(&slopes, gradient);
        self.add_in_term(gradient, |whole| {
            form::add_gradient(&self.cells, self.model.columns(), weights, whole)
        });
    }

    /// Adds the part of a gradient in a whole quadratic form that falls on the model's parameters.
    fn add_in_term(&self, gradient: &mut [f64], add: impl FnOnce(&mut [f64])) {
        if let fitted @ 1.. = self.model.offset() {
            let mut whole = vec![0.0; form::count(self.model.columns())];
            add(&mut whole);
            add_scaled(&mut gradient[..fitted], 1.0, &whole[..fitted]);
        }
    }

    /// Adds the gradient of a function with these slopes in the experts' inputs.
    fn add_through_inputs(&self, slopes: &[f64], gradient: &mut [f64]) {
        let (d, width) = (self.model.columns(), self.model.width());
        let gradient = &mut gradient[self.model.offset()..];
        let filters = view_mut(gradient, width).subcols_mut(0, d);
        add_product(filters, 1.0, view(slopes, self.rows), view(&self.cells, d));
        if self.model.biased {
            for (expert, slopes) in gradient.chunks_mut(width).zip(slopes.chunks(self.rows)) {
                expert[d] += slopes.iter().sum::<f64>();
            }
        }
    }

    /// For each expert, the products bᵢbⱼ that its curvature gives to the second derivatives.
    fn outer_products(&self, order: Order) -> Vec<f64> {
        let entries = order.entries(self.model.columns());
        let experts = self.model.experts().chunks(self.model.width());
        experts
            .flat_map(|b| entries.clone().map(|(i, j)| b[i] * b[j]))
            .collect()
    }

    fn derivatives(
        &self,
        order: Order,
        [slopes, bends]: [&[f64]; 2],
        score: &mut [f64],
        second: &mut [f64],
    ) {
        let (d, width) = (self.model.columns(), order.width(self.model.columns()));
        let by_row = |table| view(table, self.rows).transpose();
        multiply(
            view_mut(score, d),
            by_row(slopes),
            self.model.standard_filters(),
        );
        if width > 0 {
            let products = self.outer_products(order);
            multiply(
                view_mut(second, width),
                by_row(bends),
                view(&products, width),
            );
        }
        if let Some(form) = self.model.form() {
            form.add_derivatives(&self.cells, order, score, second);
        }
        Units::per(self.model.scaling.scale(), order).apply(score, second);
    }

    /// The weights are those of derivatives in the standardised cells.
    fn add_derivative_gradient(
        &self,
        order: Order,
        [slopes, mut bends, thirds]: [Vec<f64>; 3],
        (score, second): (&[f64], &[f64]),
        gradient: &mut [f64],
    ) {
        let model = self.model;
        let (d, width) = (model.columns(), order.width(model.columns()));
        let experts = &mut gradient[model.offset()..];
        let filters = view_mut(experts, model.width()).subcols_mut(0, d);
        add_product(filters, 1.0, view(&slopes, self.rows), view(score, d));
        let mut in_products = vec![0.0; model.count() * width];
        if width > 0 {
            multiply(
                view_mut(&mut in_products, width),
                view(&bends, self.rows),
                view(second, width),
            );
        }
        let pairs = experts
            .chunks_mut(model.width())
            .zip(model.experts().chunks(model.width()));
        for ((out, b), weights) in pairs.zip(in_products.chunks(width.max(1))) {
            for ((i, j), weight) in order.entries(d).zip(weights) {
                out[i] += weight * b[j];
                out[j] += weight * b[i];
            }
        }

        let mut along = slopes;
        multiply(
            view_mut(&mut along, self.rows),
            model.standard_filters(),
            view(score, d).transpose(),
        );
        bends
            .iter_mut()
            .zip(&along)
            .for_each(|(bend, along)| *bend *= along);
        if width > 0 {
            let products = self.outer_products(order);
            multiply(
                view_mut(&mut along, self.rows),
                view(&products, width),
                view(second, width).transpose(),
            );
            for ((slope, third), along) in bends.iter_mut().zip(&thirds).zip(&along) {
                *slope += third * along;
            }
        }
        self.add_through_inputs(&bends, gradient);
        self.add_in_term(gradient, |whole| {
            form::add_derivative_gradient(&self.cells, d, order, (score, second), whole)
        });
    }
}

impl Model for Experts {
    fn domain(&self) -> Domain {
        Domain::Real(self.columns())
    }

    fn parameters(&self) -> &[f64] {
        &self.parameters
    }

    fn parameters_mut(&mut self) -> &mut [f64] {
        self.form.take();
        self.fresh = false;
        &mut self.parameters
    }

    fn log_density(&self, rows: Rows<'_>, out: &mut [f64]) {
        if let Some(block) = self.block(rows) {
            let [values] = block.table::<0, 1>();
            block.log_density(&values, out);
        }
    }

    fn add_gradient(&self, rows: Rows<'_>, weights: &[f64], gradient: &mut [f64]) {
        if let Some(block) = self.block(rows) {
            let [slopes] = block.table::<1, 1>();
            block.add_gradient(slopes, weights, gradient);
        }
    }

    fn fast_paths(&self) -> &dyn FastPaths {
        self
    }

    fn layout(&self) -> Layout {
        Layout::new()
            .free(self.offset())
            .experts(self.count(), self.width())
    }

    fn backpropagate(
        &self,
        rows: Rows<'_>,
        scratch: &mut [f64],
        loss: &mut dyn FnMut(&mut [f64]),
        gradient: &mut [f64],
    ) {
        if let Some(block) = self.block(rows) {
            let [values, slopes] = block.table::<0, 2>();
            block.log_density(&values, scratch);
            loss(scratch);
            block.add_gradient(slopes, scratch, gradient);
        }
    }

    fn prepare(&mut self, data: &Samples, _: bool) -> Preparation {
        self.inspect(data)
    }

    fn has_kinks(&self) -> bool {
        self.kind == Expert::Laplace
    }

    /// A Gaussian term outgrows every expert. Without one, the filters must span the columns.
    fn improper_column(&self) -> Option<usize> {
        let d = self.columns();
        match self
            .form()
            .filter(|form| form.precision.iter().any(|&k| k != 0.0))
        {
            Some(form) => decay::anywhere(&form.precision, d),
            None if self.kind == Expert::Softplus => Some(0),
            None => self.unseen_column(),
        }
    }
}

/// Filters this short along a direction, in the data's deviations, are zero to a fit's tolerance.
const VANISHED: f64 = 1e-3;

impl Experts {
    /// The column that leads a direction which no filter sees.
    fn unseen_column(&self) -> Option<usize> {
        let (d, mut gram) = (self.columns(), self.gram());
        let unseen = (0..d).find(|i| !gram[i * (d + 1)].is_normal());
        let unseen = unseen.or_else(|| dependent_row(&gram, d));
        // Without the data's units, no length is short.
        if unseen.is_some() || self.scaling == Scaling::identity(d) {
            return unseen;
        }
        (0..d).for_each(|i| gram[i * (d + 1)] -= VANISHED.powi(2));
        decay::anywhere(&gram, d)
    }

    fn block(&self, rows: Rows<'_>) -> Option<Block<'_>> {
        (!rows.is_empty()).then(|| Block::new(self, rows))
    }
}

impl FastPaths for Experts {
    fn footprint_for(&self, workload: &Workload) -> Option<Footprint> {
        Some(Self::footprint(
            workload,
            self.count(),
            self.offset() > self.columns(),
        ))
    }
}

impl Differentiable for Experts {
    fn derivatives(&self, rows: Rows<'_>, order: Order, score: &mut [f64], second: &mut [f64]) {
        if let Some(block) = self.block(rows) {
            let [slopes, bends] = block.table::<1, 2>();
            block.derivatives(order, [&slopes, &bends], score, second);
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
        if let Some(block) = self.block(rows) {
            let units = Units::per(self.scaling.scale(), order);
            let (score, second) = units.applied(score_weights, second_weights);
            block.add_derivative_gradient(
                order,
                block.table::<1, 3>(),
                (&score, &second),
                gradient,
            );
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
        if let Some(block) = self.block(rows) {
            let (score, second) = scratch.split_at_mut(block.cells.len());
            let table = block.table::<1, 3>();
            block.derivatives(order, [&table[0], &table[1]], score, second);
            loss(score, second);
            Units::per(self.scaling.scale(), order).apply(score, second);
            block.add_derivative_gradient(order, table, (score, second), gradient);
        }
    }

    fn scaling(&self) -> Scaling {
        self.scaling.clone()
    }
}
