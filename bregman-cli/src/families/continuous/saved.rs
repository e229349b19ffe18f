//! What `eval`, `sample` and the model file need of any continuous model.

use anyhow::{Result, ensure};
use bregman_core::{Differentiable, Samples, Scaling};
use bregman_estimators::{Estimator, ScoreMatching};
use bregman_models::{Draws, Normalize, Sample};
use bregman_scores::Score;

use super::training;
use crate::archive::{Archive, Arrays};
use crate::context::Context;
use crate::input::Input;
use crate::model::{Edge, Evaluation, Fitted, Meta, Observations};
use crate::table::{self, Columns, TableOptions};
use bregman_io::Schema;

/// What differs between the continuous families.
pub trait Family: Differentiable + Sample + Normalize + Clone + 'static {
    fn title(&self) -> String;

    /// Adds the arrays that define it, besides its scaling.
    fn add_arrays(&self, arrays: &mut Arrays<'_>);

    /// The d×d weights of its edges, if it is a network.
    fn network(&self) -> Option<Vec<f64>> {
        None
    }

    /// Its score tensors, if it is smooth on all of space.
    fn tensors(&self) -> Option<&dyn Score> {
        None
    }
}

pub struct Saved<M>(pub M);

/// Loads the model that `build` makes from the file's scaling and its other arrays.
pub fn load<M: Family>(
    archive: &mut Archive,
    meta: &Meta,
    build: impl FnOnce(&mut Archive, Scaling) -> Result<M>,
) -> Result<Box<dyn Fitted>> {
    let d = meta.variables.names().len();
    ensure!(
        meta.variables.all_levels().is_empty(),
        "meta.json gives levels to real variables"
    );
    // The mean follows from the other arrays, and is stored for the file's readers.
    archive.take_optional("mean", &[d])?;
    let scaling = Scaling::new(archive.take("centre", &[d])?, archive.take("scale", &[d])?)?;
    Ok(Box::new(Saved(build(archive, scaling)?)))
}

/// The pairs that a symmetric d×d matrix joins.
pub fn edges(weights: &[f64]) -> Vec<Edge> {
    let d = weights.len().isqrt();
    let rows = weights.chunks(d.max(1)).enumerate();
    Edge::from_pairs(d, rows.flat_map(|(i, row)| &row[i + 1..]).copied())
}

impl<M: Family> Fitted for Saved<M> {
    fn title(&self) -> String {
        self.0.title()
    }

    fn arrays(&self) -> Arrays<'_> {
        let (scaling, mut arrays) = (self.0.scaling(), Arrays::default());
        self.0.add_arrays(&mut arrays);
        for (name, values) in [("centre", scaling.centre()), ("scale", scaling.scale())] {
            arrays.add(name, &[values.len()], values.to_vec());
        }
        arrays
    }

    fn edge_meaning(&self) -> Option<&'static str> {
        self.0.network().map(|_| "partial correlations")
    }

    fn edges(&self) -> Vec<Edge> {
        edges(&self.0.network().unwrap_or_default())
    }

    fn evaluate(&self, data: &Samples, context: &Context) -> Result<Evaluation> {
        // The moments of the rows, the precision, and their factors.
        Evaluation::check_memory(&self.0, 24.0, data, context)?;
        let (model, log_densities) = (&self.0, self.0.log_densities(data)?);
        // The model's own warning has already said that it is no distribution.
        let proper = model.improper_column().is_none();
        let log_normalizer = proper
            .then(|| model.log_normalizer(context.seed))
            .transpose()?;
        Evaluation::warn_if_unreliable(log_normalizer, context);
        let (loss, loss_name) = match (model.has_kinks(), log_normalizer) {
            (true, Some(z)) => (
                z.value - data.mean(&log_densities)?,
                "negative log-likelihood",
            ),
            (true, None) => (
                -data.mean(&log_densities)?,
                "negative unnormalised log-density",
            ),
            (false, _) => {
                let mut objective = Estimator::new(ScoreMatching::new()).objective(model, data)?;
                let loss =
                    objective.evaluate(model.parameters(), &mut vec![0.0; objective.dimension()]);
                (loss, "score matching, in standardised units")
            }
        };
        ensure!(
            loss.is_finite() && log_densities.iter().all(|density| density.is_finite()),
            "some row is so far from the model that its density overflows; check the data's units"
        );
        Ok(Evaluation {
            loss,
            loss_name,
            log_densities,
            log_normalizer,
        })
    }

    fn sample(&self, rows: usize, context: &Context) -> Result<Draws> {
        Ok(self.0.sample(rows, context.seed)?)
    }

    fn score(&self) -> Option<&dyn Score> {
        self.0.tensors()
    }

    fn read(
        &self,
        input: Input,
        variables: &Schema,
        options: &TableOptions,
        context: &Context,
    ) -> Result<Observations> {
        let table = table::read_input(input, options, Columns::matching(variables), context)?;
        let data = table
            .into_real(&context.memory)?
            .complete(options.missing, context)?;
        let lines = data.lines();
        let (_, samples) = training::into_samples(data, &self.0.domain())?;
        Ok(Observations::new(samples, lines))
    }
}
