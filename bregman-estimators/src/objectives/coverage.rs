//! Whether the noise is close enough to a fitted model, judged by the weights w = p/p_n.
//!
//! Distant noise throws rows away, on either side. A fit fails when what is left is both a small
//! share of the data and few for the parameters. Either alone is harmless.

use std::sync::Arc;

use bregman_core::kernel::shards::{self, BLOCK_ROWS};
use bregman_core::math::ln;
use bregman_core::shared::importance::LogWeights;
use bregman_core::{Noise, Warning};

use super::noise_rows::{Block, NoiseRows};
use super::two_sample::{Side, TwoSample};

/// The least share of the rows that must count. It keeps errors within about √3 times the best.
const LEAST_SHARE: f64 = 1.0 / 3.0;
/// The same for the weights w, of which a bounded generator forgives a few large ones.
const LEAST_SHARE_BY_WEIGHTS: f64 = 0.01;
/// This many rows for each parameter are enough, whatever their share.
const ROWS_PER_PARAMETER: f64 = 10.0;
/// The fewest and the most fresh rows to judge by.
const FRESH_ROWS: (f64, f64) = (1e3, 1e6);

/// Where a noise sample came from, so that another can be drawn.
pub(crate) struct Source {
    pub noise: Arc<dyn Noise>,
    pub seed: u64,
}

impl TwoSample {
    /// Why the noise cannot support the loaded model with this `constant`, if it cannot.
    pub(super) fn distant_noise(&self, constant: f64) -> Option<Warning> {
        let (data, noise) = (self.data.samples.total_weight(), self.noise.total_weight());
        let enough = ROWS_PER_PARAMETER * self.model.parameters().len() as f64;
        let least = |share: f64| (share * data.min(noise)).min(enough);

        let [by_weights, by_slopes] = self.effective_shares(constant).map(|share| share * noise);
        if by_weights < least(LEAST_SHARE_BY_WEIGHTS)
            || by_weights.max(by_slopes) < least(LEAST_SHARE)
        {
            return Some(Warning::DistantNoise {
                effective_rows: by_weights,
                rows: noise as usize,
            });
        }
        // A data row counts as far as it could be taken for noise. That is ν/(ν + 1) at best.
        let nu = noise / data;
        let reached = shards::map(self.data.samples.len(), |range, out| {
            let block = self.data.block(range);
            self.model.log_density(block.rows, out);
            for (cell, log_noise) in out.iter_mut().zip(block.log_noise) {
                *cell = (nu + 1.0) / (nu + (*cell + constant - log_noise).exp());
            }
        });
        let reached = self.data.samples.mean(&reached).ok()?;
        let share = 1.0 - reached;
        (reached < LEAST_SHARE && reached * data < enough)
            .then_some(Warning::UnreachedData { share })
    }

    /// The effective share of noise rows under the weights w, and under the objective's own slopes.
    ///
    /// A model with many parameters evens out the weights of the rows that it was fitted against,
    /// and grows between them. Only fresh rows show that.
    fn effective_shares(&self, constant: f64) -> [f64; 2] {
        let count = self.noise.total_weight().clamp(FRESH_ROWS.0, FRESH_ROWS.1);
        let draw = |Source { noise, seed }: &Source| NoiseRows::draw_once(noise, count, !seed).ok();
        let fresh = self.source.as_ref().and_then(draw);
        let rows = fresh.as_ref().unwrap_or(&self.noise);
        let merge = |all: &mut [LogWeights; 2], [weights, slopes]: [LogWeights; 2]| {
            all[0].merge(weights);
            all[1].merge(slopes);
        };
        let sums = shards::fold(
            rows.len(),
            BLOCK_ROWS,
            || [LogWeights::EMPTY; 2],
            |all, range| merge(all, rows.visit(range, |block| self.weigh(&block, constant))),
            merge,
        );
        sums.map(|sums| sums.effective_size() / rows.total_weight())
    }

    fn weigh(&self, block: &Block<'_>, constant: f64) -> [LogWeights; 2] {
        let mut slopes = vec![0.0; block.rows.len()];
        self.model.log_density(block.rows, &mut slopes);
        let ratios: Vec<f64> = (slopes.iter().zip(block.log_noise))
            .map(|(density, log_noise)| density - log_noise)
            .collect();
        self.differentiate(Side::Noise, block, constant, &mut slopes);
        for (slope, weight) in slopes.iter_mut().zip(block.weights) {
            *slope = slope.abs() / weight;
        }
        ln(&mut slopes);
        [ratios, slopes].map(|logs| LogWeights::new(&logs, block.weights))
    }
}
