//! How `cp` and `features` tell of a decomposition.

use bregman_tensor::{Note, Report};
use serde_json::{Value, json};

use crate::context::Context;

pub fn warn(report: &Report, context: &Context) {
    report.notes.iter().for_each(|note| context.warn(note));
    if !report.converged {
        context.warn("the decomposition did not converge, so its components are not a best fit");
    }
}

/// One line, without the notes.
pub fn status(report: &Report) -> String {
    report.to_string().lines().take(1).collect()
}

/// Adds the report to a JSON object. Components count from 1, as in the messages.
pub fn describe(report: &Report, object: &mut Value) {
    let from_one = |components: &[usize]| components.iter().map(|r| r + 1).collect::<Value>();
    object["converged"] = json!(report.converged);
    object["relative_error"] = json!(report.relative_error);
    object["passes"] = json!(report.iterations);
    object["starts"] = json!(report.starts);
    object["agreeing_starts"] = json!(report.agreeing_starts);
    (object["surplus"], object["diverging"]) = (json!([]), json!([]));
    for note in &report.notes {
        match note {
            Note::Surplus(components) => object["surplus"] = from_one(components),
            Note::Diverging(components) => object["diverging"] = from_one(components),
            _ => {}
        }
    }
}
