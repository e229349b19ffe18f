//! The log-density of a block of rows, and its derivatives in x and θ.
//!
//! Tables of the experts' inputs and outputs are K×rows, so that vectors run along the rows.

use bregman_core::kernel::linalg::{add_product, multiply, view, view_mut};
use bregman_core::kernel::simd::add_scaled;
use bregman_core::shared::units::Units;
use bregman_core::{Order, Rows};

use super::model::Experts;
use crate::quadratic::form;

/// A block of standardised rows, with what each expert receives from each.
pub(super) struct Block<'a> {
    model: &'a Experts,
    rows: usize,
    pub cells: Vec<f64>,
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

    pub fn table<const FROM: usize, const N: usize>(&self) -> [Vec<f64>; N] {
        self.model
            .kind
            .table::<FROM, N>(self.model.power, &self.inputs)
    }

    pub fn log_density(&self, values: &[f64], out: &mut [f64]) {
        out.fill(0.0);
        for values in values.chunks(self.rows) {
            add_scaled(out, 1.0, values);
        }
        if let Some(form) = self.model.form() {
            form.add_values(&self.cells, out);
        }
    }

    pub fn add_gradient(&self, mut slopes: Vec<f64>, weights: &[f64], gradient: &mut [f64]) {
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

    pub fn derivatives(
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
    pub fn add_derivative_gradient(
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

impl Experts {
    pub(super) fn block(&self, rows: Rows<'_>) -> Option<Block<'_>> {
        (!rows.is_empty()).then(|| Block::new(self, rows))
    }
}
