//! Where EM starts.

use std::ops::Range;

use bregman_core::kernel::shards;
use bregman_core::kernel::simd::dot;
use bregman_core::rand::RngExt;
use bregman_core::shared::states::pick;
use bregman_core::{Monitor, RowBuffer, Rows, Samples, Stream};

use super::density::{Component, Mixture};
use super::em::Problem;
use crate::Error;

/// The part of a discrete row that all components share at the start. Without it a probability
/// can start next to 0, which EM leaves only slowly.
const SHARED: f64 = 0.2;
/// Rows that compete to be each centre.
const CANDIDATES: usize = 3;

/// The `index`th starting point.
///
/// Rows are grouped around centres that are spread out. With many discrete columns all rows are
/// about equally far apart, so there every other start groups them at random instead.
pub(super) fn start<C: Component>(
    problem: &Problem<'_, C>,
    components: usize,
    index: usize,
    rng: &mut Stream,
) -> Result<Mixture<C>, Error> {
    let data = problem.data;
    let discrete = data.domain().is_discrete();
    let labels = if discrete && index % 2 == 1 {
        (0..data.len())
            .map(|_| rng.random_range(0..components))
            .collect()
    } else {
        nearest_centres(data, components, rng, problem.monitor)?
    };
    let shared = if discrete { SHARED } else { 0.0 };
    let expect = |range: Range<usize>, rows: Rows<'_>, _: &C::Packed| {
        let mut shares = Vec::with_capacity(components * rows.len());
        for component in 0..components {
            shares.extend(range.clone().map(|row| {
                let own = if labels[row] == component {
                    1.0 - shared
                } else {
                    0.0
                };
                data.weights()[row] * (own + shared / components as f64)
            }));
        }
        (shares, 0.0)
    };
    let old = vec![problem.whole.clone(); components];
    Ok(problem.refit(&old, expect).0)
}

/// Labels each row by its nearest centre, with centres chosen by greedy k-means++.
fn nearest_centres(
    data: &Samples,
    centres: usize,
    rng: &mut Stream,
    monitor: &Monitor,
) -> Result<Vec<usize>, Error> {
    let (weights, scales) = (data.weights(), inverse_deviations(data));
    let mut labels = vec![0; data.len()];
    let mut nearest = distances(data, &scales, pick(weights, rng.random()));
    for centre in 1..centres {
        monitor.report("starting the mixture", centre, Some(centres))?;
        let chances: Vec<f64> = weights.iter().zip(&nearest).map(|(w, d)| w * d).collect();
        let candidates = (0..CANDIDATES).map(|_| {
            let mut closer = distances(data, &scales, pick(&chances, rng.random()));
            closer
                .iter_mut()
                .zip(&nearest)
                .for_each(|(new, &old)| *new = new.min(old));
            (dot(weights, &closer), closer)
        });
        if let Some((_, closer)) = candidates.min_by(|a, b| a.0.total_cmp(&b.0)) {
            for row in (0..data.len()).filter(|&row| closer[row] < nearest[row]) {
                labels[row] = centre;
            }
            nearest = closer;
        }
    }
    Ok(labels)
}

/// One over the standard deviation of each real column, and 0 if it is constant.
fn inverse_deviations(data: &Samples) -> Vec<f64> {
    let shares = data
        .weights()
        .iter()
        .map(|weight| weight / data.total_weight());
    let column = |column: usize| {
        let cells = data
            .rows()
            .real_rows()
            .map(|row| row[column])
            .zip(shares.clone());
        let mean: f64 = cells.clone().map(|(cell, share)| share * cell).sum();
        let variance: f64 = cells
            .map(|(cell, share)| share * (cell - mean).powi(2))
            .sum();
        if variance > 0.0 {
            variance.sqrt().recip()
        } else {
            0.0
        }
    };
    (0..data.columns()).map(column).collect()
}

/// From one row to every row: the number of states that differ, or the squared scaled distance.
fn distances(data: &Samples, scales: &[f64], from: usize) -> Vec<f64> {
    let centre = data.rows().block(from..from + 1);
    shards::map(data.len(), |range, out| {
        let rows = data.rows().block(range);
        for (row, out) in rows.state_rows().zip(out.iter_mut()) {
            *out = mismatches(row, centre.states()).into();
        }
        for (row, out) in rows.real_rows().zip(out) {
            let gaps = row.iter().zip(centre.reals()).zip(scales);
            *out = gaps.map(|((a, b), scale)| ((a - b) * scale).powi(2)).sum();
        }
    })
}

/// The number of places in which two rows differ, counted a word at a time.
fn mismatches(a: &[u8], b: &[u8]) -> u32 {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    const LOW_BITS: u64 = 0x7f * ONES;
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks(), b.as_chunks());
    let in_words = a.iter().zip(b).map(|(a, b)| {
        let difference = u64::from_le_bytes(*a) ^ u64::from_le_bytes(*b);
        let nonzero = (((difference & LOW_BITS) + LOW_BITS) | difference) >> 7 & ONES;
        (nonzero.wrapping_mul(ONES) >> 56) as u32
    });
    let in_rest = a_rest.iter().zip(b_rest).map(|(a, b)| u32::from(a != b));
    in_words.sum::<u32>() + in_rest.sum::<u32>()
}

/// The data, or `limit` random rows of them if there are more.
pub(super) fn thinned(data: &Samples, limit: usize, rng: &mut Stream) -> Result<Samples, Error> {
    if data.len() <= limit {
        return Ok(data.clone());
    }
    // One row from each of `limit` stretches of equal weight.
    let mut cells = RowBuffer::zeros(data.domain(), 0);
    let (mut taken, mut passed, mut next) = (0.0, 0.0, rng.random::<f64>());
    for (row, weight) in data.weights().iter().enumerate() {
        passed += weight / data.total_weight() * limit as f64;
        while next < passed {
            cells.extend(data.rows().block(row..row + 1));
            taken += 1.0;
            next = taken + rng.random::<f64>();
        }
    }
    Ok(Samples::new(data.domain().clone(), cells)?.merged())
}
