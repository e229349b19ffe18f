//! A product of experts seen through whitened rows, which is where its scores are matched.

use std::sync::{Arc, OnceLock};

use bregman_core::kernel::linalg::{multiply, view, view_mut};
use bregman_core::{
    Differentiable, Domain, FastPaths, Layout, Model, Order, Preconditioner, Ridge, Rows, Samples,
    Scaling, Weighting,
};

use super::model::Experts;
use super::preconditioner::{Fisher, Loss};
use super::whitening::Whitening;

/// A model of whitened rows, whose parameters are still those of the standardised ones.
pub(super) struct Whitened {
    standard: Experts,
    whitening: Arc<Whitening>,
    white: OnceLock<Experts>,
}

impl Whitened {
    /// The model and its data, if a fit has chosen a whitening.
    pub fn new(model: &Experts, data: &Samples) -> Option<(Self, Samples)> {
        let (d, whitening) = (model.columns(), model.whitening.clone()?);
        let cells = model.scaling.standardise(data.rows());
        let (mut white, inverse) = (vec![0.0; cells.len()], view(&whitening.inverse, d + 1));
        let inverse = inverse.submatrix(0, 0, d, d);
        multiply(view_mut(&mut white, d), view(&cells, d), inverse);
        drop(cells);
        let data = Samples::real(d, white)
            .ok()?
            .with_weights(data.weights().to_vec());
        let model = Self {
            standard: model.clone(),
            whitening,
            white: OnceLock::new(),
        };
        Some((model, data.ok()?))
    }

    fn white(&self) -> &Experts {
        self.white.get_or_init(|| {
            let (mut white, d) = (self.standard.clone(), self.standard.columns());
            white.scaling = Scaling::identity(d);
            let matrices = white.parameter_matrices(white.parameters());
            let matrices = matrices.times(view(&self.whitening.root, d + 1));
            (self.standard).write_parameters(&matrices, white.parameters_mut());
            white
        })
    }

    /// Adds to `gradient` what `add` gives as a gradient in the whitened parameters.
    fn pull_back(&self, gradient: &mut [f64], add: impl FnOnce(&Experts, &mut [f64])) {
        let (white, mut own) = (self.white(), vec![0.0; gradient.len()]);
        add(white, &mut own);
        let root = view(&self.whitening.root, white.columns() + 1);
        white.add_as_gradient(&white.gradient_matrices(&own).times(root), gradient);
    }
}

impl Model for Whitened {
    fn domain(&self) -> Domain {
        self.standard.domain()
    }

    fn parameters(&self) -> &[f64] {
        self.standard.parameters()
    }

    fn parameters_mut(&mut self) -> &mut [f64] {
        self.white.take();
        self.standard.parameters_mut()
    }

    fn log_density(&self, rows: Rows<'_>, out: &mut [f64]) {
        self.white().log_density(rows, out);
    }

    fn add_gradient(&self, rows: Rows<'_>, weights: &[f64], gradient: &mut [f64]) {
        self.pull_back(gradient, |white, own| {
            white.add_gradient(rows, weights, own)
        });
    }

    fn layout(&self) -> Layout {
        self.standard.layout()
    }

    fn fast_paths(&self) -> &dyn FastPaths {
        self
    }
}

impl FastPaths for Whitened {
    fn score_preconditioner(
        &self,
        data: &Samples,
        _: Weighting,
        ridge: Ridge,
    ) -> Option<Box<dyn Preconditioner>> {
        let loss = Loss::Score(&self.whitening.inverse);
        Some(Box::new(Fisher::new(self.white(), data, ridge, loss)?))
    }
}

impl Differentiable for Whitened {
    fn derivatives(&self, rows: Rows<'_>, order: Order, score: &mut [f64], second: &mut [f64]) {
        self.white().derivatives(rows, order, score, second);
    }

    fn add_derivative_gradient(
        &self,
        rows: Rows<'_>,
        order: Order,
        score_weights: &[f64],
        second_weights: &[f64],
        gradient: &mut [f64],
    ) {
        self.pull_back(gradient, |white, own| {
            white.add_derivative_gradient(rows, order, score_weights, second_weights, own)
        });
    }

    fn backpropagate_derivatives(
        &self,
        rows: Rows<'_>,
        order: Order,
        scratch: &mut [f64],
        loss: &mut dyn FnMut(&mut [f64], &mut [f64]),
        gradient: &mut [f64],
    ) {
        self.pull_back(gradient, |white, own| {
            white.backpropagate_derivatives(rows, order, scratch, loss, own)
        });
    }
}
