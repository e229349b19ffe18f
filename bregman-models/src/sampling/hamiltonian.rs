use bregman_core::math::log_sum_exp;
use bregman_core::rand::RngExt;
use bregman_core::{Differentiable, Monitor, RowBuffer, Samples, check, laws, stream};
use rayon::prelude::*;

use super::leapfrog::Group;
use super::mode::{Behaviour, Mode, STAGES, tune};
use super::peaks::Peaks;
use super::reals::{check_decay, check_proper};
use super::target::{GROUP, Target};
use super::traits::{Draws, LogNormalizer};
use crate::Error;

/// The groups of runs that anneal to each mode, and of starts in each round of the search.
const GROUPS: usize = 16;
const FIRST_STEPS: usize = 64;
/// A mode with less of the mass than this cannot make the draws unreliable.
const MINOR: f64 = 0.01;

/// Hamiltonian Monte Carlo (Neal, 2011) for any [`Differentiable`] model, and ln Z by annealed
/// importance sampling (Neal, 2001) with it.
///
/// A search climbs from the model's [landmarks](Differentiable::landmarks), and from hundreds of
/// points up to 30 units of its [scaling](Differentiable::scaling) away. Each mode that lies behind
/// a valley gets chains of its own, whose burn-in learns their step size and the mode's mean and
/// covariance. Annealing from the normal distribution with those moments gives the mode's mass,
/// and so its share of the rows. If the search is still finding modes when it ends, the results
/// are marked as unreliable.
///
/// Half lines, intervals and circles are mapped smoothly onto the line. A density that does not
/// decay along a column with no end, as a periodic one does not, is refused.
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
    max_steps: usize,
    target_error: f64,
    effort: f64,
    monitor: Monitor,
}

impl Default for Hamiltonian {
    fn default() -> Self {
        Self::new()
    }
}

impl Hamiltonian {
    /// 32 chains, each with 800 transitions of burn-in and 4 between rows. For ln Z, 256 runs for
    /// each mode are lengthened up to 1024 steps until the standard error is under 0.02.
    pub fn new() -> Self {
        Self {
            chains: 32,
            burn_in: 800,
            thinning: 4,
            max_steps: 1024,
            target_error: 0.02,
            effort: 1.0,
            monitor: Monitor::default(),
        }
    }

    /// Sets the number of chains, from 2 to 65536. The modes share them, each in multiples of 16.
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
    pub fn max_steps(self, max_steps: usize) -> Self {
        Self { max_steps, ..self }
    }

    /// Sets the standard error of ln Z at which runs are lengthened no further.
    pub fn target_error(self, target_error: f64) -> Self {
        Self {
            target_error,
            ..self
        }
    }

    /// Multiplies the search's starts, the burn-in, the thinning and the annealing's steps by this
    /// factor, from 0.01 to 10,000.
    pub fn effort(self, effort: f64) -> Self {
        Self { effort, ..self }
    }

    /// Tells `monitor` of the search, the burn-in, the annealing and the drawing.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// The most bytes that drawing `rows` rows allocates, apart from the model's own work.
    ///
    /// That is for a model with the most modes that get chains. With no rows it is the cost of ln Z.
    pub fn memory(&self, columns: usize, rows: usize) -> f64 {
        let (d, modes) = (columns as f64, Peaks::MOST as f64);
        let chains = self.chains.next_multiple_of(GROUP) as f64;
        let seen = 3.0 * chains * self.stage() as f64 * d;
        let starts = 3.0 * (self.times(GROUPS) * GROUP) as f64 * (d + 4.0);
        let each = 4.0 * d * d + 8.0 * GROUP as f64 * (d + 1.0);
        8.0 * (rows as f64 * (d + 5.0) + seen + starts + modes * each)
    }

    /// Draws `rows` rows, taking them from the chains in turn.
    ///
    /// # Errors
    /// If a setting is out of range, `rows` is zero, the model is no distribution, or the monitor
    /// cancels.
    pub fn sample(
        &self,
        model: &dyn Differentiable,
        rows: usize,
        seed: u64,
    ) -> Result<Draws, Error> {
        let (domain, d) = (model.domain(), model.domain().columns());
        check::at_least("the number of rows", rows, 1)?;
        check::allocation::<f64>("sample", &[rows, d])?;
        let (modes, is_complete) = self.modes(model, seed)?;
        let masses = match modes.len() {
            1 => vec![LogNormalizer::exact(0.0)],
            _ => self.masses(&modes, seed)?,
        };
        let (total, shares) = sum(&masses);
        let mut rng = stream(seed, "hamiltonian modes", 0);
        let choices = std::iter::repeat_with(|| {
            let mut rest: f64 = rng.random();
            let spent = |share: &f64| {
                rest -= share;
                rest < 0.0
            };
            shares.iter().position(spent).unwrap_or(0)
        });
        let mut cells = RowBuffer::zeros(&domain, rows);
        let mut slots = Vec::from_iter(modes.iter().map(|_| Vec::new()));
        (cells.reals_mut().chunks_mut(d).zip(choices)).for_each(|(row, k)| slots[k].push(row));
        let (settling, thinning) = (self.stage(), self.times(self.thinning));
        let draw = |(mode, rows): (Mode<'_>, _)| mode.draw(rows, settling, thinning, &self.monitor);
        let seen = modes.into_par_iter().zip(slots).map(draw);
        let seen: Vec<Behaviour> = seen.collect::<Result<_, _>>()?;

        let major = seen
            .iter()
            .zip(&shares)
            .filter(|(_, share)| **share > MINOR);
        let mut draws = Draws::exact(Samples::new(domain, cells)?);
        draws.r_hat = Some(major.map(|(seen, _)| seen.r_hat).fold(1.0, f64::max));
        draws.acceptance = Some(
            seen.iter()
                .zip(&shares)
                .map(|(s, w)| w * s.acceptance)
                .sum(),
        );
        if !is_complete {
            draws.effective_chains = Some(0.0);
        } else if seen.len() > 1 && draws.is_reliable() {
            let runs = (seen.len() * GROUPS * GROUP) as f64;
            draws.effective_chains = Some(runs.min(0.25 / total.standard_error.powi(2)));
        }
        Ok(draws)
    }

    /// Estimates the model's ln Z. If modes may have been missed, its error is at least 1.
    ///
    /// # Errors
    /// If a setting is out of range, the model is no distribution, the estimate is not finite, or
    /// the monitor cancels.
    pub fn log_normalizer(
        &self,
        model: &dyn Differentiable,
        seed: u64,
    ) -> Result<LogNormalizer, Error> {
        let (modes, is_complete) = self.modes(model, seed)?;
        let (mut total, _) = sum(&self.masses(&modes, seed)?);
        check::finite("ln Z", total.value)?;
        if !is_complete {
            total.standard_error = total.standard_error.max(1.0);
        }
        Ok(total)
    }

    fn times(&self, count: usize) -> usize {
        (self.effort * count as f64).ceil() as usize
    }

    /// The transitions in a stage of the burn-in.
    fn stage(&self) -> usize {
        (self.times(self.burn_in) / STAGES).max(4)
    }

    /// The log mass of each mode. Runs are lengthened for those that add most to the error.
    fn masses(&self, modes: &[Mode<'_>], seed: u64) -> Result<Vec<LogNormalizer>, Error> {
        let most = self.times(self.max_steps);
        let mut steps = self.times(FIRST_STEPS).min(most);
        let mut masses = vec![LogNormalizer::exact(0.0); modes.len()];
        let mut wanted = vec![true; modes.len()];
        loop {
            let each = masses
                .par_iter_mut()
                .enumerate()
                .filter(|(k, _)| wanted[*k]);
            each.try_for_each(|(k, mass)| {
                let key = |group: usize| (steps as u64) << 24 | (k * GROUPS + group) as u64;
                let rng = |group| stream(seed, "hamiltonian annealing", key(group));
                let log_weights = modes[k].anneal(steps, GROUPS, rng, &self.monitor)?;
                *mass = LogNormalizer::from_log_weights(&log_weights);
                Ok::<(), Error>(())
            })?;
            let (total, shares) = sum(&masses);
            check::finite("ln Z", total.value)?;
            let allowed = |share: f64| self.target_error / share.max(MINOR).sqrt();
            let errors = masses.iter().map(|mass| mass.standard_error);
            wanted = errors
                .zip(shares)
                .map(|(error, share)| error > allowed(share))
                .collect();
            if steps == most || !wanted.contains(&true) {
                return Ok(masses);
            }
            steps = steps.saturating_mul(4).min(most);
        }
    }

    /// The chains of each mode after all but the last stage of the burn-in, and whether the search
    /// for modes came to an end.
    fn modes<'a>(
        &self,
        model: &'a dyn Differentiable,
        seed: u64,
    ) -> Result<(Vec<Mode<'a>>, bool), Error> {
        check::within("the number of chains", self.chains as f64, 2.0..=65536.0)?;
        check::at_least("the burn-in", self.burn_in, 4 * STAGES)?;
        check::at_least("the thinning", self.thinning, 1)?;
        check::at_least("the number of steps", self.max_steps, 1)?;
        check::non_negative("the target error", self.target_error)?;
        check::within("the effort", self.effort, 0.01..=1e4)?;
        check::continuous("model", &model.domain())?;
        let d = model.domain().columns();
        check::allocation::<f64>("burn-in", &[self.chains, self.stage(), d])?;
        check_proper(model)?;
        laws::periodic(model)?;

        let (target, count) = (Target::new(model)?, self.chains.div_ceil(GROUP));
        let rng = |index: usize| stream(seed, "hamiltonian", index as u64);
        let groups = (0..count)
            .map(|k| Group::new(&target, 0.5, rng(k)))
            .collect();
        let mut modes = vec![Mode { target, groups }];
        tune(&mut modes, self.stage(), &self.monitor)?;

        let Mode { target, groups } = &modes[0];
        check_decay(model, groups[0].state.rows.rows())?;
        let mut known = target.landmarks();
        groups
            .iter()
            .for_each(|group| known.extend(&group.state.positions));
        let peaks = Peaks::search(target, known, self.times(GROUPS), seed, &self.monitor)?;
        if peaks.found.len() > 1 {
            let each = count.div_ceil(peaks.found.len());
            let around = peaks.found.iter().enumerate().map(|(k, peak)| {
                let target = target.centred_at(&peak.position);
                let start = |j| Group::at_origin(&target, 0.1, rng(count + k * each + j));
                let groups = (0..each).map(start).collect();
                Mode { target, groups }
            });
            modes = around.collect();
            tune(&mut modes, self.stage(), &self.monitor)?;
        }
        Ok((modes, peaks.is_complete))
    }
}

/// The sum of independent estimates of masses, and the share of each.
fn sum(masses: &[LogNormalizer]) -> (LogNormalizer, Vec<f64>) {
    let mut total =
        LogNormalizer::exact(log_sum_exp(&Vec::from_iter(masses.iter().map(|m| m.value))));
    let shares = Vec::from_iter(masses.iter().map(|mass| (mass.value - total.value).exp()));
    let errors = masses
        .iter()
        .zip(&shares)
        .map(|(mass, share)| share * mass.standard_error);
    total.standard_error = errors.fold(0.0, f64::hypot);
    (total, shares)
}
