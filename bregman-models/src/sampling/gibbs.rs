use bregman_core::{RowBuffer, Samples, check, stream};
use rayon::prelude::*;

use super::agreement::{Trace, r_hat};
use super::chain::{Chain, Pairwise};
use super::traits::Draws;
use crate::Error;

/// Gibbs sampling, with several chains that start far apart and are checked against each other.
#[derive(Debug, Clone)]
#[must_use]
pub struct Gibbs {
    chains: usize,
    burn_in: usize,
    thinning: usize,
}

impl Default for Gibbs {
    fn default() -> Self {
        Self::new()
    }
}

impl Gibbs {
    /// 16 chains, each with 1000 sweeps of burn-in and 10 between rows.
    pub fn new() -> Self {
        Self {
            chains: 16,
            burn_in: 1000,
            thinning: 10,
        }
    }

    /// Sets the number of chains, from 2 to 65536.
    pub fn chains(self, chains: usize) -> Self {
        Self { chains, ..self }
    }

    /// Sets the sweeps that each chain makes before its first row, at least 4.
    pub fn burn_in(self, burn_in: usize) -> Self {
        Self { burn_in, ..self }
    }

    /// Sets the sweeps between the rows of a chain, at least 1.
    pub fn thinning(self, thinning: usize) -> Self {
        Self { thinning, ..self }
    }

    /// Draws `rows` rows, taking them from the chains in turn.
    ///
    /// # Errors
    /// If a setting is out of range, `rows` is zero, or a parameter is not finite.
    pub fn sample(&self, model: &impl Pairwise, rows: usize, seed: u64) -> Result<Draws, Error> {
        check::within("the number of chains", self.chains as f64, 2.0..=65536.0)?;
        check::at_least("the burn-in", self.burn_in, 4)?;
        check::at_least("the thinning", self.thinning, 1)?;
        check::all_finite("parameters", model.parameters())?;
        let domain = model.domain();
        check::discrete("model", &domain)?;
        check::allocation::<f64>("sample", &[rows, domain.columns()])?;
        let (levels, conditionals) = (domain.levels(), model.conditionals());
        let mut cells = RowBuffer::zeros(&domain, rows);
        let mut slots: Vec<Vec<&mut [u8]>> = (0..self.chains).map(|_| Vec::new()).collect();
        for (row, slot) in cells.states_mut().chunks_mut(levels.len()).enumerate() {
            slots[row % self.chains].push(slot);
        }
        let run = |(index, slots): (usize, Vec<&mut [u8]>)| {
            let mut chain = Chain::new(&conditionals, &levels, stream(seed, "gibbs", index as u64));
            chain.scatter((index as f64 + 0.5) / self.chains as f64);
            // Mirror-image modes have equal densities, so the count of zeros is traced too.
            let mut traces = [Trace::default(); 2];
            let mut advance = |chain: &mut Chain<'_, _>, sweeps: usize| {
                for _ in 0..sweeps {
                    chain.sweep();
                    traces[0].push(chain.log_density);
                    traces[1].push(chain.states.iter().filter(|&&state| state == 0).count() as f64);
                }
            };
            (0..self.burn_in / 2).for_each(|_| chain.sweep());
            advance(&mut chain, self.burn_in.div_ceil(2));
            for slot in slots {
                advance(&mut chain, self.thinning);
                slot.copy_from_slice(&chain.states);
            }
            traces
        };
        let traces: Vec<[Trace; 2]> = slots.into_par_iter().enumerate().map(run).collect();
        let [density, zeros] = [0, 1].map(|k| r_hat(traces.iter().map(|pair| pair[k])));
        Ok(Draws {
            samples: Samples::new(domain, cells)?,
            r_hat: Some(density.max(zeros)),
            acceptance: None,
        })
    }
}
