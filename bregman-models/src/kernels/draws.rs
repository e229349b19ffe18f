use super::model::Kernels;
use crate::Error;
use crate::sampling::{Draws, Hamiltonian, LogNormalizer, Normalize, Sample};

impl Sample for Kernels {
    fn sample(&self, rows: usize, seed: u64) -> Result<Draws, Error> {
        Hamiltonian::new().sample(self, rows, seed)
    }
}

impl Normalize for Kernels {
    fn log_normalizer(&self, seed: u64) -> Result<LogNormalizer, Error> {
        Hamiltonian::new().log_normalizer(self, seed)
    }
}
