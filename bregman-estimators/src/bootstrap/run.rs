use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;

use bregman_core::rand::RngExt;
use bregman_core::{Samples, check, stream};
use rayon::prelude::*;

use super::resample::Resampler;
use super::tally::{Tally, Variation};
use crate::Error;
use crate::uncertainty::check_level;

type Observer = dyn Fn(usize) -> ControlFlow<()> + Send + Sync;

/// Percentile intervals and selection frequencies of any fit, from resamples of its rows.
///
/// Resamples are fitted in parallel, with the same result on any number of threads, and in memory
/// that does not grow with their number. Up to 1000 of them give exact percentiles. More are
/// split into equal batches, whose percentiles are averaged.
///
/// An L1 penalty pulls estimates toward zero, and its intervals with them. They show how stable an
/// edge is, and are no test of whether it exists.
///
/// ```
/// use bregman_core::Samples;
/// use bregman_estimators::{Bootstrap, Error, Estimator, SiteLoss};
/// use bregman_models::Boltzmann;
///
/// let table = Samples::binary(2, vec![0, 0, 0, 1, 1, 0, 1, 1])?;
/// let data = table.with_weights(vec![60.0, 20.0, 20.0, 60.0])?;
/// let (estimator, start) = (Estimator::new(SiteLoss::Pseudolikelihood).l1(2.0), Boltzmann::zeros(2)?);
/// let resampled = Bootstrap::new(200).run(&data, |rows, _seed| {
///     Ok::<_, Error>(estimator.fit(start.clone(), rows)?.into_converged()?.couplings())
/// })?;
/// let edge = resampled.statistics[1];
/// assert!(edge.lower > 1.0 && edge.frequency == 1.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Bootstrap {
    resamples: usize,
    level: f64,
    seed: u64,
    observer: Option<Arc<Observer>>,
}

/// What a bootstrap found.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Resampled {
    /// How each statistic varied over the resamples that could be fitted.
    pub statistics: Vec<Variation>,
    /// How many could be fitted.
    pub fitted: usize,
    /// How many of those lacked a state that some column has in the data.
    pub lacking: usize,
    /// How many could not be fitted. They are left out, so the intervals may be too narrow.
    pub failed: usize,
    /// What went wrong in the first of them.
    pub first_failure: Option<String>,
}

impl Bootstrap {
    /// This many resamples, with 95% intervals and the seed 0.
    pub fn new(resamples: usize) -> Self {
        Self {
            resamples,
            level: 0.95,
            seed: 0,
            observer: None,
        }
    }

    /// Sets the probability that an interval holds.
    pub fn level(self, level: f64) -> Self {
        Self { level, ..self }
    }

    /// Sets the seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Calls `observer` with the number of resamples done. `Break` ends the run with those.
    pub fn on_progress(
        self,
        observer: impl Fn(usize) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self {
            observer: Some(Arc::new(observer)),
            ..self
        }
    }

    /// The most bytes that a run needs for this many statistics, if one refit needs `refit_bytes`.
    pub fn memory(&self, statistics: usize, refit_bytes: f64) -> f64 {
        let each = Tally::bytes_each(self.level.clamp(0.0, 1.0)) + size_of::<Variation>();
        statistics as f64 * each as f64 + wave().min(self.resamples) as f64 * refit_bytes
    }

    /// Summarises the statistics that `refit` computes from each resample and a seed of its own.
    ///
    /// A resample holds the distinct rows that were drawn, weighted by how often. A row of weight
    /// w counts as w rows. A refit fails by returning an error, or a number that is not finite.
    ///
    /// # Errors
    /// If a setting is out of range, refits differ in their number of statistics, or fewer than
    /// two succeed.
    pub fn run<E: fmt::Display>(
        &self,
        data: &Samples,
        refit: impl Fn(&Samples, u64) -> Result<Vec<f64>, E> + Sync,
    ) -> Result<Resampled, Error> {
        self.run_any(data, &|rows, seed| {
            refit(rows, seed).map_err(|error| error.to_string())
        })
    }

    fn run_any(&self, data: &Samples, refit: &Refit<'_>) -> Result<Resampled, Error> {
        check::at_least("the number of resamples", self.resamples, 2)?;
        let (level, total) = (self.level, data.total_weight());
        check_level(level)?;
        check::value(
            "the total row weight",
            total,
            "at least 2 to resample",
            total >= 2.0,
        )?;
        let resampler = Resampler::new(data);
        let attempt = |index: usize| -> Result<(Vec<f64>, bool), String> {
            let mut rng = stream(self.seed, "bootstrap", index as u64);
            let rows = resampler
                .draw(&mut rng)
                .map_err(|error| error.to_string())?;
            let values = refit(&rows, rng.random())?;
            check::all_finite("statistics", &values).map_err(|error| error.to_string())?;
            Ok((values, resampler.lacks_level(&rows)))
        };
        let (mut tally, mut first_failure) = (None, None);
        let (mut lacking, mut failed) = (0, 0);
        for first in (0..self.resamples).step_by(wave()) {
            let end = self.resamples.min(first + wave());
            for outcome in (first..end)
                .into_par_iter()
                .map(attempt)
                .collect::<Vec<_>>()
            {
                match outcome {
                    Ok((values, lacks_level)) => {
                        let tally = tally
                            .get_or_insert_with(|| Tally::new(values.len(), self.resamples, level));
                        check::length("statistics", tally.statistics(), values.len())?;
                        tally.add(&values);
                        lacking += usize::from(lacks_level);
                    }
                    Err(cause) => {
                        failed += 1;
                        first_failure.get_or_insert(cause);
                    }
                }
            }
            if self
                .observer
                .as_ref()
                .is_some_and(|observe| observe(end).is_break())
            {
                break;
            }
        }
        match tally.filter(|tally| tally.count >= 2) {
            Some(tally) => Ok(Resampled {
                fitted: tally.count,
                statistics: tally.finish(),
                lacking,
                failed,
                first_failure,
            }),
            None => Err(Error::NoUsableResamples {
                failed,
                cause: first_failure.unwrap_or_default(),
            }),
        }
    }
}

type Refit<'a> = dyn Fn(&Samples, u64) -> Result<Vec<f64>, String> + Sync + 'a;

/// How many resamples are in progress at once. They are tallied in order, whatever this is.
fn wave() -> usize {
    2 * rayon::current_num_threads()
}

impl fmt::Debug for Bootstrap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bootstrap")
            .field("resamples", &self.resamples)
            .field("level", &self.level)
            .field("seed", &self.seed)
            .finish_non_exhaustive()
    }
}
