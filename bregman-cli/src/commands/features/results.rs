use anyhow::Result;
use bregman_scores::{Control, FeatureFit};
use serde_json::json;

use super::labelled::Labelled;
use super::options::Args;
use crate::context::Context;
use crate::decomposition::{Directions, DirectionsMeta, DirectionsReport, Report};
use crate::model::Observations;
use crate::output::{CsvWriter, Sink};

/// Gives the decomposition's warnings, and makes the record of the run.
pub fn describe(args: &Args, data: &Labelled, fit: &FeatureFit, context: &Context) -> Directions {
    let options = [
        ("rank", json!(args.rank)),
        ("score", json!(args.score.to_string())),
        ("unlabeled", json!(args.unlabeled.is_some())),
        ("control", json!(args.control)),
        ("matrix_free", json!(args.matrix_free)),
    ];
    let options = options.map(|(name, value)| (name.to_owned(), value));
    let control = match fit.control {
        Control::Units => "units",
        Control::Linear => "linear",
        Control::Mean => "mean",
        _ => "none",
    };
    let meta = DirectionsMeta {
        variables: data.variables.clone(),
        target: data.target_variable.clone(),
        order: args.order,
        options: options.into_iter().chain(args.table.selection()).collect(),
        seed: context.seed,
        report: DirectionsReport {
            rows: data.rows.samples.len(),
            control: control.into(),
            decomposition: Report::announce(&fit.report, context),
        },
    };
    Directions::new(meta, fit)
}

pub fn write_features(fit: &FeatureFit, rows: &Observations, sink: &mut Sink) -> Result<()> {
    let features = fit.directions.project(&rows.samples)?;
    let rank = fit.directions.vectors().ncols();
    let names = (1..=rank).map(|j| format!("feature_{j}"));
    let header = ["line".to_owned()].into_iter().chain(names);
    let mut csv = CsvWriter::of_fit(sink, header, fit.report.converged)?;
    for (&line, features) in rows.lines.iter().zip(features.chunks(rank)) {
        csv.integer(line);
        for &feature in features {
            csv.number(feature);
        }
        csv.end_row()?;
    }
    Ok(())
}
