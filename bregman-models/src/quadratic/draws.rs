//! Samples and normalisers: exact for the Gaussian, and by Hamiltonian chains on x ≥ 0.

use std::f64::consts::TAU;

use bregman_core::kernel::linalg::{multiply, view, view_mut};
use bregman_core::kernel::simd::{add_scaled, dot};
use rand_distr::{Distribution, StandardNormal};

use super::model::{Gaussian, NonNegative};
use crate::Error;
use crate::sampling::{self, Draws, Hamiltonian, LogNormalizer, Normalize, Sample};

impl Sample for Gaussian {
    fn sample(&self, rows: usize, seed: u64) -> Result<Draws, Error> {
        let (d, (factors, mean)) = (self.columns(), self.factorised()?);
        sampling::exact_reals(&self.scaling, rows, seed, |rng, cells| {
            // With K = LLᵀ, K⁻¹Lε has the covariance K⁻¹.
            let normals: Vec<f64> = StandardNormal.sample_iter(rng).take(cells.len()).collect();
            multiply(
                view_mut(cells, d),
                view(&normals, d),
                factors.lower().transpose(),
            );
            factors.solve(cells);
            cells
                .chunks_mut(d)
                .for_each(|row| add_scaled(row, 1.0, &mean));
        })
    }
}

impl Normalize for Gaussian {
    fn log_normalizer(&self, _: u64) -> Result<LogNormalizer, Error> {
        let (factors, mean) = self.factorised()?;
        let spread = self.columns() as f64 * TAU.ln() - factors.log_determinant();
        let twice_peak = dot(&self.form().linear, &mean);
        sampling::exact_log_normalizer(&self.scaling, 0.5 * (spread + twice_peak))
    }
}

impl Sample for NonNegative {
    fn sample(&self, rows: usize, seed: u64) -> Result<Draws, Error> {
        Hamiltonian::new().sample(self, rows, seed)
    }
}

impl Normalize for NonNegative {
    fn log_normalizer(&self, seed: u64) -> Result<LogNormalizer, Error> {
        Hamiltonian::new().log_normalizer(self, seed)
    }
}
