//! Hamiltonian chains that keep to one mode of a model, which may be the whole of it.

use std::f64::consts::TAU;
use std::sync::Arc;

use bregman_core::math::log_sum_exp;
use bregman_core::shared::chains::{Trace, r_hat};
use bregman_core::shared::moments::Moments;
use bregman_core::{Monitor, Samples, Stream};
use rayon::prelude::*;

use super::leapfrog::Group;
use super::partition::Partition;
use super::target::{GROUP, Target};
use crate::Error;

/// The burn-in's stages. Each but the last two ends by whitening what it saw.
pub(super) const STAGES: usize = 8;
const WANTED_ACCEPTANCE: f64 = 0.8;
/// A mode that seems to have less of the mass than this gets no chains of its own.
const NEGLIGIBLE: f64 = 1e-5;

pub(super) struct Mode<'a> {
    pub target: Target<'a>,
    pub groups: Vec<Group>,
}

/// How the chains of a mode behaved while they drew rows.
pub(super) struct Behaviour {
    /// The worst R-hat over the coordinates and the density.
    pub r_hat: f64,
    pub acceptance: f64,
}

/// Runs all but the last stage of the burn-in, with this many transitions in each.
pub(super) fn tune(
    modes: &mut Vec<Mode<'_>>,
    transitions: usize,
    monitor: &Monitor,
) -> Result<(), Error> {
    // Until the modes' shapes are known, each point belongs to the nearest peak.
    share_out(modes, |_| 0.0, 1e3);
    for stage in 1..STAGES {
        modes
            .par_iter_mut()
            .try_for_each(|Mode { target, groups }| {
                let explore = |group: &mut Group| {
                    monitor.report("burn-in", stage, Some(STAGES))?;
                    Ok(explore(group, target, transitions))
                };
                let seen: Vec<_> = groups
                    .par_iter_mut()
                    .map(explore)
                    .collect::<Result<_, Error>>()?;
                if stage + 1 < STAGES {
                    let moments = shrunk_moments(&Samples::real(target.columns(), seen.concat())?);
                    let mut states =
                        Vec::from_iter(groups.iter_mut().map(|group| &mut group.state));
                    target.whiten(moments, &mut states);
                }
                Ok::<(), Error>(())
            })?;
        if modes.len() > 1 && (2..STAGES - 1).contains(&stage) {
            let total = log_sum_exp(&Vec::from_iter(modes.iter().map(Mode::rough_log_mass)));
            modes.retain(|mode| stage < 3 || mode.rough_log_mass() - total > NEGLIGIBLE.ln());
            share_out(modes, Mode::mean_density, 1.0);
        }
    }
    Ok(())
}

/// Divides the density by the modes' present Gaussians, at these levels and this many times narrower.
fn share_out<'a>(modes: &mut [Mode<'a>], level: impl Fn(&Mode<'a>) -> f64, narrowing: f64) {
    let bumps = modes
        .iter()
        .map(|mode| mode.target.bump(level(mode), narrowing));
    let partition = (modes.len() > 1).then(|| Arc::new(Partition(bumps.collect())));
    for (index, Mode { target, groups }) in modes.iter_mut().enumerate() {
        target.region = partition.clone().map(|partition| (partition, index));
        for Group { state, .. } in groups {
            *state = target.at(std::mem::take(&mut state.positions), true);
        }
    }
}

impl Mode<'_> {
    fn mean_density(&self) -> f64 {
        let densities = self.groups.iter().flat_map(|group| group.state.densities);
        densities.sum::<f64>() / (GROUP * self.groups.len()) as f64
    }

    /// Its log mass if it were Gaussian, up to a constant that all modes share.
    pub fn rough_log_mass(&self) -> f64 {
        self.mean_density() + self.target.log_volume
    }

    /// The log weights of `groups` groups of runs, annealed from the mode's Gaussian in `steps` steps.
    pub fn anneal(
        &self,
        steps: usize,
        groups: usize,
        rng: impl Fn(usize) -> Stream + Sync,
        monitor: &Monitor,
    ) -> Result<Vec<f64>, Error> {
        let Self { target, .. } = self;
        let step = self
            .groups
            .iter()
            .map(|group| group.step)
            .fold(1.0, f64::min);
        let offset = target.log_volume + 0.5 * target.columns() as f64 * TAU.ln();
        let run = |index: usize| {
            let (mut group, mut log_weights) =
                (Group::new(target, step, rng(index)), [offset; GROUP]);
            for level in 1..=steps {
                monitor.report("annealing", level, Some(steps))?;
                let terms = group
                    .state
                    .densities
                    .iter()
                    .zip(group.state.base_energies());
                for (sum, (density, energy)) in log_weights.iter_mut().zip(terms) {
                    *sum += (density + energy) / steps as f64;
                }
                group.advance(target, level as f64 / steps as f64);
            }
            Ok(log_weights)
        };
        let runs: Vec<_> = (0..groups)
            .into_par_iter()
            .map(run)
            .collect::<Result<_, Error>>()?;
        Ok(runs.concat())
    }

    /// Ends the burn-in with `settling` transitions, and fills the `rows` from the chains in turn.
    pub fn draw(
        self,
        mut rows: Vec<&mut [f64]>,
        settling: usize,
        thinning: usize,
        monitor: &Monitor,
    ) -> Result<Behaviour, Error> {
        let Self { target, groups } = self;
        let (d, mut slots) = (
            target.columns(),
            Vec::from_iter(groups.iter().map(|_| Vec::new())),
        );
        for (turn, slot) in rows.chunks_mut(GROUP).enumerate() {
            slots[turn % groups.len()].push(slot);
        }
        let run = |(mut group, slots): (Group, Vec<&mut [&mut [f64]]>)| {
            // One trace for each coordinate of each chain, then one for each chain's density.
            let mut traces = vec![Trace::default(); GROUP * (d + 1)];
            let (mut accepted, mut transitions, turns) = (0.0, 0.0, slots.len());
            let mut advance = |group: &mut Group, count: usize| {
                for _ in 0..count {
                    accepted += group.advance(&target, 1.0);
                    transitions += 1.0;
                    let values = group.state.positions.iter().chain(&group.state.densities);
                    (traces.iter_mut().zip(values)).for_each(|(trace, &value)| trace.push(value));
                }
            };
            advance(&mut group, settling);
            for (turn, slot) in slots.into_iter().enumerate() {
                monitor.report("drawing", turn, Some(turns))?;
                advance(&mut group, thinning);
                let drawn = group.state.rows.rows().real_rows();
                slot.iter_mut()
                    .zip(drawn)
                    .for_each(|(out, row)| out.copy_from_slice(row));
            }
            Ok((traces, accepted / transitions))
        };
        let runs = groups.into_par_iter().zip(slots).map(run);
        let runs: Vec<(Vec<Trace>, f64)> = runs.collect::<Result<_, Error>>()?;
        let of_chains = |first: usize, stride: usize| {
            let traces = runs.iter().map(|(all, _)| all[first..].iter().copied());
            r_hat(traces.flat_map(|own| own.step_by(stride).take(GROUP)))
        };
        let statistics = (0..d)
            .map(|i| of_chains(i, d))
            .chain([of_chains(GROUP * d, 1)]);
        Ok(Behaviour {
            r_hat: statistics.fold(1.0, |worst, r| r.min(f64::MAX).max(worst)),
            acceptance: runs.iter().map(|run| run.1).sum::<f64>() / runs.len() as f64,
        })
    }
}

/// Advances a group while tuning its step, and returns its positions after the first quarter.
fn explore(group: &mut Group, target: &Target<'_>, transitions: usize) -> Vec<f64> {
    let mut seen = Vec::new();
    for turn in 0..transitions {
        let gain = 10.0 / (5.0 + turn as f64);
        let surplus = group.advance(target, 1.0) - WANTED_ACCEPTANCE;
        group.step = (group.step * (gain.max(0.3) * surplus).exp()).max(1e-100);
        if 4 * turn >= transitions {
            seen.extend_from_slice(&group.state.positions);
        }
    }
    seen
}

/// The moments of some positions, with correlations trusted only as far as there are enough.
fn shrunk_moments(positions: &Samples) -> Moments {
    let (count, d) = (positions.len() as f64, positions.columns());
    let mut moments = Moments::new(positions);
    let trust = count / (count + 10.0 * d as f64);
    let entries = moments.covariance.iter_mut().enumerate();
    entries
        .filter(|(k, _)| k % (d + 1) != 0)
        .for_each(|(_, entry)| *entry *= trust);
    moments
}
