use bregman_core::{Model, Preconditioner, Ridge, Samples};

use super::gauss_newton::GaussNewton;

/// A model's own preconditioner, for an objective in which the normaliser cancels.
///
/// It inverts the covariance of ∇θ ln p rather than the Hessian of a loss on differences of ln p.
/// Both are stiff along the same correlations, so it serves where the dense Hessian is too large.
pub(super) struct WithoutConstant {
    inner: Box<dyn Preconditioner>,
    padded: Vec<f64>,
}

impl WithoutConstant {
    pub fn of(model: &dyn Model, data: &Samples, ridge: Ridge) -> Option<Box<dyn Preconditioner>> {
        Self::around(data, |rows| model.preconditioner(rows, ridge))
    }

    /// The same, or the dense inverse if the model has no preconditioner.
    pub fn of_any(
        model: &dyn Model,
        data: &Samples,
        ridge: Ridge,
    ) -> Option<Box<dyn Preconditioner>> {
        let dense = |rows: &Samples| GaussNewton::of_densities(model, rows, ridge);
        Self::of(model, data, ridge).or_else(|| Self::around(data, dense))
    }

    fn around(
        data: &Samples,
        inner: impl FnOnce(&Samples) -> Option<Box<dyn Preconditioner>>,
    ) -> Option<Box<dyn Preconditioner>> {
        let shares = data.weights().iter().map(|w| w / data.total_weight());
        let rows = data.clone().with_weights(shares.collect()).ok()?;
        Some(Box::new(Self {
            inner: inner(&rows)?,
            padded: Vec::new(),
        }))
    }

    fn pad_around(
        &mut self,
        vector: &mut [f64],
        apply: impl FnOnce(&mut dyn Preconditioner, &mut [f64]),
    ) {
        self.padded.clear();
        self.padded.extend(vector.iter().chain(&[0.0]));
        apply(&mut *self.inner, &mut self.padded);
        vector.copy_from_slice(&self.padded[..vector.len()]);
    }
}

impl Preconditioner for WithoutConstant {
    fn apply(&mut self, vector: &mut [f64]) {
        self.pad_around(vector, |inner, padded| inner.apply(padded));
    }

    fn apply_within(&mut self, vector: &mut [f64], free: &[bool]) {
        let free = [free, &[true]].concat();
        self.pad_around(vector, |inner, padded| inner.apply_within(padded, &free));
    }
}
