//! What the families on discrete states share.

use bregman_core::{Discrete, Samples, SiteLoss};
use bregman_estimators::{Estimator, held_out};
use bregman_models::{Enumeration, Normalize};

use super::family::{Evaluation, RowScore, Support, log_likelihood};
use crate::Result;
use crate::methods::{MethodName, Setup};

pub struct States;

impl<M: Discrete + Normalize + Clone + 'static> Support<M> for States {
    const WORKING_VECTORS: f64 = 4.0;

    fn estimator(method: MethodName, setup: &mut Setup) -> Result<Estimator<M>> {
        method.on_states(setup)
    }

    fn loss(model: &M, rows: &Samples, _: &Evaluation) -> Result<(f64, &'static str)> {
        let mut objective = Estimator::new(SiteLoss::Pseudolikelihood).objective(model, rows)?;
        let loss = objective.evaluate(model.parameters(), &mut vec![0.0; objective.dimension()]);
        Ok((loss, "negative log pseudolikelihood"))
    }

    fn row_score(model: &M) -> RowScore<M> {
        match Enumeration::new(model) {
            Ok(_) => log_likelihood(),
            Err(_) => ("log pseudolikelihood", |model, rows| {
                Ok(held_out::pseudolikelihood(model, rows)?)
            }),
        }
    }
}
