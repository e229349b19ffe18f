//! Tensors and targets whose directions are known.

use anyhow::Result;
use bregman_core::kernel::simd::dot;
use bregman_core::rand::RngExt;
use bregman_core::{Samples, Stream};
use bregman_tensor::faer::Mat;
use rand_distr::StandardNormal;

/// The number of sigmoid units of a [`Network`].
pub const UNITS: usize = 5;

/// A matrix of standard normal entries.
pub fn normal_matrix(rows: usize, columns: usize, rng: &mut Stream) -> Mat<f64> {
    Mat::from_fn(rows, columns, |_, _| rng.sample(StandardNormal))
}

/// `count` random unit columns, fewer than `dim`, with the same cosine between every pair.
pub fn equiangular(dim: usize, count: usize, cosine: f64, rng: &mut Stream) -> Mat<f64> {
    let basis = normal_matrix(dim, count + 1, rng).qr().compute_thin_Q();
    let (own, shared) = ((1.0 - cosine).sqrt(), cosine.sqrt());
    Mat::from_fn(dim, count, |i, j| {
        own * basis[(i, j)] + shared * basis[(i, count)]
    })
}

/// f(x) = Σ a_j σ(3 w_j·x + b_j), for five unit w_j at pairwise cosine 0.3. The a_j rise evenly
/// from 1 to 2 before they are scaled to sum to 1, and the b_j from −1.5 to −0.75.
#[derive(Debug)]
pub struct Network {
    /// The w_j, as columns.
    pub directions: Mat<f64>,
}

impl Network {
    /// Draws the directions.
    pub fn new(dim: usize, rng: &mut Stream) -> Self {
        Self {
            directions: equiangular(dim, UNITS, 0.3, rng),
        }
    }

    /// f(x) + 0.05 ε for every row, or else a Bernoulli draw of mean f(x).
    pub fn target(
        &self,
        data: &Samples,
        binary: bool,
        rng: &mut Stream,
    ) -> Result<bregman_scores::Target> {
        let label = |x: &[f64]| {
            let unit = |j: usize| {
                let step = j as f64 / (UNITS - 1) as f64;
                let input = 3.0 * dot(self.directions.col_as_slice(j), x) - 1.5 + 0.75 * step;
                (1.0 + step) / (1.5 * UNITS as f64) / (1.0 + (-input).exp())
            };
            let mean: f64 = (0..UNITS).map(unit).sum();
            match binary {
                true => f64::from(rng.random::<f64>() < mean),
                false => mean + 0.05 * rng.sample::<f64, _>(StandardNormal),
            }
        };
        Ok(bregman_scores::Target::real(
            data.rows().real_rows().map(label).collect(),
        )?)
    }
}
