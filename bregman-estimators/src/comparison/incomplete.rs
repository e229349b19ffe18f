//! What a comparison does differently when its rows have gaps.
//!
//! A held-out row cannot be scored as it is, and a model would flatter itself on gaps that it had
//! filled. So each is compared with the first model, on gaps that half come from either. That is
//! the trapezoid rule on the path between them: for log-likelihoods it gives their difference on
//! the cells present, up to the cube of their distance.

use bregman_core::{Imputable, Samples, check};

use crate::imputation::{Filling, Gaps, Plan};
use crate::{Error, Estimator, Fit, Imputation, Imputed};

/// The draws of each held-out row.
const DRAWS: usize = 16;

pub(super) type Score<'a, M> = dyn Fn(&M, &Samples) -> Result<Vec<f64>, Error> + 'a;
/// Chooses the L2 penalty on complete rows.
pub(super) type Tune<'a, M> = dyn FnMut(&Samples) -> Result<(f64, Fit<M>), Error> + 'a;

/// Hides the need for an [`Imputable`] model from comparisons of complete rows.
pub(super) trait Incomplete<M> {
    /// The training rows, filled by the first model if there is one.
    fn completion(&self) -> &Samples;
    fn tune(
        &self,
        estimator: &Estimator<M>,
        start: &M,
        tune: &mut Tune<'_, M>,
    ) -> Result<(f64, Fit<M>), Error>;
    fn fit(&self, estimator: &Estimator<M>, start: M) -> Result<Fit<M>, Error>;
    /// The expected score of each held-out row.
    fn scores(&mut self, model: &M, score: &Score<'_, M>) -> Result<Vec<f64>, Error>;
}

pub(super) struct Tables<M> {
    imputation: Imputation,
    train: Gaps,
    completion: Samples,
    test: Gaps,
    /// The first model that was scored, and its scores on gaps of its own filling.
    reference: Option<(M, Vec<f64>)>,
}

impl<M: Imputable + Clone> Tables<M> {
    pub fn new(
        imputation: Imputation,
        model: &M,
        train: &Samples,
        test: &Samples,
    ) -> Result<Self, Error> {
        let train = Gaps::new(model.domain(), train)?;
        Ok(Self {
            completion: imputation.margins(&train)?,
            test: Gaps::held_out(model.domain(), test)?,
            imputation,
            train,
            reference: None,
        })
    }

    /// The distinct held-out rows, in the order of their scores.
    pub fn test(&self) -> &Samples {
        &self.test.data
    }

    /// Each held-out row's score under `scored`, averaged over the gaps that `filler` gives it.
    fn expected(&self, scored: &M, filler: &M, score: &Score<'_, M>) -> Result<Vec<f64>, Error> {
        let plan = Plan::pooled(&self.test, DRAWS, !self.imputation.seed).unwidened();
        let filling = Filling::from_model(&self.test, filler, &plan).ok_or_else(improper)?;
        let sources = filling.sources.clone();
        let table = filling.into_samples(&self.test)?;
        let scores = score(scored, &table)?;
        check::length("scores", table.len(), scores.len())?;
        let (weights, mut means) = (self.test().weights(), vec![0.0; self.test().len()]);
        for ((row, weight), score) in sources.into_iter().zip(table.weights()).zip(scores) {
            means[row] += weight / weights[row] * score;
        }
        Ok(means)
    }
}

fn improper() -> Error {
    Error::Unsuitable {
        method: "a held-out score",
        piece: "this fit".into(),
        reason: "it gives the missing cells no distribution",
    }
}

impl<M: Imputable + Clone> Incomplete<M> for Tables<M> {
    fn completion(&self) -> &Samples {
        &self.completion
    }

    fn tune(
        &self,
        estimator: &Estimator<M>,
        start: &M,
        tune: &mut Tune<'_, M>,
    ) -> Result<(f64, Fit<M>), Error> {
        let refit = |&l2: &f64, model, rows: &Samples| estimator.clone().l2(l2).fit(model, rows);
        let (imputed, l2) = (self.imputation).fit_tuned(start, &self.train.data, tune, refit)?;
        Ok((l2, imputed.into_fit()))
    }

    fn fit(&self, estimator: &Estimator<M>, start: M) -> Result<Fit<M>, Error> {
        let refit = |model, rows: &Samples| estimator.fit(model, rows);
        (self.imputation.fit(start, &self.train.data, refit)).map(Imputed::into_fit)
    }

    fn scores(&mut self, model: &M, score: &Score<'_, M>) -> Result<Vec<f64>, Error> {
        let own = self.expected(model, model, score)?;
        check::all_finite("scores of the held-out rows", &own)?;
        let Some((first, first_own)) = &self.reference else {
            let plan = Plan::completion(&self.train, self.imputation.seed);
            let filling = Filling::from_model(&self.train, model, &plan).ok_or_else(improper)?;
            self.completion = filling.into_samples(&self.train)?;
            self.reference = Some((model.clone(), own.clone()));
            return Ok(own);
        };
        let on_first = self.expected(model, first, score)?;
        let first_on_own = self.expected(first, model, score)?;
        let mean =
            |row: usize| 0.5 * (own[row] + on_first[row] + first_own[row] - first_on_own[row]);
        Ok((0..own.len()).map(mean).collect())
    }
}
