use bregman_io::Run;
use bregman_tensor::Warning;
use serde::{Deserialize, Serialize};
use serde_json::Value;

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
    pub fn announce(report: &bregman_tensor::Report, run: &Run) -> Self {
        let from_one = |components: &[usize]| components.iter().map(|r| r + 1).collect();
        let (mut surplus, mut diverging) = (Vec::new(), Vec::new());
        for warning in &report.warnings {
            run.warn(warning.to_string());
            match warning {
                Warning::Surplus(components) => surplus = from_one(components),
                Warning::Diverging(components) => diverging = from_one(components),
                _ => {}
            }
        }
        if !report.converged {
            run.warn("the decomposition did not converge, so its components are not a best fit");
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
            warnings: run.warnings(),
        }
    }

    pub(super) fn repeat_warnings(&self, run: &Run) {
        self.warnings
            .iter()
            .for_each(|warning| run.warn(warning.as_str()));
    }

    /// `object` with this report's members added.
    pub(super) fn added_to(&self, mut object: Value) -> Value {
        if let (Value::Object(all), Ok(Value::Object(own))) =
            (&mut object, serde_json::to_value(self))
        {
            all.extend(own);
        }
        object
    }
}
