//! Gibbs chains on the missing cells of each incomplete row.

use bregman_core::kernel::shards::BLOCK_ROWS;
use bregman_core::math::exp;
use bregman_core::rand::RngExt;
use bregman_core::shared::states;
use bregman_core::{Discrete, Domain, RowBuffer, Samples, Stream, check, stream};
use rayon::prelude::*;

use crate::Error;

/// Past this many chains, rows get fewer than were asked for, though never none.
pub(super) const CHAINS_WANTED: usize = 1 << 16;
const SWEEPS: usize = 2;

/// The state of one copy of an incomplete row.
#[derive(Debug, Clone)]
struct Chain {
    /// Its row among the distinct ones.
    row: usize,
    weight: f64,
    states: Vec<u8>,
}

#[derive(Debug)]
pub(super) struct Chains {
    domain: Domain,
    levels: Vec<usize>,
    /// The distinct rows, with their gaps.
    data: Samples,
    complete: Vec<usize>,
    chains: Vec<Chain>,
    /// The columns that show more than one state. The gaps of the others keep that one.
    varying: Vec<usize>,
    seed: u64,
    streams_used: u64,
}

impl Chains {
    /// About `draws` chains per unit of weight, started from each column's own frequencies.
    pub fn new(domain: Domain, data: &Samples, draws: usize, seed: u64) -> Result<Self, Error> {
        let (data, levels) = (data.merged(), domain.levels());
        let counts = observed_counts(&data, &levels)?;
        let rows: Vec<&[u8]> = data.rows().state_rows().collect();
        let gaps = |row: usize| {
            let cells = rows[row].iter().zip(&levels);
            cells
                .filter(|&(&state, &count)| usize::from(state) == count)
                .count()
        };
        let informative = (0..data.len()).filter(|&row| gaps(row) < levels.len());
        let (complete, incomplete): (Vec<_>, Vec<_>) = informative.partition(|&row| gaps(row) == 0);

        let size = |row: usize| data.weights()[row].max(1.0);
        let total: f64 = incomplete.iter().map(|&row| size(row)).sum();
        let rate = (draws as f64).min(CHAINS_WANTED as f64 / total);
        let mut rng = stream(seed, "imputation start", 0);
        let mut chains = Vec::new();
        for row in incomplete {
            let copies = (rate * size(row)).ceil().max(1.0);
            for _ in 0..copies as usize {
                let mut states = rows[row].to_vec();
                for (state, counts) in states.iter_mut().zip(&counts) {
                    if usize::from(*state) == counts.len() {
                        *state = draw(counts, &mut rng);
                    }
                }
                let weight = data.weights()[row] / copies;
                chains.push(Chain {
                    row,
                    weight,
                    states,
                });
            }
        }
        let varies = |site: &usize| counts[*site].iter().filter(|&&count| count > 0.0).count() > 1;
        Ok(Self {
            varying: (0..levels.len()).filter(varies).collect(),
            domain,
            levels,
            data,
            complete,
            chains,
            seed,
            streams_used: 0,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.chains.is_empty()
    }

    /// Redraws every missing cell from its conditional law under `model`.
    pub fn advance(&mut self, model: &dyn Discrete) {
        let mut chains = std::mem::take(&mut self.chains);
        let blocks = chains.par_chunks_mut(BLOCK_ROWS).enumerate();
        blocks.for_each(|(block, chains)| {
            let mut rng = stream(self.seed, "imputation", self.streams_used + block as u64);
            for &site in (0..SWEEPS).flat_map(|_| &self.varying) {
                self.redraw(model, site, chains, &mut rng);
            }
        });
        self.streams_used += chains.len().div_ceil(BLOCK_ROWS) as u64;
        self.chains = chains;
    }

    fn redraw(&self, model: &dyn Discrete, site: usize, chains: &mut [Chain], rng: &mut Stream) {
        let (n, count, given) = (
            self.levels.len(),
            self.levels[site],
            self.data.rows().states(),
        );
        let is_gap = |chain: &&mut Chain| usize::from(given[chain.row * n + site]) == count;
        let open: Vec<&mut Chain> = chains.iter_mut().filter(is_gap).collect();
        if open.is_empty() {
            return;
        }
        let mut rows = RowBuffer::zeros(&self.domain, open.len());
        for (row, chain) in rows.states_mut().chunks_mut(n).zip(&open) {
            row.copy_from_slice(&chain.states);
        }
        let mut logits = vec![0.0; open.len() * count];
        model.site_logits(rows.rows(), site, &mut logits);
        for law in logits.chunks_mut(count) {
            let largest = law.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            law.iter_mut().for_each(|logit| *logit -= largest);
        }
        exp(&mut logits);
        for (chain, masses) in open.into_iter().zip(logits.chunks(count)) {
            chain.states[site] = draw(masses, rng);
        }
    }

    /// The complete rows, and the present states of the chains.
    pub fn table(&self) -> Result<Samples, Error> {
        let mut table = self.complete_rows();
        table.add(self.chains.iter(), 1.0);
        table.into_samples(&self.domain)
    }

    /// The complete rows, and the states of the chains after each of `rounds` advances.
    pub fn pooled(&mut self, model: &dyn Discrete, rounds: usize) -> Result<Samples, Error> {
        let mut table = self.complete_rows();
        for _ in 0..rounds {
            self.advance(model);
            table.add(self.chains.iter(), (rounds as f64).recip());
        }
        table.into_samples(&self.domain)
    }

    /// The table with each of its rows filled in once, so that whole weights stay whole.
    pub fn completion(&self) -> Result<Samples, Error> {
        let mut table = self.complete_rows();
        for copies in self.chains.chunk_by(|a, b| a.row == b.row) {
            let weight = self.data.weights()[copies[0].row];
            let units = weight.floor().max(1.0);
            let used = units.min(copies.len() as f64);
            for (k, chain) in copies.iter().enumerate().take(used as usize) {
                let share = (units / used).floor() + f64::from((k as f64) < units % used);
                table.states.extend(&chain.states);
                table.weights.push(share * (weight / units));
            }
        }
        table.into_samples(&self.domain)
    }

    fn complete_rows(&self) -> Table {
        let cells = |&row: &usize| self.data.rows().block(row..row + 1).states();
        Table {
            states: self.complete.iter().flat_map(cells).copied().collect(),
            weights: self
                .complete
                .iter()
                .map(|&row| self.data.weights()[row])
                .collect(),
        }
    }

    /// The pairs of varying columns that no row shows together.
    pub fn never_together(&self) -> Vec<(usize, usize)> {
        if !self.complete.is_empty() {
            return Vec::new();
        }
        let shown = |row: &[u8], site: usize| usize::from(row[site]) < self.levels[site];
        let later = |i: usize| {
            self.varying
                .iter()
                .filter(move |&&j| i < j)
                .map(move |&j| (i, j))
        };
        let pairs = self.varying.iter().flat_map(|&i| later(i));
        let rows = || self.data.rows().state_rows();
        (pairs.filter(|&(i, j)| !rows().any(|row| shown(row, i) && shown(row, j)))).collect()
    }
}

struct Table {
    states: Vec<u8>,
    weights: Vec<f64>,
}

impl Table {
    fn add<'a>(&mut self, chains: impl Iterator<Item = &'a Chain>, share: f64) {
        for chain in chains {
            self.states.extend(&chain.states);
            self.weights.push(share * chain.weight);
        }
    }

    fn into_samples(self, domain: &Domain) -> Result<Samples, Error> {
        let mut cells = RowBuffer::zeros(domain, self.weights.len());
        cells.states_mut().copy_from_slice(&self.states);
        Ok(Samples::new(domain.clone(), cells)?
            .with_weights(self.weights)?
            .merged())
    }
}

/// The weight of each state of each column, over the cells that are present.
fn observed_counts(data: &Samples, levels: &[usize]) -> Result<Vec<Vec<f64>>, Error> {
    let all = states::weights(data);
    let mut rest = &all[..];
    // Each column has one more state, for its gaps.
    let shown = |&count: &usize| Some(rest.split_off(..count + 1)?[..count].to_vec());
    let counts: Vec<Vec<f64>> = levels.iter().map_while(shown).collect();
    let present: Vec<f64> = counts.iter().map(|counts| counts.iter().sum()).collect();
    check::entries(
        "columns' counts of cells present",
        &present,
        "positive",
        |sum| sum > 0.0,
    )?;
    Ok(counts)
}

/// A state, with chances in proportion to `masses`.
fn draw(masses: &[f64], rng: &mut Stream) -> u8 {
    states::pick(masses, rng.random()) as u8
}
