//! Annealed importance sampling (Neal, 2001) from a mixture with a component near each mode.
//!
//! The path is f(x) = p(x)^β·Σ wₖ·qₖ(x)^(1 − β), from the mixture Σ wₖqₖ to p. A step draws k given
//! x, and then sweeps x given k. So a run stays in its mode all the way, and never has to cross
//! the sudden change of phase that a path from one law to several modes has.

use rayon::prelude::*;

use super::chain::Sweeper;
use super::modes::Modes;
use crate::kernel::simd::add_scaled;
use crate::math::{self, log_sum_exp};
use crate::shared::states;
use crate::{Error, Stream, check, stream};

/// How many runs to make, and how long they may become.
#[derive(Debug, Clone, Copy)]
pub struct Schedule {
    /// The number of runs. Each component has at least two.
    pub runs: usize,
    /// Their steps at first.
    pub first_steps: usize,
    /// The most steps.
    pub max_steps: usize,
    /// The standard error of ln Z at which they are long enough.
    pub target_error: f64,
    /// The share of the runs that is spread evenly over the components, however light they are.
    pub even_share: f64,
}

/// Where annealing runs ended, and what each counts for.
#[derive(Debug, Clone)]
pub struct Weighed {
    /// The last row of each run.
    pub ends: Vec<Vec<u8>>,
    /// The logarithm of its share of the weight.
    pub log_shares: Vec<f64>,
    /// The estimate of ln Z.
    pub log_normalizer: f64,
    /// Its standard error.
    pub standard_error: f64,
    /// A guess at the share of the mass in modes that were not found. The error includes it.
    pub unseen: f64,
    /// The steps of a run.
    pub steps: usize,
    /// The share of the weight that came from each component.
    masses: Vec<f64>,
}

impl Weighed {
    /// From the runs of each component in turn, of which there are `counts`.
    fn new(runs: Vec<(Vec<u8>, f64)>, counts: &[usize], steps: usize) -> Result<Self, Error> {
        let (ends, mut log_shares): (Vec<_>, Vec<_>) = runs.into_iter().unzip();
        let (total, runs) = (
            check::finite("ln Z", log_sum_exp(&log_shares))?,
            ends.len() as f64,
        );
        log_shares.iter_mut().for_each(|weight| *weight -= total);
        // A region that holds one run's share of the mass may have had no run.
        let (mut masses, mut variance, mut rest) = (Vec::new(), runs.powi(-2), &log_shares[..]);
        for &count in counts {
            let (own, later) = rest.split_at(count);
            let (mass, count) = (log_sum_exp(own).exp(), count as f64);
            let squares: f64 = own.iter().map(|w| (w.exp() - mass / count).powi(2)).sum();
            variance += squares * count / (count - 1.0);
            masses.push(mass);
            rest = later;
        }
        Ok(Self {
            ends,
            log_shares,
            log_normalizer: total - runs.ln(),
            standard_error: variance.sqrt(),
            unseen: 0.0,
            steps,
            masses,
        })
    }
}

/// The mixture at which the path starts.
struct Mixture<'a> {
    laws: &'a [Vec<f64>],
    log_laws: Vec<Vec<f64>>,
    /// The same numbers, with those of all the components together for each state.
    by_state: Vec<f64>,
    log_weights: Vec<f64>,
}

impl<'a> Mixture<'a> {
    fn new(laws: &'a [Vec<f64>], counts: &[usize]) -> Self {
        let mut log_laws = laws.to_vec();
        log_laws.iter_mut().for_each(|law| math::ln(law));
        let column = |state: usize| log_laws.iter().map(move |law| law[state]);
        let runs = counts.iter().sum::<usize>() as f64;
        Self {
            laws,
            by_state: (0..laws[0].len()).flat_map(column).collect(),
            log_laws,
            log_weights: counts.iter().map(|&n| (n as f64 / runs).ln()).collect(),
        }
    }

    /// ln qₖ of one state of one site, for each k.
    fn of_state(&self, place: usize) -> &[f64] {
        &self.by_state[place * self.laws.len()..][..self.laws.len()]
    }

    /// ln Σ wₖqₖ^`power`, from each ln qₖ. It leaves `terms` in proportion to those of the sum.
    fn log_sum(&self, log_laws: &[f64], power: f64, terms: &mut [f64]) -> f64 {
        let mut largest = f64::NEG_INFINITY;
        for ((term, law), weight) in terms.iter_mut().zip(log_laws).zip(&self.log_weights) {
            *term = weight + power * law;
            largest = largest.max(*term);
        }
        terms.iter_mut().for_each(|term| *term -= largest);
        math::exp(terms);
        largest + terms.iter().sum::<f64>().ln()
    }
}

impl Sweeper<'_> {
    /// Weighs the modes by ever longer runs, each lot shared out by the masses that the last found.
    pub fn weigh(&self, modes: &Modes, schedule: Schedule, seed: u64) -> Result<Weighed, Error> {
        let components = modes.laws.len();
        let even = vec![1.0 / components as f64; components];
        let mut steps = schedule.first_steps.min(schedule.max_steps);
        let pilot = share_out(&even, schedule.runs / 4, 1.0);
        let mut last = self.anneal(modes, &pilot, steps, seed, 0)?;
        for lot in 1.. {
            let counts = share_out(&last.masses, schedule.runs, schedule.even_share);
            let mut next = self.anneal(modes, &counts, steps, seed, lot)?;
            // Short runs fall short by more than their error says, but seldom overshoot.
            let gap = next.log_normalizer - last.log_normalizer;
            let telling = gap < 0.0 || last.standard_error < 0.1;
            if telling && gap.abs() > 4.0 * next.standard_error.hypot(last.standard_error) {
                next.standard_error = 0.5 * gap.abs();
            }
            let excess = next.standard_error / schedule.target_error;
            last = next;
            if excess <= 1.0 || steps == schedule.max_steps {
                last.unseen = unseen(&last.masses, &counts, &modes.finders);
                last.standard_error = last.standard_error.hypot(last.unseen);
                break;
            }
            let growth = if excess < 1.3 { 2 } else { 4 };
            steps = steps.saturating_mul(growth).min(schedule.max_steps);
        }
        Ok(last)
    }

    fn anneal(
        &self,
        modes: &Modes,
        counts: &[usize],
        steps: usize,
        seed: u64,
        lot: u64,
    ) -> Result<Weighed, Error> {
        let mixture = Mixture::new(&modes.laws, counts);
        let repeated = |(component, &count)| std::iter::repeat_n(component, count);
        let components: Vec<usize> = counts.iter().enumerate().flat_map(repeated).collect();
        let tick = self.ticker("annealing", components.len());
        let run = |(index, &component): (usize, &usize)| {
            let rng = stream(seed, "annealing", lot << 32 | index as u64);
            let run = self.run(&mixture, component, steps, rng);
            tick().map(|()| run)
        };
        let runs = components.par_iter().enumerate().map(run);
        Weighed::new(runs.collect::<Result<_, _>>()?, counts, steps)
    }

    /// A run's last row, and the logarithm of its weight, whose mean over the mixture is Z.
    fn run(
        &self,
        mixture: &Mixture<'_>,
        component: usize,
        steps: usize,
        mut rng: Stream,
    ) -> (Vec<u8>, f64) {
        let mut row = self.draw_from(&mixture.laws[component], &mut rng);
        let mut chain = self.chain(&row, rng);
        let [mut log_laws, mut terms] = [(); 2].map(|()| vec![0.0; mixture.laws.len()]);
        for place in self.places(&row) {
            add_scaled(&mut log_laws, 1.0, mixture.of_state(place));
        }
        let (mut log_weight, mut changes) = (0.0, vec![(0, 0); row.len()]);
        for step in 0..steps {
            let [before, beta] = [step, step + 1].map(|step| step as f64 / steps as f64);
            log_weight += (beta - before) * chain.log_density();
            log_weight -= mixture.log_sum(&log_laws, 1.0 - before, &mut terms);
            log_weight += mixture.log_sum(&log_laws, 1.0 - beta, &mut terms);
            let component = states::pick(&terms, chain.uniform());
            chain.tempered_sweep(beta, Some(&mixture.log_laws[component]));
            // Listing the changes first spares a branch that cannot be predicted.
            let mut count = 0;
            for (old, new) in self.places(&row).zip(self.places(chain.row())) {
                changes[count] = (old, new);
                count += usize::from(old != new);
            }
            for &(old, new) in &changes[..count] {
                let pairs = mixture.of_state(old).iter().zip(mixture.of_state(new));
                for (law, (old, new)) in log_laws.iter_mut().zip(pairs) {
                    *law += new - old;
                }
            }
            row.copy_from_slice(chain.row());
        }
        (row, log_weight)
    }
}

/// A mode that one chain alone found stands for another like it that none did (Good, 1953), unless
/// the runs from the components of no particular mode reach as much mass as the rest.
fn unseen(masses: &[f64], counts: &[usize], finders: &[f64]) -> f64 {
    let lucky = masses.iter().zip(finders).filter(|(_, n)| **n == 1.0);
    let squares: f64 = lucky.map(|(mass, _)| mass * mass).sum();
    let [general, all] = [finders.len(), 0].map(|k| counts[k..].iter().sum::<usize>() as f64);
    let reach = masses[finders.len()..].iter().sum::<f64>() * all / general;
    (1.0 - reach).max(0.0) * squares.sqrt()
}

/// About `runs` runs, shared out partly evenly and partly by mass.
fn share_out(masses: &[f64], runs: usize, even_share: f64) -> Vec<usize> {
    let share = |mass: f64| even_share / masses.len() as f64 + (1.0 - even_share) * mass;
    let count = |&mass: &f64| ((share(mass) * runs as f64).round() as usize).max(2);
    masses.iter().map(count).collect()
}
