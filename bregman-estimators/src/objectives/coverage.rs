//! Whether the noise rows can stand for a fitted model, judged by the weights w = p/p_n.

use bregman_core::kernel::shards::{self, BLOCK_ROWS};
use bregman_core::kernel::simd::add_scaled;
use bregman_core::shared::importance::LogWeights;
use bregman_core::{Model, Warning};

use super::noise_rows::{Block, Listed, NoiseRows};

const LEAST_EFFECTIVE_SHARE: f64 = 0.01;
const MOST_UNREACHED_SHARE: f64 = 0.1;
/// In ln w. A row on both sides must not pass itself by rounding.
const TIE: f64 = 1e-3;

fn log_weights(model: &dyn Model, block: &Block<'_>) -> LogWeights {
    let mut ratios = vec![0.0; block.rows.len()];
    log_ratios(model, block, &mut ratios);
    LogWeights::new(&ratios, block.weights)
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
        |all, range| all.merge(noise.visit(range, |block| log_weights(model, &block))),
        LogWeights::merge,
    );
    let (effective_rows, rows) = (weights.effective_size(), noise.total_weight());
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
