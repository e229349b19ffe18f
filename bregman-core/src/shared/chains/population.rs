//! Weighted chains that stand for the whole of a model, and the rows that they go on to draw.

use rand::RngExt;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::annealing::Schedule;
use super::chain::Sweeper;
use super::modes::Search;
use crate::shared::importance::LogWeights;
use crate::shared::states;
use crate::{Error, Footprint, RowBuffer, check, stream};

/// The R-hat under which chains in one mode agree.
const AGREEMENT: f64 = 1.1;
/// The rows that a chain draws between two reports of progress.
const REPORTED_ROWS: usize = 64;

/// Chains that have forgotten their starts, or else are weighted to make up for them.
#[derive(Debug, Clone)]
pub struct Population {
    /// Where each chain is.
    pub ends: Vec<Vec<u8>>,
    /// The logarithm of its share of the model's mass.
    pub log_shares: Vec<f64>,
    /// The Gelman-Rubin statistic of the search for modes.
    pub r_hat: f64,
    /// The steps of the annealing that gave the shares, if the chains needed it.
    pub steps: Option<usize>,
    /// A guess at the share of the mass in modes that were not found.
    pub unseen: f64,
}

impl Population {
    /// Each chain's share of the mass.
    pub fn shares(&self) -> Vec<f64> {
        // A mode keeps some weight however light it is, since a fit may yet make it heavy.
        let share = |log_share: &f64| log_share.max(-600.0).exp();
        self.log_shares.iter().map(share).collect()
    }

    /// How many chains of equal weight would fix the share of a mode as well as these do.
    pub fn effective_size(&self) -> f64 {
        let weights = LogWeights::new(&self.log_shares, &vec![1.0; self.ends.len()]);
        (weights.effective_size().recip() + self.unseen.powi(2)).recip()
    }

    /// `count` chains of equal weight, in random order.
    pub fn resampled(&self, count: usize, seed: u64) -> Vec<Vec<u8>> {
        let mut rng = stream(seed, "resampled chains", 0);
        let mut picks = states::systematic(&self.shares(), count, rng.random());
        picks.shuffle(&mut rng);
        picks.iter().map(|&pick| self.ends[pick].clone()).collect()
    }
}

impl Sweeper<'_> {
    /// Searches for modes, and weighs them unless all the chains agree.
    pub fn population(
        &self,
        search: Search<'_>,
        schedule: Schedule,
        seed: u64,
    ) -> Result<Population, Error> {
        let modes = self.find_modes(search, seed)?;
        let r_hat = modes.r_hat;
        if modes.finders.len() == 1 && r_hat < AGREEMENT {
            return Ok(Population {
                log_shares: vec![-(modes.ends.len() as f64).ln(); modes.ends.len()],
                ends: modes.ends,
                r_hat,
                steps: None,
                unseen: 0.0,
            });
        }
        let weighed = self.weigh(&modes, schedule, seed)?;
        Ok(Population {
            ends: weighed.ends,
            log_shares: weighed.log_shares,
            r_hat,
            steps: Some(weighed.steps),
            unseen: weighed.unseen,
        })
    }

    /// Runs a chain on from each start, and takes rows from them in turn, `thinning` sweeps apart.
    pub fn draw(
        &self,
        starts: &[Vec<u8>],
        rows: usize,
        thinning: usize,
        seed: u64,
    ) -> Result<RowBuffer, Error> {
        let columns = self.domain.columns();
        check::allocation::<f64>("sample", &[rows, columns])?;
        let mut cells = RowBuffer::zeros(&self.domain, rows);
        let each = rows.div_ceil(starts.len());
        let mut slots: Vec<Vec<_>> = starts.iter().map(|_| Vec::with_capacity(each)).collect();
        for (row, slot) in cells.states_mut().chunks_mut(columns).enumerate() {
            slots[row % starts.len()].push(slot);
        }
        let reports = slots.iter().map(|own| own.len().div_ceil(REPORTED_ROWS));
        let tick = self.ticker("drawing rows", reports.sum());
        let run = |(index, mut slots): (usize, Vec<&mut [u8]>)| {
            let mut chain = self.chain(&starts[index], stream(seed, "gibbs", index as u64));
            slots.chunks_mut(REPORTED_ROWS).try_for_each(|slots| {
                for slot in slots {
                    (0..thinning).for_each(|_| chain.sweep());
                    slot.copy_from_slice(chain.row());
                }
                tick()
            })
        };
        slots.into_par_iter().enumerate().try_for_each(run)?;
        Ok(cells)
    }
}

/// The peak bytes of a search with `chains` chains, annealing with `runs`, and `rows` draws.
pub fn memory(footprint: &Footprint, chains: usize, runs: usize, rows: usize) -> f64 {
    let workload = &footprint.workload;
    let states = 8.0 * workload.domain.levels().iter().sum::<usize>() as f64;
    // Fast conditionals hold each coupling twice, and a block of zeros for each site.
    let table = footprint.vectors(2.0) + states * states / workload.columns();
    let row = workload.row_bytes();
    let search = chains as f64 * (states + row + 200.0) + 100.0 * states;
    let ends = 3.0 * runs as f64 * (row + 64.0);
    table + search + ends + rows as f64 * (row + 24.0) + 4.0 * workload.threads as f64 * states
}
