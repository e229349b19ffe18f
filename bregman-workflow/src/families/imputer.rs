//! The library's calls on rows with gaps, which only some families can make.

use bregman_core::{Imputable, Monitor, Samples};
use bregman_estimators::{Comparison, Error, Fit, Imputation, Imputed, Predictability};

use crate::Result;

/// Fits complete rows from a warm start.
type Refit<'a, M> = &'a mut dyn FnMut(M, &Samples) -> Result<Fit<M>, Error>;
/// Chooses a penalty on complete rows, and fits them with it.
type Search<'a, M> = &'a mut dyn FnMut(&Samples) -> Result<Fit<M>, Error>;
type Score<'a, M> = &'a dyn Fn(&M, &Samples) -> Result<Vec<f64>>;
type Fitted<M> = Result<Imputed<M>, Error>;
type FitTuned<M> = fn(&Imputation, &M, &Samples, Search<M>, Refit<M>) -> Fitted<M>;
type Compare<M> =
    for<'a> fn(M, &Samples, &Samples, Imputation, Score<'a, M>) -> Result<Comparison<'a, M>, Error>;

type CrossValidate<M> = fn(
    &Samples,
    &[bool],
    (usize, u64),
    &Monitor,
    &dyn Fn(&Samples) -> Result<M>,
) -> Result<Predictability, Error>;

/// Functions rather than a bound, since the pipeline is written for every family.
pub struct Imputer<M> {
    pub fit: fn(&Imputation, M, &Samples, Refit<M>) -> Fitted<M>,
    /// The refit must use the penalty of the latest search.
    pub fit_tuned: FitTuned<M>,
    pub compare: Compare<M>,
    pub predictability: CrossValidate<M>,
    pub view: fn(&M) -> &dyn Imputable,
}

impl<M: Imputable + Clone + 'static> Imputer<M> {
    pub const NEW: Self = Self {
        fit: |how, start, rows, refit| how.fit(start, rows, refit),
        fit_tuned: |how, start, rows, search, refit| {
            let search = |rows: &Samples| Ok(((), search(rows)?));
            Ok((how.fit_tuned(start, rows, search, |(), model, rows| refit(model, rows))?).0)
        },
        predictability: |rows, nominal, folds, monitor, fit| {
            Predictability::new(rows, nominal, folds, monitor, fit)
        },
        view: |model| model,
        compare: |start, train, test, how, score| {
            Comparison::with_gaps(start, train, test, how, score)
        },
    };
}
