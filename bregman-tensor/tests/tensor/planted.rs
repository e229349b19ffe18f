//! Seeded models whose components are known.

use bregman_tensor::faer::Mat;
use bregman_tensor::{Cp, SymmetricTensor, Tensor};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

pub struct Planter(ChaCha8Rng);

impl Planter {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    pub fn matrix(&mut self, rows: usize, columns: usize) -> Mat<f64> {
        Mat::from_fn(rows, columns, |_, _| self.0.sample(StandardNormal))
    }

    pub fn tensor(&mut self, shape: &[usize]) -> Tensor {
        Tensor::from_fn(shape, |_| self.0.sample(StandardNormal)).unwrap()
    }

    /// Unit columns with the same cosine between every pair. Needs `rank < dim`.
    pub fn equiangular(&mut self, dim: usize, rank: usize, cosine: f64) -> Mat<f64> {
        let basis = self.matrix(dim, rank + 1).qr().compute_thin_Q();
        Mat::from_fn(dim, rank, |i, r| {
            (1.0 - cosine).sqrt() * basis[(i, r)] + cosine.sqrt() * basis[(i, rank)]
        })
    }

    pub fn cp(&mut self, shape: &[usize], rank: usize) -> Cp {
        Cp::new(
            vec![1.0; rank],
            shape.iter().map(|&n| self.matrix(n, rank)).collect(),
        )
        .unwrap()
    }

    /// The model plus noise of this relative size.
    pub fn noisy(&mut self, cp: &Cp, level: f64) -> Tensor {
        let (clean, noise) = (cp.to_tensor().unwrap(), self.tensor(&cp.shape()));
        let scale = level * clean.norm() / noise.norm();
        let entries = clean
            .as_slice()
            .iter()
            .zip(noise.as_slice())
            .map(|(x, e)| x + scale * e);
        Tensor::new(clean.shape(), entries.collect()).unwrap()
    }
}

pub fn packed(cp: &Cp) -> SymmetricTensor {
    SymmetricTensor::from_dense(&cp.to_tensor().unwrap()).unwrap()
}

pub fn on_threads<T: Send>(threads: usize, job: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()
        .unwrap()
        .install(job)
}
