//! Folds of the data, each with its share of any noise rows that the method was given.

use bregman_core::{Folds, Model, Objective, Samples};

use crate::Error;
use crate::fitting::Estimator;

/// Some of the rows, and the estimator that goes with them.
pub(super) struct Part<M> {
    pub estimator: Estimator<M>,
    pub rows: Samples,
}

impl<M> Part<M> {
    /// The method's loss on these rows, with another seed, so that what it draws is held out too.
    pub fn held_out(&self, model: &M) -> Result<Box<dyn Objective>, Error> {
        let Estimator { method, seed, .. } = &self.estimator;
        method.objective(model, &self.rows, !seed)
    }
}

pub(super) struct Splits<'a, M> {
    estimator: &'a Estimator<M>,
    data: Folds,
    noise: Option<Folds>,
}

impl<'a, M: Model + Clone> Splits<'a, M> {
    pub fn new(estimator: &'a Estimator<M>, data: &Samples, folds: usize) -> Result<Self, Error> {
        let data = Folds::new(data, folds, estimator.seed)?;
        let deal = |rows| Folds::new(rows, data.parts().len(), !estimator.seed);
        let noise = estimator.method.given_noise().map(deal).transpose()?;
        Ok(Self {
            estimator,
            data,
            noise,
        })
    }

    /// For each fold in turn, what lies outside it and what lies inside: `(train, test)`.
    pub fn pairs(&self) -> impl Iterator<Item = (Part<M>, Part<M>)> + '_ {
        // Noise rows too few to fill every fold serve again.
        let mut noise = self.noise.iter().cycle().flat_map(Folds::splits);
        self.data.splits().map(move |(train, test)| {
            let (seen, unseen) = noise.next().unzip();
            (self.part(train, seen), self.part(test, unseen))
        })
    }

    /// What lies inside each fold in turn.
    pub fn parts(&self) -> impl Iterator<Item = Part<M>> + '_ {
        let mut noise = self.noise.iter().cycle().flat_map(Folds::parts);
        let parts = self.data.parts();
        parts.map(move |rows| self.part(rows, noise.next()))
    }

    fn part(&self, rows: Samples, noise: Option<Samples>) -> Part<M> {
        let mut estimator = self.estimator.clone();
        if let Some(method) = noise.and_then(|noise| estimator.method.with_given_noise(noise)) {
            estimator.method = method;
        }
        Part { estimator, rows }
    }
}
