use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use crate::context::{Context, Outcome};
use crate::families;
use crate::input::Input;
use crate::model::{Evaluation, Observations};
use crate::output::{CsvWriter, Sink};
use crate::outputs::{Content, Outputs};
use crate::table::TableOptions;
use crate::wording::{count, labelled_lines, number};

/// Score a saved model on other data
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  bregman eval survey.npz held-out.csv -o densities.csv")]
pub struct Args {
    /// A model saved by `bregman fit`
    model: PathBuf,
    /// A table with the model's columns, in any order, or sequences aligned to it; - is standard input
    data: PathBuf,
    /// Write each row's log-density
    #[arg(short, long, value_name = "CSV")]
    output: Option<PathBuf>,
    #[command(flatten)]
    table: crate::flags::Flags<TableOptions>,
}

pub fn run(args: Args, context: &Context) -> Result<Outcome> {
    let mut destinations = Outputs::new([&args.model, &args.data]);
    let output = destinations.add("-o", &args.output, Content::Table)?;
    context.assign_streams(&destinations)?;

    let model = families::load(&args.model, context)?;
    model.warn_unless_converged(context);
    let (input, variables) = (Input::open(&args.data)?, &model.meta.variables);
    let data = model.fitted.read(input, variables, &args.table, context)?;
    let evaluation = model.fitted.evaluate(&data.samples, context)?;
    destinations.write(&output, |sink| {
        write_densities(sink, &data, &evaluation).map_err(crate::context::typed)
    })?;
    destinations.commit()?;

    let rows = data.samples.len();
    let mean = data.samples.mean(&evaluation.log_densities)?;
    let normalizer = evaluation.log_normalizer;
    let text = || {
        let loss = format!("{:.6} per row ({})", evaluation.loss, evaluation.loss_name);
        let likelihood = match normalizer {
            Some(z) if z.standard_error == 0.0 => format!("{:.6} per row (exact)", mean - z.value),
            Some(z) => format!(
                "{:.6} per row (standard error {} from estimating ln Z)",
                mean - z.value,
                number(z.standard_error)
            ),
            None => "unknown, as the model has no known normaliser".into(),
        };
        let read = count(rows, "row");
        labelled_lines([
            ("data", read),
            ("loss", loss),
            ("log-likelihood", likelihood),
        ])
    };
    let object = || {
        let mut object = json!({
            "rows": rows,
            "variables": variables.names().len(),
            "loss": evaluation.loss,
            "loss_name": evaluation.loss_name,
        });
        if let Some(z) = normalizer {
            object["log_likelihood"] = json!(mean - z.value);
            object["log_likelihood_error"] = json!(z.standard_error);
            object["log_normalizer"] = json!(z.value);
        }
        object
    };
    context.report(text, object)?;
    Ok(Outcome::Done)
}

fn write_densities(sink: &mut Sink, data: &Observations, evaluation: &Evaluation) -> Result<()> {
    let (column, shift) = match evaluation.log_normalizer {
        Some(normalizer) => ("log_density", normalizer.value),
        None => ("unnormalized_log_density", 0.0),
    };
    let name = data.names.first().map(|_| "name");
    let mut csv = CsvWriter::new(sink, ["line", column].into_iter().chain(name))?;
    for (row, density) in evaluation.log_densities.iter().enumerate() {
        csv.integer(data.lines[row]).number(density - shift);
        if let Some(name) = data.names.get(row) {
            csv.text(name);
        }
        csv.end_row()?;
    }
    Ok(())
}
