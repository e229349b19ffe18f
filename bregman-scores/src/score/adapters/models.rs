use bregman_core::kernel::linalg::Cholesky;
use bregman_core::{Differentiable, Rows, Samples};
use bregman_models::{Expert, Experts, Gaussian};
use bregman_tensor::SymmetricTensor;

use crate::error::Error;
use crate::score::experts::ExpertScore;
use crate::score::gaussian::GaussianScore;
use crate::score::traits::Score;

impl Score for Gaussian {
    fn dim(&self) -> usize {
        self.columns()
    }

    fn weighted_sums(
        &self,
        rows: Rows<'_>,
        coefficients: &[f64],
        order: usize,
    ) -> Result<Vec<SymmetricTensor>, Error> {
        let score = GaussianScore::of(self)?.ok_or(Error::NotPositiveDefinite("precision"))?;
        score.weighted_sums(rows, coefficients, order)
    }

    fn gaussians(&self) -> Option<[Vec<f64>; 3]> {
        let covariance = Cholesky::new(&self.precision(), self.columns())?.inverse();
        Some([vec![1.0], self.mean().ok()?, covariance])
    }
}

impl Score for Experts {
    fn dim(&self) -> usize {
        self.columns()
    }

    fn weighted_sums(
        &self,
        rows: Rows<'_>,
        coefficients: &[f64],
        order: usize,
    ) -> Result<Vec<SymmetricTensor>, Error> {
        let (kind, power, dim) = (self.kind(), self.power(), self.columns());
        if kind == Expert::Laplace && order > 1 {
            return Err(Error::NotSmooth("a product of Laplace experts has kinks"));
        }
        let derivatives = move |input: f64| {
            let [_, derivatives @ ..] = kind.derivatives(input);
            derivatives.map(|derivative| power * derivative)
        };
        let offsets = self.biases().unwrap_or_else(|| vec![0.0; self.count()]);
        let mut score = ExpertScore::new(self.filters(), offsets, derivatives)?;
        if let Some(gaussian) = self.gaussian() {
            let at_origin = gaussian.scores(&Samples::real(dim, vec![0.0; dim])?)?;
            score = score.with_gaussian(gaussian.precision(), at_origin)?;
        }
        score.weighted_sums(rows, coefficients, order)
    }
}
