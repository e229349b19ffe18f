//! The search for a density's separated modes: climb from many starts, and look for valleys.

use bregman_core::kernel::simd::{add_scaled, dot};
use bregman_core::{Monitor, stream};
use rand_distr::{Distribution, StandardNormal};
use rayon::prelude::*;

use super::target::{GROUP, Target};
use crate::Error;

/// The deviations of the starts, in the chains' coordinates and then in the model's own.
const SPREADS: [f64; 4] = [1.0, 3.0, 10.0, 30.0];
const MOST_CLIMBING_STEPS: usize = 120;
const MOST_ROUNDS: usize = 6;
/// Chains cross a valley freely unless it is this many nats below both peaks, or it is this much
/// below the higher one, which then holds them.
const VALLEY: [f64; 2] = [1.5, 5.0];

/// A local maximum, in the chains' coordinates.
pub(super) struct Peak {
    pub position: Vec<f64>,
    height: f64,
}

pub(super) struct Peaks {
    /// Each is behind a valley from every other.
    pub found: Vec<Peak>,
    /// Whether the last round of starts found nothing new.
    pub is_complete: bool,
}

impl Peaks {
    /// The search gives up once it has more than these.
    pub const MOST: usize = 64;

    /// Climbs from the `known` positions, and from rounds of `groups` groups of random ones.
    pub fn search(
        target: &Target<'_>,
        mut known: Vec<f64>,
        groups: usize,
        seed: u64,
        monitor: &Monitor,
    ) -> Result<Self, Error> {
        let (d, mut found) = (target.columns(), Vec::<Peak>::new());
        let (mut is_complete, groups) = (false, groups.max(2));
        for round in 0..MOST_ROUNDS {
            let mut starts = std::mem::take(&mut known);
            starts.resize(starts.len().next_multiple_of(GROUP * d), 0.0);
            for index in 0..groups {
                let rng = stream(seed, "peaks", (round * groups + index) as u64);
                let normals = StandardNormal.sample_iter(rng).take(GROUP * d).enumerate();
                let spread = |(at, x): (usize, f64)| SPREADS[at / d % SPREADS.len()] * x;
                let mut cells = Vec::from_iter(normals.map(spread));
                if index % 2 == 1 {
                    cells = target.positions(&cells);
                }
                // A row of modes is followed outward from those that were found last.
                for (row, peak) in cells.chunks_mut(d * SPREADS.len()).zip(found.iter().rev()) {
                    (row.chunks_mut(d)).for_each(|row| add_scaled(row, 1.0, &peak.position));
                }
                starts.extend(cells);
            }
            let climbed = starts.par_chunks(GROUP * d).map(|starts| {
                monitor.report("finding modes", round, None)?;
                Ok(climb(target, starts.to_vec()))
            });
            let climbed: Vec<Vec<Peak>> = climbed.collect::<Result<_, Error>>()?;
            let mut ends: Vec<Peak> = climbed.into_iter().flatten().collect();
            ends.sort_by(|a, b| b.height.total_cmp(&a.height));
            let before = found.len();
            for end in ends {
                // A lower peak would have to be over 50 times as wide in every direction to count.
                let top = found
                    .iter()
                    .map(|peak| peak.height)
                    .fold(end.height, f64::max);
                let counts = end.height > top - 10.0 - 4.0 * d as f64;
                if counts && found.len() <= Self::MOST && is_apart(target, &end, &found) {
                    found.push(end);
                }
            }
            is_complete = found.len() == before || found.len() <= 1;
            if is_complete || found.len() > Self::MOST {
                break;
            }
        }
        Ok(Self { found, is_complete })
    }
}

/// Gradient ascent with the steps of Barzilai and Borwein. They start short and at most treble,
/// so that a climb keeps to its own hill.
fn climb(target: &Target<'_>, starts: Vec<f64>) -> Vec<Peak> {
    let (d, mut state) = (target.columns(), target.at(starts, true));
    let first = |force: &[f64]| 0.01 / dot(force, force).sqrt().max(1.0);
    let mut rates: Vec<f64> = state.forces.chunks(d).map(first).collect();
    for _ in 0..MOST_CLIMBING_STEPS {
        let (mut positions, mut promise) = (state.positions.clone(), 0.0_f64);
        for ((row, force), &rate) in positions
            .chunks_mut(d)
            .zip(state.forces.chunks(d))
            .zip(&rates)
        {
            add_scaled(row, rate, force);
            promise = promise.max(dot(force, force));
        }
        if promise < 1e-6 {
            break;
        }
        let next = target.at(positions, true);
        for (chain, rate) in rates.iter_mut().enumerate() {
            let [old, new] = [&state, &next].map(|state| &state.forces[chain * d..][..d]);
            let bend = 1.0 - dot(old, new) / dot(old, old);
            if next.densities[chain] >= state.densities[chain] && bend.is_finite() {
                *rate /= bend.max(1.0 / 3.0);
                state.take(chain, &next);
            } else {
                *rate *= 0.25;
            }
        }
    }
    let ends = state.positions.chunks(d).zip(state.densities);
    let peak = |(position, height): (&[f64], f64)| Peak {
        position: position.to_vec(),
        height,
    };
    ends.filter(|(_, height)| height.is_finite())
        .map(peak)
        .collect()
}

/// Whether the straight path to each of the `others` goes through a valley.
fn is_apart(target: &Target<'_>, peak: &Peak, others: &[Peak]) -> bool {
    let gaps = |other: &Peak| {
        Vec::from_iter(
            other
                .position
                .iter()
                .zip(&peak.position)
                .map(|(a, b)| a - b),
        )
    };
    let mut paths = Vec::from_iter(others.iter().map(|other| (gaps(other), other.height)));
    paths.sort_by(|a, b| dot(&a.0, &a.0).total_cmp(&dot(&b.0, &b.0)));
    paths.iter().all(|(gap, height)| {
        let mut positions = peak.position.repeat(GROUP);
        for (index, row) in positions.chunks_mut(gap.len()).enumerate() {
            // The points crowd toward the ends, where the valley beside a narrow peak is.
            let angle = std::f64::consts::PI * (index + 1) as f64 / (GROUP + 1) as f64;
            add_scaled(row, 0.5 - 0.5 * angle.cos(), gap);
        }
        let floor =
            (target.at(positions, true).densities.into_iter()).fold(f64::INFINITY, f64::min);
        let [least, most] = [
            height.min(peak.height) - floor,
            height.max(peak.height) - floor,
        ];
        least > VALLEY[0] || (least > 0.05 && most > VALLEY[1])
    })
}
