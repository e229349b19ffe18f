//! What a job says of itself.

use bregman_core::Samples;
use bregman_estimators::Fit;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// A result in a few lines, for people and for scripts.
pub trait Summary {
    /// The lines for people.
    fn text(&self) -> String;

    /// The same for scripts.
    fn object(&self) -> Value;

    /// False if the result is not to be relied on, as when its fit did not converge.
    fn is_sound(&self) -> bool;
}

/// The name of the fitted ln Z among a report's details, and of its array.
pub const LOG_NORMALIZER: &str = "log_normalizer";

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
    /// How the model is grossly unlike its data, if the check of the fit found that it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mismatch: Option<String>,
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
            mismatch: None,
            details: log_normalizer.into_iter().collect(),
        }
    }

    pub fn detail(&mut self, name: &str, value: impl Into<Value>) {
        self.details.insert(name.into(), value.into());
    }

    /// The estimate of ln Z that came with the fit, if the method gives one.
    pub fn log_normalizer(&self) -> Option<f64> {
        self.details.get(LOG_NORMALIZER)?.as_f64()
    }
}
