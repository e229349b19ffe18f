use bregman_core::Rows;
use bregman_noise::{Gaussian, GaussianMixture};
use bregman_tensor::SymmetricTensor;

use crate::error::Error;
use crate::score::gaussian::GaussianScore;
use crate::score::traits::Score;

impl Score for Gaussian {
    fn dim(&self) -> usize {
        self.mean().len()
    }

    fn weighted_sums(
        &self,
        rows: Rows<'_>,
        coefficients: &[f64],
        order: usize,
    ) -> Result<Vec<SymmetricTensor>, Error> {
        GaussianScore::new(self.mean(), self.covariance())?.weighted_sums(rows, coefficients, order)
    }

    fn gaussians(&self) -> Option<[Vec<f64>; 3]> {
        Some([vec![1.0], self.mean().to_vec(), self.covariance().to_vec()])
    }
}

impl Score for GaussianMixture {
    fn dim(&self) -> usize {
        self.components()[0].mean().len()
    }

    fn weighted_sums(
        &self,
        rows: Rows<'_>,
        coefficients: &[f64],
        order: usize,
    ) -> Result<Vec<SymmetricTensor>, Error> {
        let [weights, means, covariances] = parameters(self);
        GaussianScore::mixture(&weights, &means, &covariances)?.weighted_sums(
            rows,
            coefficients,
            order,
        )
    }

    fn gaussians(&self) -> Option<[Vec<f64>; 3]> {
        Some(parameters(self))
    }
}

fn parameters(mixture: &GaussianMixture) -> [Vec<f64>; 3] {
    let end_to_end = |part: fn(&Gaussian) -> &[f64]| {
        mixture
            .components()
            .iter()
            .flat_map(part)
            .copied()
            .collect()
    };
    [
        mixture.weights().to_vec(),
        end_to_end(Gaussian::mean),
        end_to_end(Gaussian::covariance),
    ]
}
