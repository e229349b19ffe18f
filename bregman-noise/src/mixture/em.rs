//! The iteration of expectation-maximisation.

use std::ops::Range;

use bregman_core::kernel::shards::{self, BLOCK_ROWS};
use bregman_core::kernel::simd::dot;
use bregman_core::{Monitor, Rows, Samples};
use rayon::prelude::*;

use super::density::{Component, Mixture};
use crate::Error;

/// The weight, in rows, that keeps an empty component in the mixture.
const PRIOR_COUNT: f64 = 0.01;
/// A component with less than this fraction of the rows is empty.
const EMPTY: f64 = 1e-12;

/// Data that are ready for many iterations.
pub(super) struct Problem<'a, C: Component> {
    /// The single distribution that fits all the data.
    pub(super) whole: &'a C,
    pub(super) data: &'a Samples,
    blocks: Vec<C::Packed>,
    pub(super) monitor: &'a Monitor,
}

/// A mixture on its way to a local maximum.
pub(super) struct Ascent<C: Component> {
    pub(super) mixture: Mixture<C>,
    /// The mean log-likelihood before the last iteration.
    pub(super) log_likelihood: f64,
    pub(super) iterations: usize,
    pub(super) converged: bool,
}

impl<C: Component> From<Mixture<C>> for Ascent<C> {
    fn from(mixture: Mixture<C>) -> Self {
        Self {
            mixture,
            log_likelihood: f64::NEG_INFINITY,
            iterations: 0,
            converged: false,
        }
    }
}

impl<'a, C: Component> Problem<'a, C> {
    pub(super) fn new(whole: &'a C, data: &'a Samples, monitor: &'a Monitor) -> Self {
        let pack = |index| {
            C::pack(
                data.rows()
                    .block(index * BLOCK_ROWS..(index + 1) * BLOCK_ROWS),
            )
        };
        let blocks = (0..data.len().div_ceil(BLOCK_ROWS))
            .into_par_iter()
            .map(pack)
            .collect();
        Self {
            whole,
            data,
            blocks,
            monitor,
        }
    }

    /// Iterates until the log-likelihood changes by at most `tolerance`, or `limit` times in all.
    pub(super) fn climb(
        &self,
        mut ascent: Ascent<C>,
        tolerance: f64,
        limit: usize,
    ) -> Result<Ascent<C>, Error> {
        while !ascent.converged && ascent.iterations < limit {
            (self.monitor).report("fitting the mixture", ascent.iterations, None)?;
            let old = &ascent.mixture;
            let (mixture, log_likelihood) = self.refit(old.components(), |range, rows, packed| {
                let weights = &self.data.weights()[range];
                let log_densities = &mut [0.0; BLOCK_ROWS][..rows.len()];
                let shares = old.shares(rows, packed, weights, log_densities);
                (shares, dot(weights, log_densities))
            });
            ascent = Ascent {
                mixture,
                log_likelihood,
                iterations: ascent.iterations + 1,
                converged: (log_likelihood - ascent.log_likelihood).abs() <= tolerance,
            };
        }
        Ok(ascent)
    }

    /// The mixture that best fits the shares that `expect` gives for each block, and the mean
    /// over rows of the totals that it gives beside them.
    pub(super) fn refit(
        &self,
        old: &[C],
        expect: impl Fn(Range<usize>, Rows<'_>, &C::Packed) -> (Vec<f64>, f64) + Sync,
    ) -> (Mixture<C>, f64) {
        let mut sums = vec![0.0; old.len() * (1 + self.whole.statistics())];
        let total = shards::sum(self.data.len(), BLOCK_ROWS, &mut sums, |range, sums| {
            let rows = self.data.rows().block(range.clone());
            let packed = &self.blocks[range.start / BLOCK_ROWS];
            let (shares, total) = expect(range, rows, packed);
            let (counts, statistics) = sums.split_at_mut(old.len());
            for (count, shares) in counts.iter_mut().zip(shares.chunks_exact(rows.len())) {
                *count += dot(shares, &[1.0; BLOCK_ROWS][..rows.len()]);
            }
            C::accumulate(old, rows, packed, &shares, statistics);
            total
        });
        let (counts, statistics) = sums.split_at(old.len());
        let mut components = C::maximise(self.whole, old, counts, statistics);
        let rows = self.data.total_weight();
        for (component, &count) in components.iter_mut().zip(counts) {
            // Made broad again, it can pick up the rows that the others explain worst.
            if count <= EMPTY * rows {
                component.clone_from(self.whole);
            }
        }
        let smoothed = counts.iter().map(|count| count + PRIOR_COUNT);
        let sum: f64 = smoothed.clone().sum();
        let weights = smoothed.map(|count| count / sum).collect();
        (Mixture::trusted(weights, components), total / rows)
    }
}
