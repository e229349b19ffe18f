use std::sync::Arc;

use bregman_core::kernel::simd::{add_scaled, dot};
use bregman_core::{Layout, Model, Objective, Preconditioner, Ridge, RunAway, Warning};

use crate::solver::sweep;

/// An objective plus an L2 penalty, with some parameters held fixed.
pub(crate) struct Penalised {
    pub loss: Box<dyn Objective>,
    pub layout: Layout,
    pub ridge: Ridge,
    /// A model whose weak prior applies, and the weight of that.
    pub prior: Option<(Box<dyn Model>, f64)>,
    pub fixed: Arc<[usize]>,
}

fn zero(vector: &mut [f64], fixed: &[usize]) {
    fixed.iter().for_each(|&index| vector[index] = 0.0);
}

impl Objective for Penalised {
    fn dimension(&self) -> usize {
        self.loss.dimension()
    }

    fn evaluate(&mut self, point: &[f64], gradient: &mut [f64]) -> f64 {
        let mut value = self.loss.evaluate(point, gradient);
        for (range, strength) in self.ridge.terms(&self.layout) {
            let part = &point[range.clone()];
            let squares = sweep::update(&mut gradient[range], |index, gradient| {
                let part = sweep::block(part, index);
                add_scaled(gradient, 2.0 * strength, part);
                dot(part, part)
            });
            value += strength * squares;
        }
        if let Some((model, weight)) = &mut self.prior {
            let mut slopes = vec![0.0; model.parameters().len()];
            model
                .parameters_mut()
                .copy_from_slice(&point[..slopes.len()]);
            value += *weight * model.weak_prior(&mut slopes);
            add_scaled(gradient, *weight, &slopes);
        }
        zero(gradient, &self.fixed);
        value
    }

    fn allow_rough(&mut self, allowed: bool) -> Option<f64> {
        self.loss.allow_rough(allowed)
    }

    fn preconditioner(&mut self, point: &[f64], more: Ridge) -> Option<Box<dyn Preconditioner>> {
        let Ridge {
            fields, weights, ..
        } = self.ridge;
        let ridge = Ridge::new(fields + more.fields, weights + more.weights);
        let inner = self.loss.preconditioner(point, ridge)?;
        Some(Box::new(Restricted {
            inner,
            fixed: self.fixed.clone(),
        }))
    }

    /// The rows and columns of fixed parameters are left as they are.
    fn hessian(&mut self, point: &[f64]) -> Option<Vec<f64>> {
        let mut hessian = self.loss.hessian(point)?;
        for (range, strength) in self.ridge.terms(&self.layout) {
            range.for_each(|k| hessian[k * (point.len() + 1)] += 2.0 * strength);
        }
        Some(hessian)
    }

    fn improve_start(&mut self, point: &mut [f64]) {
        self.loss.improve_start(point);
    }

    fn run_away(&mut self, point: &[f64]) -> Option<RunAway> {
        self.loss.run_away(point)
    }

    fn warnings(&mut self, point: &[f64]) -> Vec<Warning> {
        self.loss.warnings(point)
    }
}

/// A preconditioner that leaves the fixed parameters where they are.
struct Restricted {
    inner: Box<dyn Preconditioner>,
    fixed: Arc<[usize]>,
}

impl Preconditioner for Restricted {
    fn apply(&mut self, vector: &mut [f64]) {
        self.inner.apply(vector);
        zero(vector, &self.fixed);
    }

    fn apply_within(&mut self, vector: &mut [f64], free: &[bool]) {
        self.inner.apply_within(vector, free);
    }
}
