mod entrants;
mod report;

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::context::{Context, Outcome};
use crate::outputs::{Content, Outputs};
use crate::table::TableOptions;
use entrants::Settings;

/// Rank the estimators of a model by their score on held-out rows
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  bregman compare survey.csv
  bregman compare train.csv --test test.csv --methods pseudolikelihood,nce")]
pub struct Args {
    /// A table: delimited text or .npy, plain or gzipped; - is standard input
    data: PathBuf,
    /// The rows to score, with the same columns [default: a random fifth of DATA]
    #[arg(long, value_name = "DATA")]
    test: Option<PathBuf>,
    /// Write the table
    #[arg(short, long, value_name = "CSV")]
    output: Option<PathBuf>,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    table: crate::flags::Flags<TableOptions>,
}

pub fn run(args: Args, context: &Context) -> Result<Outcome> {
    args.settings.check()?;
    let mut destinations = Outputs::new([&args.data].into_iter().chain(&args.test));
    let output = destinations.add("-o", &args.output, Content::Table)?;
    context.assign_streams(&destinations)?;

    let (data, test) = (args.data.as_path(), args.test.as_deref());
    let ranking = entrants::compare(data, test, &args.settings, &args.table, context)?;
    destinations.write(&output, |sink| {
        ranking.write(sink).map_err(crate::context::typed)
    })?;
    destinations.commit()?;
    ranking.warn(context);
    context.report(|| ranking.text(), || ranking.object())?;
    ensure!(ranking.has_winner(), "no method gave an estimate");
    Ok(Outcome::Done)
}
