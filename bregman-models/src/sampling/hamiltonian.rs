use std::f64::consts::TAU;

use bregman_core::shared::chains::{Trace, r_hat};
use bregman_core::shared::moments::Moments;
use bregman_core::{Differentiable, Domain, RowBuffer, Samples, check, stream};
use rayon::prelude::*;

use super::leapfrog::{GROUP, Group, Target};
use super::reals::check_proper;
use super::schedule::Schedule;
use super::traits::{Draws, LogNormalizer};
use crate::Error;

/// The burn-in's stages. Each but the last two ends by whitening what it saw.
const STAGES: usize = 8;
const WANTED_ACCEPTANCE: f64 = 0.8;
const ANNEALING_GROUPS: usize = 16;

/// Hamiltonian Monte Carlo for any [`Differentiable`] model, and ln Z by annealing with it.
///
/// Chains start around the model's [`Differentiable::scaling`]. The burn-in learns their step
/// size, and the mean and covariance of the model. Annealed importance sampling runs from the
/// normal distribution with those moments. Neither can see a mode that no chain reaches.
///
/// ```
/// use bregman_models::{Hamiltonian, NonNegative};
///
/// let half_normal = NonNegative::new(&[0.0], &[1.0])?;
/// let draws = Hamiltonian::new().thinning(2).sample(&half_normal, 100, 0)?;
/// assert!(draws.is_reliable() && draws.acceptance > Some(0.5));
/// # Ok::<(), bregman_models::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Hamiltonian {
    chains: usize,
    burn_in: usize,
    thinning: usize,
    schedule: Schedule,
}

impl Default for Hamiltonian {
    fn default() -> Self {
        Self::new()
    }
}

impl Hamiltonian {
    /// 32 chains, each with 800 transitions of burn-in and 4 between rows. For ln Z, 256 runs are
    /// lengthened up to 1024 steps until the standard error is under 0.02.
    pub fn new() -> Self {
        Self {
            chains: 32,
            burn_in: 800,
            thinning: 4,
            schedule: Schedule {
                max_steps: 1024,
                target_error: 0.02,
            },
        }
    }

    /// Sets the number of chains, from 2 to 65536. It is rounded up to a multiple of 16.
    pub fn chains(self, chains: usize) -> Self {
        Self { chains, ..self }
    }

    /// Sets the transitions that each chain makes before its first row, at least 32.
    pub fn burn_in(self, burn_in: usize) -> Self {
        Self { burn_in, ..self }
    }

    /// Sets the transitions between the rows of a chain, at least 1.
    pub fn thinning(self, thinning: usize) -> Self {
        Self { thinning, ..self }
    }

    /// Sets the most temperatures in an annealing run.
    pub fn max_steps(mut self, max_steps: usize) -> Self {
        self.schedule.max_steps = max_steps;
        self
    }

    /// Sets the standard error of ln Z at which runs are lengthened no further.
    pub fn target_error(mut self, target_error: f64) -> Self {
        self.schedule.target_error = target_error;
        self
    }

    /// Draws `rows` rows, taking them from the chains in turn.
    ///
    /// # Errors
    /// If a setting is out of range, `rows` is zero, or the model is no distribution.
    pub fn sample(
        &self,
        model: &dyn Differentiable,
        rows: usize,
        seed: u64,
    ) -> Result<Draws, Error> {
        let (domain, d) = (model.domain(), model.domain().columns());
        check::at_least("the number of rows", rows, 1)?;
        check::allocation::<f64>("sample", &[rows, d])?;
        let (target, groups) = self.tuned(model, seed)?;
        let mut cells = RowBuffer::zeros(&domain, rows);
        let mut slots: Vec<Vec<&mut [f64]>> = groups.iter().map(|_| Vec::new()).collect();
        for (turn, slot) in cells.reals_mut().chunks_mut(GROUP * d).enumerate() {
            slots[turn % groups.len()].push(slot);
        }
        let run = |(mut group, slots): (Group, Vec<&mut [f64]>)| {
            // One trace for each coordinate of each chain, then one for each chain's density.
            let mut traces = vec![Trace::default(); GROUP * (d + 1)];
            let (mut accepted, mut transitions) = (0.0, 0.0);
            let mut advance = |group: &mut Group, count: usize| {
                for _ in 0..count {
                    accepted += group.advance(&target, 1.0);
                    transitions += 1.0;
                    let values = group.state.positions.iter().chain(&group.state.densities);
                    traces
                        .iter_mut()
                        .zip(values)
                        .for_each(|(trace, &value)| trace.push(value));
                }
            };
            advance(&mut group, self.burn_in / STAGES);
            for slot in slots {
                advance(&mut group, self.thinning);
                slot.copy_from_slice(&group.state.rows.rows().reals()[..slot.len()]);
            }
            (traces, accepted / transitions)
        };
        let (traces, rates): (Vec<_>, Vec<f64>) =
            groups.into_par_iter().zip(slots).map(run).unzip();
        let of_chains = |first: usize, stride: usize| {
            r_hat(
                traces
                    .iter()
                    .flat_map(|all| all[first..].iter().copied().step_by(stride).take(GROUP)),
            )
        };
        let statistics = (0..d)
            .map(|i| of_chains(i, d))
            .chain([of_chains(GROUP * d, 1)]);
        let worst = statistics.fold(1.0, |worst, r| r.min(f64::MAX).max(worst));
        Ok(Draws {
            samples: Samples::new(domain, cells)?,
            r_hat: Some(worst),
            effective_chains: None,
            acceptance: Some(rates.iter().sum::<f64>() / rates.len() as f64),
        })
    }

    /// Estimates the model's ln Z.
    ///
    /// # Errors
    /// If a setting is out of range, the model is no distribution, or the estimate is not finite.
    pub fn log_normalizer(
        &self,
        model: &dyn Differentiable,
        seed: u64,
    ) -> Result<LogNormalizer, Error> {
        let (target, groups) = self.tuned(model, seed)?;
        let step = groups.iter().map(|group| group.step).fold(1.0, f64::min);
        let offset = target.log_volume + 0.5 * target.columns() as f64 * TAU.ln();
        self.schedule.run(64, |steps| {
            let run = |index: usize| {
                let rng = stream(
                    seed,
                    "hamiltonian annealing",
                    (steps as u64) << 24 | index as u64,
                );
                let (mut group, mut log_weights) =
                    (Group::new(&target, step, rng), [offset; GROUP]);
                for level in 1..=steps {
                    let terms = group
                        .state
                        .densities
                        .iter()
                        .zip(group.state.base_energies());
                    for (sum, (density, energy)) in log_weights.iter_mut().zip(terms) {
                        *sum += (density + energy) / steps as f64;
                    }
                    group.advance(&target, level as f64 / steps as f64);
                }
                log_weights
            };
            (0..ANNEALING_GROUPS)
                .into_par_iter()
                .flat_map_iter(run)
                .collect()
        })
    }

    /// The chains after all but the last stage of the burn-in, and the coordinates that they learnt.
    fn tuned<'a>(
        &self,
        model: &'a dyn Differentiable,
        seed: u64,
    ) -> Result<(Target<'a>, Vec<Group>), Error> {
        check::within("the number of chains", self.chains as f64, 2.0..=65536.0)?;
        check::at_least("the burn-in", self.burn_in, 4 * STAGES)?;
        check::at_least("the thinning", self.thinning, 1)?;
        self.schedule.check()?;
        let d = check::at_least("the number of columns", model.domain().columns(), 1)?;
        check::domain("model", &Domain::Real(d), &model.domain())?;
        check::allocation::<f64>("burn-in", &[self.chains, self.burn_in / STAGES, d])?;
        check_proper(model)?;

        let mut target = Target::new(model);
        let start = |index| Group::new(&target, 0.5, stream(seed, "hamiltonian", index as u64));
        let mut groups: Vec<Group> = (0..self.chains.div_ceil(GROUP)).map(start).collect();
        for stage in 1..STAGES {
            let explore = |group: &mut Group| explore(group, &target, self.burn_in / STAGES);
            let seen: Vec<Vec<f64>> = groups.par_iter_mut().map(explore).collect();
            if stage + 1 < STAGES {
                let moments = shrunk_moments(&Samples::real(d, seen.concat())?);
                target.whiten(moments, &mut groups);
            }
        }
        Ok((target, groups))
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
