//! Estimators side by side, on problems whose truth is known.

use std::time::Instant;

use anyhow::{Result, ensure};
use bregman_core::{Discrete, Model, Samples};
use bregman_estimators::{Estimator, Likelihood, SiteLoss};
use bregman_models::{Boltzmann, Enumeration, Sample};

use crate::results::{Cell, Results};
use crate::spins::random_model;
use crate::statistics::squared_error;

/// One problem: its size, and the seed of its truth, its rows and its estimators.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Case {
    /// The number of rows.
    pub rows: usize,
    /// The number of columns.
    pub columns: usize,
    /// ν, the noise rows for each row of data, for the estimators that draw some.
    pub nu: f64,
    /// The seed, which differs from one replicate to the next.
    pub seed: u64,
}

/// What a sweep varies, with its values.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Axis<'a> {
    /// The number of rows.
    Rows(&'a [usize]),
    /// The number of columns.
    Columns(&'a [usize]),
    /// ν.
    Nu(&'a [f64]),
}

type Problem<M> = dyn Fn(Case) -> Result<(M, Samples)>;
type FromData<T> = dyn Fn(&Samples, Case) -> Result<T>;
type Score<M> = dyn Fn(&[f64], &M) -> Result<f64>;

pub(crate) enum Entrant<M> {
    Closure(Box<FromData<Vec<f64>>>),
    Estimator(Box<FromData<Estimator<M>>>),
}

/// An entrant that is ready to be timed. It gives its estimate, and its passes if it counts them.
pub(crate) type Attempt<'a> = Box<dyn Fn() -> Result<(Vec<f64>, Option<usize>)> + 'a>;

/// A family of problems with known parameters, and the estimators that enter.
#[must_use]
pub struct Benchmark<M> {
    pub(crate) problem: Box<Problem<M>>,
    pub(crate) entrants: Vec<(String, Entrant<M>)>,
    pub(crate) centre: Case,
    replicates: usize,
    start: Box<dyn Fn(&mut M)>,
    error: Box<Score<M>>,
}

impl<M: Model + Clone + 'static> Benchmark<M> {
    /// The problems of this function, which gives the true model and rows drawn from it.
    ///
    /// By default there are 20 replicates of 2000 rows, 8 columns and ν = 10. Fits start from zeros,
    /// and the error is the sum of the parameters' squared errors.
    pub fn new(problem: impl Fn(Case) -> Result<(M, Samples)> + 'static) -> Self {
        Self {
            problem: Box::new(problem),
            entrants: Vec::new(),
            centre: Case {
                rows: 2000,
                columns: 8,
                nu: 10.0,
                seed: 0,
            },
            replicates: 20,
            start: Box::new(|model| model.parameters_mut().fill(0.0)),
            error: Box::new(|found, truth| Ok(squared_error(found, truth.parameters()))),
        }
    }

    /// Sets the size at which a sweep holds what it does not vary.
    pub fn size(mut self, rows: usize, columns: usize, nu: f64) -> Self {
        self.centre = Case {
            rows,
            columns,
            nu,
            seed: 0,
        };
        self
    }

    /// Sets the number of problems of each size.
    pub fn replicates(self, replicates: usize) -> Self {
        Self { replicates, ..self }
    }

    /// Sets how a copy of the truth is turned into the start of a fit.
    pub fn start(mut self, start: impl Fn(&mut M) + 'static) -> Self {
        self.start = Box::new(start);
        self
    }

    /// Sets the error of an estimate, given the truth.
    ///
    /// An estimate is the model's parameters, followed by c = −ln Z if the entrant gives it.
    pub fn error(mut self, error: impl Fn(&[f64], &M) -> Result<f64> + 'static) -> Self {
        self.error = Box::new(error);
        self
    }

    /// Enters any function from rows to an estimate. It returns an error if it has none.
    pub fn enter(
        mut self,
        name: impl Into<String>,
        estimate: impl Fn(&Samples, Case) -> Result<Vec<f64>> + 'static,
    ) -> Self {
        let entrant = Entrant::Closure(Box::new(estimate));
        self.entrants.push((name.into(), entrant));
        self
    }

    /// Enters an [`Estimator`], which has an estimate if it converges. Only its fit is timed.
    pub fn estimator(
        mut self,
        name: impl Into<String>,
        build: impl Fn(&Samples, Case) -> Result<Estimator<M>> + 'static,
    ) -> Self {
        let entrant = Entrant::Estimator(Box::new(build));
        self.entrants.push((name.into(), entrant));
        self
    }

    /// Enters pseudolikelihood and exact maximum likelihood, with no penalty.
    ///
    /// The second gives no estimate where the states are too many to list.
    pub fn with_baselines(self) -> Self
    where
        M: Discrete,
    {
        self.estimator("pseudolikelihood", |_, _| {
            Ok(Estimator::new(SiteLoss::Pseudolikelihood))
        })
        .estimator("maximum likelihood", |data, _| {
            let states: f64 = data.domain().levels().iter().map(|&q| q as f64).product();
            let listed = states <= Enumeration::MAX_STATES as f64;
            ensure!(listed, "{} have too many states to list", data.domain());
            Ok(Estimator::new(Likelihood::new()))
        })
    }

    /// Runs every entrant on the same problems at each value of `axis`.
    ///
    /// Fits run one at a time on the current rayon pool, so that their times can be compared.
    ///
    /// # Errors
    /// If there is nothing to run, a value is not positive, a problem cannot be made, or an estimate
    /// has the wrong length. An entrant's own error is counted, and is no error here.
    pub fn sweep(&self, axis: Axis<'_>) -> Result<Results> {
        let counts = |counts: &[usize]| Vec::from_iter(counts.iter().map(|&count| count as f64));
        let (name, values) = match axis {
            Axis::Rows(rows) => ("rows", counts(rows)),
            Axis::Columns(columns) => ("columns", counts(columns)),
            Axis::Nu(values) => ("ν", values.to_vec()),
        };
        let usable = !values.is_empty() && values.iter().all(|x| x.is_finite() && *x > 0.0);
        ensure!(
            usable,
            "a sweep needs positive values of {name}, not {values:?}"
        );
        ensure!(self.replicates > 0, "there are no replicates");
        ensure!(!self.entrants.is_empty(), "there are no entrants");
        let empty = |(name, _): &(String, _)| (name.clone(), vec![Cell::default(); values.len()]);
        let mut curves = Vec::from_iter(self.entrants.iter().map(empty));
        for trial in 0..values.len() * self.replicates {
            let (place, mut case) = (trial / self.replicates, self.centre);
            case.seed = trial as u64;
            match axis {
                Axis::Rows(rows) => case.rows = rows[place],
                Axis::Columns(columns) => case.columns = columns[place],
                Axis::Nu(values) => case.nu = values[place],
            }
            let (truth, data) = (self.problem)(case)?;
            for ((name, entrant), (_, cells)) in self.entrants.iter().zip(&mut curves) {
                let attempt = self.attempt(entrant, &truth, &data, case);
                let (begun, cell) = (Instant::now(), &mut cells[place]);
                match attempt.and_then(|attempt| attempt()) {
                    Ok((estimate, _)) => {
                        let seconds = begun.elapsed().as_secs_f64();
                        cell.record(self.score(name, &estimate, &truth)?, seconds);
                    }
                    Err(reason) => cell.fail(reason.to_string()),
                }
            }
        }
        Ok(Results {
            axis: name,
            values,
            curves,
        })
    }

    pub(crate) fn attempt<'a>(
        &self,
        entrant: &'a Entrant<M>,
        truth: &M,
        data: &'a Samples,
        case: Case,
    ) -> Result<Attempt<'a>> {
        let estimator = match entrant {
            Entrant::Closure(run) => return Ok(Box::new(move || Ok((run(data, case)?, None)))),
            Entrant::Estimator(build) => build(data, case)?.seed(case.seed),
        };
        let mut start = truth.clone();
        (self.start)(&mut start);
        Ok(Box::new(move || {
            let fit = estimator.fit(start.clone(), data)?;
            let (constant, passes) = (fit.log_normalizer().map(|x| -x), fit.report().passes);
            let mut estimate = fit.into_converged()?.parameters().to_vec();
            estimate.extend(constant);
            Ok((estimate, Some(passes)))
        }))
    }

    pub(crate) fn score(&self, name: &str, estimate: &[f64], truth: &M) -> Result<f64> {
        let (found, count) = (estimate.len(), truth.parameters().len());
        let fits = found == count || found == count + 1;
        ensure!(fits, "{name} gave {found} numbers for {count} parameters");
        (self.error)(estimate, truth)
    }
}

impl Benchmark<Boltzmann> {
    /// Ising models whose biases and couplings, on spins ±1, are normal with these deviations.
    pub fn ising(bias: f64, coupling: f64) -> Self {
        Self::new(move |case| {
            let truth = random_model(case.columns, bias, coupling, case.seed)?;
            let draws = truth.sample(case.rows, case.seed)?;
            ensure!(draws.is_reliable(), "the chains of {case:?} do not mix");
            Ok((truth, draws.samples))
        })
    }
}
