use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;

use bregman_core::rand::RngExt;
use bregman_core::{Monitor, Samples, check, stream};

use super::tally::{Tally, Variation};
use super::variety::values_seen;
use crate::Error;
use crate::uncertainty::{check_level, student};

type Observer = dyn Fn(usize) -> ControlFlow<()> + Send + Sync;

/// Percentile intervals and selection frequencies of any fit, from resamples of its rows
/// (Efron, 1979).
///
/// Resamples are fitted in parallel, with the same result on any number of threads, and in memory
/// that does not grow with their number. Up to 1000 of them give exact percentiles. More are
/// split into equal batches, whose percentiles are averaged.
///
/// Clusters are resampled whole. Percentile intervals from few of them are too narrow, so they are
/// widened as Student's t widens a normal one (Hesterberg, 2015).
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
    gaps: bool,
    monitor: Monitor,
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
    /// How many had to be fitted for there to be intervals: half of those drawn, and enough to
    /// expect one beyond each end, which is 40 at a level of 95%.
    pub needed: usize,
    /// How many of those fitted lacked a state of some column, or made a real column constant.
    pub lacking: usize,
    /// For each column that varies in the data, how many resamples left it constant.
    pub constant: Vec<usize>,
    /// The columns that were constant so often that this alone can set the end of an interval.
    /// The intervals of their edges mean nothing.
    pub degenerate: Vec<usize>,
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
            gaps: false,
            monitor: Monitor::default(),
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

    /// Says that the data have gaps, written as for an [`Imputation`](crate::Imputation), so that
    /// a gap is not taken for one of a column's values.
    pub fn gaps(self, gaps: bool) -> Self {
        Self { gaps, ..self }
    }

    /// Tells `monitor` how many resamples are done. If it cancels, the run ends with an error.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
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
        let wave = EACH * rayon::current_num_threads();
        let tally = Tally::bytes_each(self.level.clamp(0.0, 1.0), self.resamples);
        let each = tally + size_of::<Variation>() + wave * size_of::<f64>();
        // A thread that waits for its helpers can start another resample.
        let running = (wave - 1).min(self.resamples);
        statistics as f64 * each as f64 + running as f64 * refit_bytes
    }

    /// Summarises the statistics that `refit` computes from each resample and a seed of its own.
    ///
    /// A resample holds the distinct rows that were drawn, weighted by how often. See
    /// [`Samples::resample`]. A refit fails by returning an error, or a number that is not finite.
    ///
    /// # Errors
    /// If a setting is out of range, counts are not whole numbers, refits differ in their number
    /// of statistics, or fewer than two succeed.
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
        check_level(self.level)?;
        data.check_counts()?;
        // Merged, so that a weight and repeated rows give the same draws.
        let data = data.merged();
        let (share, values) = (self.tail(&data)?, values_seen(&data, self.gaps));
        let draw = |index: usize| {
            let mut rng = stream(self.seed, "bootstrap", index as u64);
            (data.resample(&mut rng), rng.random())
        };
        // The statistics are followed by the number of values that each column showed.
        let attempt = |index: usize| {
            let (rows, seed) = draw(index);
            let mut found = refit(&rows, seed)?;
            check::all_finite("statistics", &found).map_err(|error| error.to_string())?;
            found.extend(
                values_seen(&rows, self.gaps)
                    .iter()
                    .map(|&seen| seen as f64),
            );
            Ok(found)
        };
        let (mut tally, mut first_failure) = (None, None);
        let (mut lacking, mut failed, mut constant) = (0, 0, vec![0; values.len()]);
        let parts = ("resampling", self.resamples, EACH);
        self.monitor
            .for_parts::<Error>(parts, &attempt, &mut |index, mut outcome| {
                let seen = match &mut outcome {
                    Ok(found) => {
                        let counts = found.drain(found.len() - values.len()..);
                        counts.map(|count| count as _).collect()
                    }
                    Err(_) => values_seen(&draw(index).0, self.gaps),
                };
                for (column, count) in constant.iter_mut().enumerate() {
                    *count += usize::from(seen[column] < 2 && values[column] >= 2);
                }
                match outcome {
                    Ok(found) => {
                        let tally = tally
                            .get_or_insert_with(|| Tally::new(found.len(), self.resamples, share));
                        check::length("statistics", tally.statistics(), found.len())?;
                        tally.add(&found);
                        lacking += usize::from(seen != values);
                    }
                    Err(cause) => {
                        failed += 1;
                        first_failure.get_or_insert(cause);
                    }
                }
                Ok((self.observer.as_ref()).is_none_or(|observe| observe(index + 1).is_continue()))
            })?;
        let Some(tally) = tally.filter(|tally| tally.count >= 2) else {
            let cause = first_failure.unwrap_or_default();
            return Err(Error::NoUsableResamples { failed, cause });
        };
        let (fitted, drawn) = (tally.count, tally.count + failed);
        let needed = (share.recip().round() as usize).max(drawn.div_ceil(2));
        let is_degenerate = |&column: &usize| constant[column] as f64 > share * drawn as f64;
        Ok(Resampled {
            statistics: tally.finish(fitted >= needed),
            fitted,
            needed,
            lacking,
            degenerate: (0..values.len()).filter(is_degenerate).collect(),
            constant,
            failed,
            first_failure,
        })
    }

    /// The share of the resamples that lies beyond each end of an interval.
    fn tail(&self, data: &Samples) -> Result<f64, Error> {
        let (design, outside) = (data.design(), 1.0 - self.level);
        let name = match data.weights_are_copies() {
            true => "the total row weight",
            false => "the number of independent rows or clusters",
        };
        let count = design.count();
        check::value(name, count, "at least 2 to resample", count >= 2.0)?;
        if data.weights_are_copies() {
            return Ok(0.5 * outside);
        }
        let freedom = (design.effective_count() - 1.0).max(1.0);
        let t = student::critical_value(outside, freedom) * (count / (count - 1.0)).sqrt();
        Ok(0.5 * student::tails(t, f64::INFINITY))
    }
}

type Refit<'a> = dyn Fn(&Samples, u64) -> Result<Vec<f64>, String> + Sync + 'a;

/// How many resamples each thread has in hand. They are tallied in order, whatever this is.
const EACH: usize = 2;

impl fmt::Debug for Bootstrap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bootstrap")
            .field("resamples", &self.resamples)
            .field("level", &self.level)
            .field("seed", &self.seed)
            .finish_non_exhaustive()
    }
}
