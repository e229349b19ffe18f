//! Fitting a mixture, and choosing its size.

use bregman_core::kernel::shards::BLOCK_ROWS;
use bregman_core::{Folds, Monitor, Noise, Samples, Usage, Workload, check, stream};

use super::density::{Component, Mixture, check_count};
use super::em::{Ascent, Problem};
use super::start::{start, thinned};
use crate::Error;

/// Iterations that each start gets before the best is chosen.
const TRIAL_ITERATIONS: usize = 8;
/// Starts are tried on at most this many rows, or as many per component if that is more.
const TRIAL_ROWS: (usize, usize) = (16_384, 1024);
/// Sizes in a row that may fail to improve before the search ends.
const PATIENCE: usize = 2;

/// Expectation-maximisation, for every kind of [`Mixture`].
///
/// Several starts get a few iterations each, and the best one runs on. Discrete components are
/// smoothed as their own `fit` does it, and each Gaussian gets one row's worth of the pooled
/// covariance, so no density becomes zero or infinite. A row of weight 2 gives the same bits as a
/// repeated row, and so does any number of threads.
///
/// ```
/// use bregman_noise::{Bernoulli, Em, Samples};
///
/// let data = Samples::binary(2, vec![0, 0, 1, 1])?.with_weights(vec![500.0, 500.0])?;
/// let fit = Em::new().seed(7).tolerance(1e-8).fit::<Bernoulli>(&data, 2)?;
/// assert!(fit.converged && fit.log_likelihood > -0.7);
/// # Ok::<(), bregman_noise::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Em {
    seed: u64,
    starts: usize,
    tolerance: f64,
    max_iterations: usize,
    monitor: Monitor,
}

/// A fitted mixture, and how the fit went.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct MixtureFit<C: Component> {
    /// The mixture, which is a valid distribution whether or not EM converged.
    pub mixture: Mixture<C>,
    /// The mean log-likelihood of the data.
    pub log_likelihood: f64,
    /// The number of iterations on all the data, not counting the trials of starts.
    pub iterations: usize,
    /// Whether EM met its tolerance before its limit on iterations.
    pub converged: bool,
    /// Each size that [`Em::select`] tried, with its mean log-likelihood of the held-out rows.
    pub held_out: Vec<(usize, f64)>,
}

impl Default for Em {
    fn default() -> Self {
        Self {
            seed: 0,
            starts: 4,
            tolerance: 1e-4,
            max_iterations: 200,
            monitor: Monitor::default(),
        }
    }
}

impl Em {
    /// The default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// The seed of the starts and of the choice of held-out rows; 0 by default.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The number of starts; 4 by default.
    pub fn starts(self, starts: usize) -> Self {
        Self { starts, ..self }
    }

    /// The change in the mean log-likelihood, in nats, at which to stop; 1e-4 by default.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// The most iterations to run after the trials of starts; 200 by default.
    pub fn max_iterations(self, max_iterations: usize) -> Self {
        Self {
            max_iterations,
            ..self
        }
    }

    /// Tells `monitor` of each iteration. If it cancels, the fit ends with an error.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// The memory of a mixture of at most this many components, and of fitting or selecting it.
    pub fn memory<C: Component>(workload: &Workload, components: usize) -> Usage {
        let (count, (statistics, component)) = (components as f64, C::sizes(workload));
        let trial_rows = TRIAL_ROWS.0.max(TRIAL_ROWS.1.saturating_mul(components));
        let trial = workload.with_rows(workload.rows.min(trial_rows));
        let trials = if trial.rows < workload.rows {
            2.0 * trial.bytes()
        } else {
            0.0
        };
        // The merged rows, their two folds, the rows of the trials, and a few numbers for each row.
        let rows =
            Folds::memory(workload, 5) + workload.bytes() + trials + 16.0 * trial.rows as f64;
        let block = BLOCK_ROWS as f64 * (16.0 * count + 2.0 * workload.row_bytes());
        let pass = workload.sum_bytes(count * statistics) + workload.busy_threads() * block;
        // The best mixture so far, the best start, and an iteration's old and new ones.
        let others = count * (8.0 * statistics + 3.0 * component) + 2.0 * component;
        Usage::new(count * component, rows + pass + others)
    }

    /// Fits a mixture with this many components.
    ///
    /// # Errors
    /// If an option is out of range, there are not 1 to 256 components, or a single component
    /// cannot be fitted to the data.
    pub fn fit<C: Component>(
        &self,
        data: &Samples,
        components: usize,
    ) -> Result<MixtureFit<C>, Error> {
        let (data, whole) = self.prepare::<C>(data, &[components])?;
        let start = self.best_start(&whole, &data, components)?;
        self.finish(&whole, &data, start)
    }

    /// Fits a mixture of the size, among `sizes`, that best predicts a held-out fifth of the rows.
    ///
    /// Sizes are tried from the smallest. A larger one must win by more than the standard error
    /// of its gain, and the search ends when two in a row do not. The winner is then refined on
    /// all the rows. With too few rows to hold any out, the smallest size is used.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit), or if there are no sizes.
    pub fn select<C: Component>(
        &self,
        data: &Samples,
        sizes: &[usize],
    ) -> Result<MixtureFit<C>, Error> {
        let mut sizes = sizes.to_vec();
        sizes.sort_unstable();
        sizes.dedup();
        check::at_least("the number of sizes to try", sizes.len(), 1)?;
        let (data, whole) = self.prepare::<C>(data, &sizes)?;
        let Ok((train, test)) = Folds::new(&data, 5, self.seed).map(|folds| folds.hold_out())
        else {
            return self.fit(&data, sizes[0]);
        };
        let problem = Problem::new(&whole, &train, &self.monitor);
        let attempt = |size| -> Result<_, Error> {
            let start = self.best_start(&whole, &train, size)?.into();
            let mixture = problem
                .climb(start, self.tolerance, self.max_iterations)?
                .mixture;
            let scores = mixture.log_densities(&test)?;
            Ok((mixture, scores))
        };
        let (mut best, mut best_scores) = attempt(sizes[0])?;
        let mut held_out = vec![(sizes[0], test.mean(&best_scores)?)];
        let mut failures = 0;
        for &size in &sizes[1..] {
            let (mixture, scores) = attempt(size)?;
            held_out.push((size, test.mean(&scores)?));
            failures += 1;
            if clearly_higher(&test, &scores, &best_scores)? {
                (best, best_scores, failures) = (mixture, scores, 0);
            } else if failures == PATIENCE {
                break;
            }
        }
        Ok(MixtureFit {
            held_out,
            ..self.finish(&whole, &data, best)?
        })
    }

    /// [`Mixture::select`], with this seed and this monitor.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit).
    pub fn select_noise<C: Component>(
        &self,
        data: &Samples,
        most: usize,
    ) -> Result<Mixture<C>, Error> {
        check_count(most)?;
        let sizes: Vec<usize> = (0..=8).map(|doublings| most.min(1 << doublings)).collect();
        let tolerance = 1e-4 * data.columns() as f64;
        let em = self.clone().starts(2).tolerance(tolerance);
        Ok(em.select(data, &sizes)?.mixture)
    }

    /// Checks the options, and gives the merged rows and the one component that fits them.
    fn prepare<C: Component>(
        &self,
        data: &Samples,
        sizes: &[usize],
    ) -> Result<(Samples, C), Error> {
        check::at_least("the number of starts", self.starts, 1)?;
        check::at_least("the limit on iterations", self.max_iterations, 1)?;
        check::non_negative("the tolerance", self.tolerance)?;
        let data = data.merged();
        let whole = C::fit_whole(&data)?;
        for &size in sizes {
            check_count(size)?;
            check::allocation::<f64>("mixture", &[size, whole.statistics()])?;
        }
        Ok((data, whole))
    }

    fn best_start<C: Component>(
        &self,
        whole: &C,
        data: &Samples,
        components: usize,
    ) -> Result<Mixture<C>, Error> {
        if components == 1 {
            return Ok(whole.clone().into());
        }
        let limit = TRIAL_ROWS.0.max(TRIAL_ROWS.1 * components);
        let sample = thinned(data, limit, &mut stream(self.seed, "mixture trial rows", 0))?;
        let problem = Problem::new(whole, &sample, &self.monitor);
        let trial = |index: usize| {
            let mut rng = stream(self.seed, "mixture start", index as u64);
            let start = start(&problem, components, index, &mut rng)?;
            problem.climb(start.into(), self.tolerance, TRIAL_ITERATIONS)
        };
        let mut best = trial(0)?;
        for index in 1..self.starts {
            let other = trial(index)?;
            if other.log_likelihood > best.log_likelihood {
                best = other;
            }
        }
        Ok(best.mixture)
    }

    fn finish<C: Component>(
        &self,
        whole: &C,
        data: &Samples,
        start: Mixture<C>,
    ) -> Result<MixtureFit<C>, Error> {
        let ascent = if start.components().len() == 1 {
            Ascent {
                converged: true,
                ..Mixture::from(whole.clone()).into()
            }
        } else {
            Problem::new(whole, data, &self.monitor).climb(
                start.into(),
                self.tolerance,
                self.max_iterations,
            )?
        };
        let mixture = heaviest_first(&ascent.mixture);
        Ok(MixtureFit {
            log_likelihood: data.mean(&mixture.log_densities(data)?)?,
            mixture,
            iterations: ascent.iterations,
            converged: ascent.converged,
            held_out: Vec::new(),
        })
    }
}

fn heaviest_first<C: Component>(mixture: &Mixture<C>) -> Mixture<C> {
    let weights = mixture.weights().iter().copied();
    let mut parts: Vec<(f64, C)> = weights.zip(mixture.components().iter().cloned()).collect();
    parts.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (weights, components) = parts.into_iter().unzip();
    Mixture::trusted(weights, components)
}

/// Whether the mean of `scores` exceeds that of `rival` by more than its standard error.
fn clearly_higher(rows: &Samples, scores: &[f64], rival: &[f64]) -> Result<bool, Error> {
    let gains: Vec<f64> = scores.iter().zip(rival).map(|(a, b)| a - b).collect();
    let mean = rows.mean(&gains)?;
    let squares: Vec<f64> = gains.iter().map(|gain| (gain - mean).powi(2)).collect();
    Ok(mean > (rows.mean(&squares)? / rows.total_weight()).sqrt())
}

impl<C: Component> Mixture<C> {
    /// Fits a mixture with this many components by [`Em`], with its default options.
    ///
    /// # Errors
    /// If there are not 1 to 256 components, or a single one cannot be fitted to the data.
    pub fn fit(data: &Samples, components: usize, seed: u64) -> Result<Self, Error> {
        Ok(Em::new().seed(seed).fit(data, components)?.mixture)
    }

    /// Fits a mixture of 1, 2, 4, … or `most` components, as [held-out rows](Em::select) decide.
    ///
    /// It is tuned to give good noise quickly, with two starts and a loose tolerance.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit).
    pub fn select(data: &Samples, most: usize, seed: u64) -> Result<Self, Error> {
        Em::new().seed(seed).select_noise(data, most)
    }
}
