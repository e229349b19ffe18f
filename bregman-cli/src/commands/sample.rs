use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use crate::context::{Context, Outcome};
use crate::families;
use crate::outputs::{Content, Outputs};
use crate::wording::count;

/// Draw rows from a saved model
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  bregman sample survey.npz -n 1000 -o simulated.csv --seed 7")]
pub struct Args {
    /// A model saved by `bregman fit`
    model: PathBuf,
    /// How many rows to draw
    #[arg(short = 'n', long, value_name = "N")]
    rows: NonZeroUsize,
    /// Where to write them: CSV (FASTA for sequences), or .csv or .npy by that name; - is standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

pub fn run(args: Args, context: &Context) -> Result<Outcome> {
    let mut destinations = Outputs::new([&args.model]);
    let output = destinations.add("-o", &Some(args.output.clone()), Content::Rows)?;
    context.assign_streams(&destinations)?;

    let model = families::load(&args.model, context)?;
    model.warn_unless_converged(context);
    let (rows, variables) = (args.rows.get(), &model.meta.variables);
    let cell_bytes = if variables.all_levels().is_empty() {
        8.0
    } else {
        1.0
    };
    // Each row has a weight, and chains are joined into one copy.
    let bytes = rows as f64 * (2.0 * cell_bytes * variables.names().len() as f64 + 8.0);
    (context.memory).check(bytes, format_args!("drawing {}", count(rows, "row")))?;

    let draws = model.fitted.sample(rows, context)?;
    if let (Some(r_hat), false) = (draws.r_hat, draws.is_reliable()) {
        context.warn(format_args!(
            "the Markov chains disagree (R-hat {r_hat:.2}), so the rows may not follow the model"
        ));
    }
    destinations.write(&output, |sink| {
        model
            .fitted
            .write_rows(&draws.samples, variables, sink)
            .map_err(crate::context::typed)
    })?;
    destinations.commit()?;

    let text = || {
        let how = match (draws.r_hat, draws.acceptance) {
            (Some(r_hat), Some(rate)) => {
                format!("from Markov chains (R-hat {r_hat:.3}, acceptance rate {rate:.2})")
            }
            (Some(r_hat), None) => format!("from Markov chains (R-hat {r_hat:.3})"),
            (None, _) => "exactly".into(),
        };
        format!(
            "drew {} {how} into {}",
            count(rows, "row"),
            args.output.display()
        )
    };
    let object = || {
        json!({
            "rows": rows,
            "variables": variables.names().len(),
            "exact": draws.r_hat.is_none(),
            "r_hat": draws.r_hat,
            "acceptance_rate": draws.acceptance,
        })
    };
    context.report(text, object)?;
    Ok(Outcome::Done)
}
