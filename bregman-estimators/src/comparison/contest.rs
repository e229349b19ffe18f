use std::fmt::{self, Display};
use std::time::Instant;

use bregman_core::{Folds, Imputable, Model, Samples, check};

use super::incomplete::{Incomplete, Score, Tables};
use super::standing::{Marks, Standing};
use crate::{Error, Estimate, Estimator, Fit, Imputation, Tuning};

/// The folds of the cross-validation, and the inverse of the share of rows that is held out.
const FOLDS: usize = 5;

fn from_callback(error: impl Display) -> Error {
    Error::Callback {
        message: format!("{error:#}"),
    }
}

/// Ranks estimators of one model by a common score on held-out rows.
///
/// Each gets the L2 penalty that is best for its own loss, by 5-fold cross-validation within the
/// training rows (Stone, 1974).
///
/// ```
/// use bregman_estimators::{Comparison, Error, Estimator, SiteLoss, held_out};
/// use bregman_models::{Boltzmann, Sample};
///
/// let data = Boltzmann::new(&[0.0, -1.0], &[0.0, 1.5, 1.5, 0.0])?.sample(500, 0)?.samples;
/// let model = Boltzmann::zeros(2)?;
/// let mut comparison = Comparison::holding_out(model, &data, 0, held_out::pseudolikelihood)?;
/// for loss in [SiteLoss::Pseudolikelihood, SiteLoss::RatioMatching] {
///     comparison.enter(loss.name(), |_| Ok::<_, Error>(Estimator::new(loss)));
/// }
/// let best = comparison.standings().remove(0).outcome?;
/// assert_eq!(best.difference.value, 0.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Comparison<'a, M> {
    model: M,
    train: Samples,
    test: Samples,
    score: Box<Score<'a, M>>,
    incomplete: Option<Box<dyn Incomplete<M> + 'a>>,
    /// Each with the score of every held-out row, or none if it failed.
    entries: Vec<(Standing, Vec<f64>)>,
}

impl<'a, M: Model + Clone> Comparison<'a, M> {
    /// A comparison of fits of `model` to `train`.
    ///
    /// `score(fitted, test)` gives each row's score, where higher is better: its log-likelihood,
    /// or one of [`held_out`](crate::held_out).
    ///
    /// # Errors
    /// If either sample is not of the model's domain, or `test` weighs less than two rows.
    pub fn new<E: Display>(
        model: M,
        train: &Samples,
        test: &Samples,
        score: impl Fn(&M, &Samples) -> Result<Vec<f64>, E> + 'a,
    ) -> Result<Self, Error> {
        check::domain("training rows", &model.domain(), train.domain())?;
        check::domain("held-out rows", &model.domain(), test.domain())?;
        Self::of_checked(model, train.merged(), test.merged(), score)
    }

    fn of_checked<E: Display>(
        model: M,
        train: Samples,
        test: Samples,
        score: impl Fn(&M, &Samples) -> Result<Vec<f64>, E> + 'a,
    ) -> Result<Self, Error> {
        let weight = test.total_weight();
        check::value(
            "the number of held-out rows",
            weight,
            "at least 2",
            weight >= 2.0,
        )?;
        Ok(Self {
            model,
            train,
            test,
            incomplete: None,
            score: Box::new(move |model, rows| score(model, rows).map_err(from_callback)),
            entries: Vec::new(),
        })
    }

    /// As [`new`](Self::new), with a random fifth of `data` held out.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn holding_out<E: Display>(
        model: M,
        data: &Samples,
        seed: u64,
        score: impl Fn(&M, &Samples) -> Result<Vec<f64>, E> + 'a,
    ) -> Result<Self, Error> {
        let (train, test) = Folds::new(data, FOLDS, seed)?.hold_out();
        Self::new(model, &train, &test, score)
    }

    /// A comparison on rows with gaps, as an [`Imputation`] takes them.
    ///
    /// Each estimator imputes the training rows for itself. A held-out row's score is averaged over
    /// its gaps, in such a way that only its cells present decide between two estimators.
    ///
    /// # Errors
    /// As for [`new`](Self::new), or if the training rows have no cell of some column.
    pub fn with_gaps<E: Display>(
        model: M,
        train: &Samples,
        test: &Samples,
        imputation: Imputation,
        score: impl Fn(&M, &Samples) -> Result<Vec<f64>, E> + 'a,
    ) -> Result<Self, Error>
    where
        M: Imputable + 'a,
    {
        let tables = Tables::new(imputation, &model, train, test)?;
        let mut comparison = Self::of_checked(model, train.merged(), tables.test().clone(), score)?;
        comparison.incomplete = Some(Box::new(tables));
        Ok(comparison)
    }

    /// The distinct rows that are fitted, and those that are held out.
    pub fn rows(&self) -> (&Samples, &Samples) {
        (&self.train, &self.test)
    }

    /// Tunes, fits and scores the estimator that `build` makes from the training rows.
    ///
    /// Whatever goes wrong is recorded as its [outcome](Standing::outcome).
    pub fn enter<E: Display>(
        &mut self,
        name: impl Into<String>,
        build: impl FnOnce(&Samples) -> Result<Estimator<M>, E>,
    ) {
        let started = Instant::now();
        let incomplete = self.incomplete.as_ref();
        let tuned = build(incomplete.map_or(&self.train, |tables| tables.completion()))
            .map_err(from_callback)
            .and_then(|estimator| Ok((self.tune(&estimator)?, estimator)));
        let tuning_time = started.elapsed();
        let marked = tuned.and_then(|((l2, chosen), estimator)| {
            let (mut marks, scores) = self.mark(estimator, l2)?;
            marks.report.warnings = chosen.report.warnings;
            Ok((marks, scores))
        });
        let (outcome, scores) = match marked {
            Ok((marks, scores)) => (Ok(marks), scores),
            Err(reason) => (Err(reason), Vec::new()),
        };
        let name = name.into();
        self.entries.push((
            Standing {
                name,
                outcome,
                tuning_time,
            },
            scores,
        ));
    }

    /// The L2 penalty that suits an estimator, and the fit that its search ended with.
    fn tune(&self, estimator: &Estimator<M>) -> Result<(f64, Fit<M>), Error> {
        let mut search = |rows: &Samples| {
            let tuning = Tuning::cross_validation(FOLDS);
            let chosen = estimator.select_l2(self.model.clone(), rows, &tuning)?;
            Ok((chosen.penalty(), chosen.into_fit()))
        };
        match &self.incomplete {
            Some(tables) => tables.tune(estimator, &self.model, &mut search),
            None => search(&self.train),
        }
    }

    fn mark(&mut self, estimator: Estimator<M>, l2: f64) -> Result<(Marks, Vec<f64>), Error> {
        let started = Instant::now();
        let (estimator, start) = (estimator.l2(l2), self.model.clone());
        let fit = match &self.incomplete {
            Some(tables) => tables.fit(&estimator, start)?,
            None => estimator.fit(start, &self.train)?,
        };
        let fit_time = started.elapsed();
        if !fit.converged() {
            return Err(fit.into_error());
        }
        let scores = match &mut self.incomplete {
            Some(tables) => tables.scores(&fit.model, &self.score)?,
            None => (self.score)(&fit.model, &self.test)?,
        };
        check::all_finite("scores of the held-out rows", &scores)?;
        let marks = Marks {
            score: Estimate::of_mean(&self.test, &scores)?,
            difference: Estimate::new(0.0, 0.0),
            l2,
            report: fit.report,
            fit_time,
        };
        Ok((marks, scores))
    }

    /// Every estimator that was entered: the best first, and those that failed last.
    pub fn standings(&self) -> Vec<Standing> {
        let score = |standing: &Standing| {
            (standing.outcome.as_ref()).map_or(f64::NEG_INFINITY, |marks| marks.score.value)
        };
        let mut ranked: Vec<_> = self.entries.iter().collect();
        ranked.sort_by(|a, b| score(&b.0).total_cmp(&score(&a.0)));
        let against_best = |(standing, scores): &&(Standing, Vec<f64>)| {
            let gaps: Vec<f64> = scores
                .iter()
                .zip(&ranked[0].1)
                .map(|(a, b)| a - b)
                .collect();
            let mut standing = standing.clone();
            if let (Ok(marks), Ok(gap)) =
                (&mut standing.outcome, Estimate::of_mean(&self.test, &gaps))
            {
                marks.difference = gap;
            }
            standing
        };
        ranked.iter().map(against_best).collect()
    }
}

impl<M: Model + Clone> fmt::Debug for Comparison<'_, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Comparison")
            .field("standings", &self.standings())
            .finish_non_exhaustive()
    }
}
