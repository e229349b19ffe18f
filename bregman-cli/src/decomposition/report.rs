use anyhow::Result;
use bregman_tensor::Warning;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::context::{Context, Outcome};

/// How a decomposition ended.
#[derive(Debug, Serialize, Deserialize)]
pub struct Report {
    pub converged: bool,
    /// The same in words.
    pub status: String,
    /// Absent if the tensor was never formed.
    relative_error: Option<f64>,
    passes: usize,
    starts: usize,
    agreeing_starts: usize,
    /// Components count from 1, as in the messages.
    surplus: Vec<usize>,
    diverging: Vec<usize>,
    warnings: Vec<String>,
}

impl Report {
    /// Gives the decomposition's warnings, and keeps them with all the earlier ones.
    pub fn announce(report: &bregman_tensor::Report, context: &Context) -> Self {
        let from_one = |components: &[usize]| components.iter().map(|r| r + 1).collect();
        let (mut surplus, mut diverging) = (Vec::new(), Vec::new());
        for warning in &report.warnings {
            context.warn(warning);
            match warning {
                Warning::Surplus(components) => surplus = from_one(components),
                Warning::Diverging(components) => diverging = from_one(components),
                _ => {}
            }
        }
        if !report.converged {
            context
                .warn("the decomposition did not converge, so its components are not a best fit");
        }
        Self {
            converged: report.converged,
            status: report.to_string().lines().take(1).collect(),
            relative_error: report.relative_error,
            passes: report.iterations,
            starts: report.starts,
            agreeing_starts: report.agreeing_starts,
            surplus,
            diverging,
            warnings: context.warnings(),
        }
    }

    pub(super) fn repeat_warnings(&self, context: &Context) {
        self.warnings
            .iter()
            .for_each(|warning| context.warn(warning));
    }

    /// Prints the summary, or else `object` with this report's members added.
    pub(super) fn present(
        &self,
        text: impl FnOnce() -> String,
        mut object: Value,
        context: &Context,
    ) -> Result<Outcome> {
        if let (Value::Object(all), Value::Object(own)) = (&mut object, serde_json::to_value(self)?)
        {
            all.extend(own);
        }
        context.report(text, || object)?;
        Ok(Outcome::from_converged(self.converged))
    }
}
