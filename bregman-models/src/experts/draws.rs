//! Samples and normalisers: exact for independent sources, and otherwise by Hamiltonian chains.

use bregman_core::check;

use super::model::Experts;
use crate::Error;
use crate::sampling::{self, Draws, Hamiltonian, LogNormalizer, Normalize, Sample};

impl Sample for Experts {
    fn sample(&self, rows: usize, seed: u64) -> Result<Draws, Error> {
        sampling::check_proper(self)?;
        let Some(sources) = self.sources() else {
            return Hamiltonian::new().sample(self, rows, seed);
        };
        sampling::exact_reals(&self.scaling, rows, seed, |rng, cells| {
            sources.draw_standardised(rng, cells)
        })
    }
}

impl Normalize for Experts {
    fn log_normalizer(&self, seed: u64) -> Result<LogNormalizer, Error> {
        sampling::check_proper(self)?;
        match self.sources() {
            Some(own) => Ok(LogNormalizer::exact(check::finite(
                "ln Z",
                own.log_normalizer,
            )?)),
            None => Hamiltonian::new().log_normalizer(self, seed),
        }
    }
}
