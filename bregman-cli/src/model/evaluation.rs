use anyhow::Result;
use bregman_core::{Model, Samples};
use bregman_models::LogNormalizer;

use crate::context::Context;
use crate::wording::count;

/// A model's score on some data.
#[derive(Debug)]
pub struct Evaluation {
    /// The mean, per unit of row weight, of a loss that needs no normaliser.
    pub loss: f64,
    pub loss_name: &'static str,
    /// Each row's, not normalised.
    pub log_densities: Vec<f64>,
    pub log_normalizer: Option<LogNormalizer>,
}

impl Evaluation {
    /// Refuses to score `data` if that is past the limit, with this many vectors of parameters.
    pub fn check_memory(
        model: &impl Model,
        vectors: f64,
        data: &Samples,
        context: &Context,
    ) -> Result<()> {
        // States are copied, in the search for equal rows.
        let row = match data.domain().is_discrete() {
            true => 2 * data.columns() + 100,
            false => 8 * data.columns() + 40,
        };
        let bytes =
            8.0 * vectors * model.parameters().len() as f64 + data.len() as f64 * row as f64;
        let (rows, variables) = (count(data.len(), "row"), count(data.columns(), "variable"));
        (context.memory)
            .check(bytes, format_args!("evaluating {rows} of {variables}"))
            .map_err(Into::into)
    }

    pub fn warn_if_unreliable(log_normalizer: Option<LogNormalizer>, context: &Context) {
        if let Some(normalizer) = log_normalizer.filter(|found| !found.is_reliable()) {
            context.warn(format_args!(
                "ln Z is poorly estimated (standard error {:.2}), so the log-likelihood is \
                 probably too high; compare models by the loss instead",
                normalizer.standard_error
            ));
        }
    }
}
