//! Whether the noise rows can stand for a fitted model, judged by the weights w = p/p_n.

use bregman_core::kernel::shards::{self, BLOCK_ROWS};
use bregman_core::kernel::simd::add_scaled;
use bregman_core::math::{ln, log_sum_exp};
use bregman_core::{Model, Warning};

use super::noise_rows::{Block, Listed, NoiseRows};

const LEAST_EFFECTIVE_SHARE: f64 = 0.01;
const MOST_UNREACHED_SHARE: f64 = 0.1;
/// In ln w. A row on both sides must not pass itself by rounding.
const TIE: f64 = 1e-3;

/// The logarithms of Σw, Σw² and the largest w, over noise rows.
#[derive(Clone, Copy)]
struct LogWeights {
    sum: f64,
    squares: f64,
    largest: f64,
}

impl LogWeights {
    const EMPTY: Self = Self {
        sum: f64::NEG_INFINITY,
        squares: f64::NEG_INFINITY,
        largest: f64::NEG_INFINITY,
    };

    fn of_block(model: &dyn Model, block: &Block<'_>) -> Self {
        let mut ratios = vec![0.0; block.rows.len()];
        log_ratios(model, block, &mut ratios);
        let mut terms = block.weights.to_vec();
        ln(&mut terms);
        let [sum, squares] = [(); 2].map(|()| {
            add_scaled(&mut terms, 1.0, &ratios);
            log_sum_exp(&terms)
        });
        Self {
            sum,
            squares,
            largest: ratios.into_iter().fold(f64::NEG_INFINITY, f64::max),
        }
    }

    fn merge(&mut self, other: Self) {
        self.sum = log_sum_exp(&[self.sum, other.sum]);
        self.squares = log_sum_exp(&[self.squares, other.squares]);
        self.largest = self.largest.max(other.largest);
    }

    /// The effective sample size (Σw)²/Σw².
    fn effective_rows(&self) -> f64 {
        let rows = (2.0 * self.sum - self.squares).exp();
        if rows.is_finite() { rows } else { 0.0 }
    }
}

fn log_ratios(model: &dyn Model, block: &Block<'_>, out: &mut [f64]) {
    model.log_density(block.rows, out);
    add_scaled(out, -1.0, block.log_noise);
}

/// Warns if few noise rows carry weight, or if many data rows outweigh them all.
///
/// The first test misses a model that has the freedom to even out the weights of these very noise
/// rows, and grows where there are none. The second catches it: under a good fit w has the same
/// distribution over the data as over the weighted noise.
pub(super) fn warning(model: &dyn Model, data: &Listed, noise: &NoiseRows) -> Option<Warning> {
    let weights = shards::fold(
        noise.len(),
        BLOCK_ROWS,
        || LogWeights::EMPTY,
        |all, range| all.merge(noise.visit(range, |block| LogWeights::of_block(model, &block))),
        LogWeights::merge,
    );
    let (effective_rows, rows) = (weights.effective_rows(), noise.total_weight());
    if effective_rows < LEAST_EFFECTIVE_SHARE * rows {
        return Some(Warning::DistantNoise {
            effective_rows,
            rows: rows as usize,
        });
    }
    let unreached = shards::map(data.samples.len(), |range, out| {
        log_ratios(model, &data.block(range), out);
        for ratio in out {
            *ratio = f64::from(*ratio > weights.largest + TIE);
        }
    });
    let share = data.samples.mean(&unreached).ok()?;
    (share > MOST_UNREACHED_SHARE).then_some(Warning::UnreachedData { share })
}
