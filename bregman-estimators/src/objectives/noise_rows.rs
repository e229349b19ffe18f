//! The noise sample of Eq. 11 and 13, in memory that does not grow with its size.

use std::ops::Range;
use std::sync::Arc;

use bregman_core::kernel::shards::{self, BLOCK_ROWS};
use bregman_core::shared::states;
use bregman_core::{Noise, RowBuffer, Rows, Samples, Usage, Workload, check, stream};
use rand_distr::{Binomial, Distribution};
use rayon::prelude::*;

use crate::Error;

/// Blocks past this many bytes are not kept, but drawn again from their seed at each pass.
const KEPT_BYTES: usize = 32 << 20;
const MOST_ROWS: f64 = 4e9;
const MOST_COUNTED_STATES: usize = 1 << 20;

/// With fewer states than rows, draws how often each state occurs instead of the rows.
fn count_states(noise: &dyn Noise, states: usize, rows: f64, seed: u64) -> Result<Samples, Error> {
    let domain = noise.domain();
    let mut chances = shards::map(states, |numbers, out| {
        noise.log_density(states::rows(&domain, numbers).rows(), out);
    });
    bregman_core::math::exp(&mut chances);
    // Going backward, each state takes its share of what it and those before it have left.
    let mut total = 0.0;
    for chance in &mut chances {
        total += *chance;
        *chance /= total;
    }
    let (mut rng, mut left) = (stream(seed, "noise counts", 0), rows as u64);
    let (mut numbers, mut counts) = (Vec::new(), Vec::new());
    for (number, &share) in chances.iter().enumerate().rev() {
        let count = Binomial::new(left, share).map_or(0, |law| law.sample(&mut rng));
        if count > 0 {
            numbers.push(number);
            counts.push(count as f64);
            left -= count;
        }
    }
    let cells = states::rows(&domain, numbers.into_iter());
    Ok(Samples::new(domain, cells)?.with_weights(counts)?)
}

/// Some weighted rows, with ln p_n at each.
pub(crate) struct Block<'a> {
    pub rows: Rows<'a>,
    pub weights: &'a [f64],
    pub log_noise: &'a [f64],
}

/// Weighted rows, with ln p_n at each.
pub(crate) struct Listed {
    pub samples: Samples,
    pub log_noise: Vec<f64>,
}

impl Listed {
    pub fn new(noise: &dyn Noise, samples: Samples) -> Result<Self, Error> {
        let log_noise = noise.log_densities(&samples)?;
        check::all_finite("noise's log-densities at the distinct rows", &log_noise)?;
        Ok(Self { samples, log_noise })
    }

    pub fn block(&self, range: Range<usize>) -> Block<'_> {
        Block {
            rows: self.samples.rows().block(range.clone()),
            weights: &self.samples.weights()[range.clone()],
            log_noise: &self.log_noise[range],
        }
    }
}

/// Rows of weight 1, of which only the first blocks are kept.
pub(crate) struct Drawn {
    noise: Arc<dyn Noise>,
    rows: usize,
    seed: u64,
    kept: Vec<(RowBuffer, Vec<f64>)>,
}

impl Drawn {
    fn new(noise: Arc<dyn Noise>, rows: usize, seed: u64, kept_bytes: usize) -> Self {
        let domain = noise.domain();
        let row_bytes = 8 + domain.columns() * if domain.is_discrete() { 1 } else { 8 };
        let blocks = rows
            .div_ceil(BLOCK_ROWS)
            .min(kept_bytes / (BLOCK_ROWS * row_bytes));
        let drawn = Self {
            noise,
            rows,
            seed,
            kept: Vec::new(),
        };
        Self {
            kept: (0..blocks)
                .into_par_iter()
                .map(|block| drawn.draw(block))
                .collect(),
            ..drawn
        }
    }

    fn draw(&self, block: usize) -> (RowBuffer, Vec<f64>) {
        let len = BLOCK_ROWS.min(self.rows - block * BLOCK_ROWS);
        let (mut rows, mut log_noise) =
            (RowBuffer::zeros(&self.noise.domain(), len), vec![0.0; len]);
        self.noise.draw(
            &mut stream(self.seed, "noise rows", block as u64),
            &mut rows,
        );
        self.noise.log_density(rows.rows(), &mut log_noise);
        (rows, log_noise)
    }
}

/// A noise sample, visited in blocks of [`BLOCK_ROWS`].
pub(crate) enum NoiseRows {
    Listed(Listed),
    Drawn(Drawn),
}

impl NoiseRows {
    /// What [`draw`](Self::draw) takes for the rows of `noise`, and how many it then visits.
    pub fn memory(noise: &Workload) -> (Usage, usize) {
        let row = noise.row_bytes() + 8.0;
        match states::count(&noise.domain, MOST_COUNTED_STATES.min(noise.rows)) {
            Some(states) => {
                let usage = Usage::new(states as f64 * (row + 16.0), states as f64 * 32.0);
                (usage, states)
            }
            None => {
                let kept = (noise.rows as f64 * row).min(KEPT_BYTES as f64);
                (Usage::new(1.05 * kept, 0.0), noise.rows)
            }
        }
    }

    pub fn listed(noise: &dyn Noise, samples: Samples) -> Result<Self, Error> {
        Listed::new(noise, samples).map(Self::Listed)
    }

    /// This many draws from the noise, to the nearest whole number.
    pub fn draw(noise: &Arc<dyn Noise>, count: f64, seed: u64) -> Result<Self, Error> {
        Self::draw_keeping(noise, count, seed, KEPT_BYTES)
    }

    /// The same, for rows that are visited only once.
    pub fn draw_once(noise: &Arc<dyn Noise>, count: f64, seed: u64) -> Result<Self, Error> {
        Self::draw_keeping(noise, count, seed, 0)
    }

    fn draw_keeping(
        noise: &Arc<dyn Noise>,
        count: f64,
        seed: u64,
        bytes: usize,
    ) -> Result<Self, Error> {
        let count = count.round();
        let listable = states::count(&noise.domain(), MOST_COUNTED_STATES.min(count as usize));
        let most = if listable.is_some() { 1e18 } else { MOST_ROWS };
        let name = "the number of noise rows (nu times the total row weight)";
        check::within(name, count, 1.0..=most)?;
        match listable {
            Some(states) => Self::listed(&**noise, count_states(&**noise, states, count, seed)?),
            None => Ok(Self::Drawn(Drawn::new(
                noise.clone(),
                count as usize,
                seed,
                bytes,
            ))),
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Listed(listed) => listed.samples.len(),
            Self::Drawn(drawn) => drawn.rows,
        }
    }

    pub fn total_weight(&self) -> f64 {
        match self {
            Self::Listed(listed) => listed.samples.total_weight(),
            Self::Drawn(drawn) => drawn.rows as f64,
        }
    }

    /// Shows `visitor` the block with these rows.
    pub fn visit<R>(&self, range: Range<usize>, visitor: impl FnOnce(Block<'_>) -> R) -> R {
        let drawn = match self {
            Self::Listed(listed) => return visitor(listed.block(range)),
            Self::Drawn(drawn) => drawn,
        };
        let redrawn;
        let index = range.start / BLOCK_ROWS;
        let (rows, log_noise) = match drawn.kept.get(index) {
            Some(kept) => kept,
            None => {
                redrawn = drawn.draw(index);
                &redrawn
            }
        };
        visitor(Block {
            rows: rows.rows(),
            weights: &[1.0; BLOCK_ROWS][..range.len()],
            log_noise,
        })
    }
}
