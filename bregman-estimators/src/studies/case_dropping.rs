use std::fmt::Display;

use bregman_core::kernel::simd::dot;
use bregman_core::rand::RngExt;
use bregman_core::{Monitor, Samples, check, stream};

use super::dealing::{Refit, cards, checked, deal, part, repeat};
use crate::Error;

/// The shares that are dropped run evenly from the first to the second, as in R's bootnet.
const ENDS: (f64, f64) = (0.05, 0.75);
const LEVELS: usize = 10;
/// The correlation that must be reached, and the share of subsamples that must reach it.
const ENOUGH: (f64, f64) = (0.7, 0.95);

/// How many rows can be dropped before the order of some statistics is lost (Epskamp, Borsboom
/// and Fried, 2018).
///
/// Subsamples take turns among ten shares from 5% to 75%, and clusters are dropped whole. The
/// result is the same on any number of threads, and memory does not grow with the subsamples.
///
/// ```
/// use bregman_core::Samples;
/// use bregman_estimators::{CaseDropping, Error};
///
/// // Three columns whose means are far apart keep their order.
/// let cells = (0..300).map(|k| f64::from(k % 3 * 10 + k % 7)).collect();
/// let data = Samples::real(3, cells)?;
/// let means = |rows: &Samples, _seed| {
///     let column = |j| Vec::from_iter(rows.rows().real_rows().map(|row| row[j]));
///     (0..3).map(|j| rows.mean(&column(j))).collect::<Result<Vec<_>, _>>()
/// };
/// let found = CaseDropping::new(200).run(&data, &[means(&data, 0)?], means)?;
/// assert_eq!(found.statistics[0].coefficient, 0.75);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct CaseDropping {
    subsamples: usize,
    seed: u64,
    monitor: Monitor,
}

/// How one list of statistics, such as the strengths of the nodes, bore the loss of rows.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Stability {
    /// The largest share up to which 95% of the subsamples correlate at 0.7 with the estimate.
    /// Under 0.25 the order of the statistics should not be interpreted.
    pub coefficient: f64,
    /// The mean correlation at each share. That of equal statistics or a failed fit counts as 0.
    pub correlations: Vec<f64>,
}

/// What dropping rows found.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Stabilities {
    /// The shares that were dropped, rising.
    pub shares: Vec<f64>,
    /// One for each list of statistics.
    pub statistics: Vec<Stability>,
    /// How many subsamples could not be fitted. They count against stability.
    pub failed: usize,
    /// What went wrong in the first of them.
    pub first_failure: Option<String>,
}

impl CaseDropping {
    /// This many subsamples in all, and the seed 0. It takes 200 to see a share of 95%.
    pub fn new(subsamples: usize) -> Self {
        Self {
            subsamples,
            seed: 0,
            monitor: Monitor::default(),
        }
    }

    /// Sets the seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Tells `monitor` how many subsamples are done. If it cancels, the run ends with an error.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Compares each list of `estimates` with the same list from subsamples.
    ///
    /// `refit` takes rows and a seed, and returns all the lists end to end.
    ///
    /// # Errors
    /// If there are under 10 subsamples or 2 units, or counts are not whole numbers.
    pub fn run<E: Display>(
        &self,
        data: &Samples,
        estimates: &[Vec<f64>],
        refit: impl Fn(&Samples, u64) -> Result<Vec<f64>, E> + Sync,
    ) -> Result<Stabilities, Error> {
        self.run_any(data, estimates, &|rows, seed| checked(refit(rows, seed)))
    }

    fn run_any(
        &self,
        data: &Samples,
        estimates: &[Vec<f64>],
        refit: &Refit<'_>,
    ) -> Result<Stabilities, Error> {
        check::at_least("the number of subsamples", self.subsamples, LEVELS)?;
        let share = |level| {
            let even = ENDS.0 + (ENDS.1 - ENDS.0) * level as f64 / (LEVELS - 1) as f64;
            (1000.0 * even).round() / 1000.0
        };
        let shares = Vec::from_iter((0..LEVELS).map(share));
        let cards = cards(data)?;
        let units: u64 = cards.iter().map(|card| card.copies).sum();
        let attempt = |index: usize| {
            let mut rng = stream(self.seed, "case dropping", index as u64);
            let dropped = (shares[index % LEVELS] * units as f64).round() as u64;
            let dropped = dropped.clamp(1, units - 1);
            let mut kept = [vec![0.0; data.len()]];
            deal(&cards, &[units - dropped, dropped], &mut rng, &mut kept);
            let [weights] = kept;
            let rows = part(data, weights).map_err(|error| error.to_string())?;
            let (found, mut start) = (refit(&rows, rng.random())?, 0);
            let expected = estimates.iter().map(Vec::len).sum();
            check::length("statistics", expected, found.len()).map_err(|e| e.to_string())?;
            let compare = |estimate: &Vec<f64>| {
                start += estimate.len();
                correlation(estimate, &found[start - estimate.len()..start])
            };
            Ok(Vec::from_iter(estimates.iter().map(compare)))
        };
        let mut tallies = vec![[(0.0, 0.0); LEVELS]; estimates.len()];
        let task = ("dropping rows", self.subsamples, &self.monitor);
        let failures = repeat(task, attempt, |index, correlations| {
            for (tally, r) in tallies.iter_mut().zip(correlations) {
                let (sum, enough) = &mut tally[index % LEVELS];
                (*sum, *enough) = (*sum + r, *enough + f64::from(r >= ENOUGH.0));
            }
        })?;
        let drawn = |level: usize| (self.subsamples - level).div_ceil(LEVELS) as f64;
        let summary = |tally: &[(f64, f64); LEVELS]| {
            let holds = |&level: &usize| tally[level].1 / drawn(level) >= ENOUGH.1;
            let last = (0..LEVELS).take_while(holds).last();
            Stability {
                coefficient: last.map_or(0.0, |level| shares[level]),
                correlations: Vec::from_iter((0..LEVELS).map(|k| tally[k].0 / drawn(k))),
            }
        };
        Ok(Stabilities {
            statistics: tallies.iter().map(summary).collect(),
            shares,
            failed: failures.count,
            first_failure: failures.first,
        })
    }
}

/// Pearson's, or 0 if either list is constant.
fn correlation(first: &[f64], second: &[f64]) -> f64 {
    let [a, b] = [first, second].map(|values| {
        // Measured from one of them, equal values stay exactly zero.
        let offsets = || values.iter().map(|value| value - values[0]);
        let mean = offsets().sum::<f64>() / values.len() as f64;
        Vec::from_iter(offsets().map(|offset| offset - mean))
    });
    let r = dot(&a, &b) / (dot(&a, &a).sqrt() * dot(&b, &b).sqrt());
    if r.is_finite() { r } else { 0.0 }
}
