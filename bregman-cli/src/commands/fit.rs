use std::path::PathBuf;

use anyhow::Result;

use crate::context::{Context, Outcome};
use crate::families;
use crate::input::Input;
use crate::model::{FitOptions, ViewOptions};
use crate::output::Destinations;
use crate::table::TableOptions;

/// Fit a model to a table
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  bregman fit survey.csv -o survey.npz --edges edges.csv
  bregman fit survey.csv --method nce --noise mixture:8 --drop id")]
pub struct Args {
    /// A table: delimited text or .npy, plain or gzipped; - is standard input
    data: PathBuf,
    /// Save the model, as a NumPy .npz
    #[arg(short, long, value_name = "MODEL.npz")]
    output: Option<PathBuf>,
    #[command(flatten)]
    views: ViewOptions,
    #[command(flatten)]
    options: FitOptions,
    #[command(flatten)]
    table: TableOptions,
}

pub fn run(args: Args, context: &Context) -> Result<Outcome> {
    args.options.check()?;
    let mut destinations = Destinations::new([&args.data]);
    let output = destinations.add_optional(&args.output)?;
    let views = args.views.check(&mut destinations)?;
    context.yield_standard_output(&destinations)?;

    let input = Input::open(&args.data)?;
    let model = families::fit(input, args.options, &args.table, context)?;
    if let Some(output) = output {
        model.save(&output)?;
    }
    views.present(&model, context)
}
