//! What `meta.json` says of a model.

use anyhow::Result;
use bregman_core::Samples;
use bregman_estimators::Fit;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::names::ModelName;
use super::options::FitOptions;
use crate::alignment::Sites;
use crate::context::Context;
use bregman_io::Schema;

/// The name of the fitted ln Z among a report's details, and of its array.
pub const LOG_NORMALIZER: &str = "log_normalizer";

/// It holds no time or path, so that the same fit gives the same file.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Meta {
    pub model: ModelName,
    pub variables: Schema,
    /// Present if the variables are the sites of an alignment.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub alignment: Option<Sites>,
    /// The options that applied, defaults included.
    pub options: Map<String, Value>,
    pub seed: u64,
    pub report: FitReport,
}

impl Meta {
    pub fn new(
        model: ModelName,
        variables: Schema,
        options: &FitOptions,
        report: FitReport,
        context: &Context,
    ) -> Result<Self> {
        let mut options: Map<String, Value> =
            serde_json::from_value(serde_json::to_value(options)?)?;
        options.retain(|name, value| name != "model" && !value.is_null() && *value != false);
        Ok(Self {
            model,
            variables,
            alignment: None,
            options,
            seed: context.seed,
            report,
        })
    }

    /// A variable's number: its position from 1, or its residue's in a focus sequence.
    pub fn position(&self, variable: usize) -> usize {
        (self.alignment.as_ref()).map_or(variable + 1, |sites| sites.position(variable))
    }

    /// Refuses a record that contradicts itself.
    pub(crate) fn check(&self) -> Result<()> {
        self.variables.check()?;
        Ok((self.alignment.iter()).try_for_each(|sites| sites.check(&self.variables))?)
    }
}

/// What a fit did, and how it ended.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FitReport {
    /// The estimator, in words.
    pub method: String,
    pub converged: bool,
    /// Why it stopped, in words.
    pub status: String,
    /// Per unit of row weight. Absent if it was not finite.
    pub objective: Option<f64>,
    pub gradient_norm: Option<f64>,
    pub passes: usize,
    pub rows: usize,
    pub total_weight: f64,
    pub warnings: Vec<String>,
    /// Whatever else the method found. Each entry is a line of the summary and a member of `--json`.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub details: Map<String, Value>,
}

impl FitReport {
    /// Of a fit to `data`, whose columns have these names.
    pub fn new<M>(fit: &Fit<M>, data: &Samples, names: &[String]) -> Self {
        let report = fit.report();
        let log_normalizer = fit
            .log_normalizer()
            .map(|value| (LOG_NORMALIZER.into(), value.into()));
        let finite = |value: f64| value.is_finite().then_some(value);
        Self {
            method: report.method.clone(),
            converged: report.stop.is_converged(),
            status: report.stop.to_string(),
            objective: finite(report.objective),
            gradient_norm: finite(report.gradient_norm),
            passes: report.passes,
            rows: data.len(),
            total_weight: data.total_weight(),
            warnings: report
                .warnings
                .iter()
                .map(|w| w.with_names(names))
                .collect(),
            details: log_normalizer.into_iter().collect(),
        }
    }

    /// The estimate of ln Z that came with the fit, if the method gives one.
    pub fn log_normalizer(&self) -> Option<f64> {
        self.details.get(LOG_NORMALIZER)?.as_f64()
    }
}
