//! A product of experts as a model.

use bregman_core::shared::units::Units;
use bregman_core::{
    Differentiable, Domain, FastPaths, Footprint, Layout, Model, Objective, Order, Preconditioner,
    Preparation, Ridge, Rows, Samples, Scaling, Workload,
};

use super::kind::Expert;
use super::likelihood::Likelihood;
use super::model::{Experts, Stage};
use super::preconditioner::{Fisher, Loss};
use super::whitened::Whitened;
use crate::quadratic::decay;
use crate::singularity::dependent_row;

impl Model for Experts {
    fn domain(&self) -> Domain {
        Domain::Real(self.columns())
    }

    fn parameters(&self) -> &[f64] {
        &self.parameters
    }

    fn parameters_mut(&mut self) -> &mut [f64] {
        self.form.take();
        self.stage = Stage::Set;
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

    fn closed_log_normalizer(&self, gradient: &mut [f64]) -> Option<f64> {
        self.source()?;
        Some(self.sources().map_or(f64::INFINITY, |sources| {
            sources.add_gradient(gradient);
            sources.log_normalizer
        }))
    }

    fn weak_prior(&self, gradient: &mut [f64]) -> f64 {
        self.prior(gradient)
    }

    fn preconditioner(&self, rows: &Samples, ridge: Ridge) -> Option<Box<dyn Preconditioner>> {
        Some(Box::new(Fisher::new(self, rows, ridge, Loss::Density)?))
    }

    fn fast_paths(&self) -> &dyn FastPaths {
        self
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

impl FastPaths for Experts {
    fn footprint_for(&self, workload: &Workload) -> Option<Footprint> {
        let has_term = self.offset() > self.columns();
        Some(Self::footprint(workload, self.count(), has_term))
    }

    fn likelihood_objective(&self, data: &Samples) -> Option<Box<dyn Objective>> {
        Some(Box::new(Likelihood::new(self, data)?))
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

    fn whitened(&self, data: &Samples) -> Option<(Box<dyn Differentiable>, Samples)> {
        let (model, data) = Whitened::new(self, data)?;
        Some((Box::new(model), data))
    }
}
