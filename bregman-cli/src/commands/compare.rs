use std::path::PathBuf;

use bregman_io::alignment::AlignmentOptions;
use bregman_io::input::Input;
use bregman_io::table::TableOptions;
use bregman_io::{Run, ensure};
use bregman_workflow::Result;
use bregman_workflow::jobs::compare::{self, CompareOptions};

use crate::flags::Flags;
use crate::outputs::{Content, Outputs};
use crate::terminal::{Status, Terminal};

/// Rank the estimators of a model by their score on held-out rows
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  bregman compare survey.csv
  bregman compare train.csv --test test.csv --methods pseudolikelihood,nce")]
pub struct Args {
    /// A table or an alignment, as for fit; - is standard input
    data: PathBuf,
    /// The rows to score, with the same columns [default: a random fifth of DATA]
    #[arg(long, value_name = "DATA")]
    test: Option<PathBuf>,
    /// Write the table
    #[arg(short, long, value_name = "CSV")]
    output: Option<PathBuf>,
    #[command(flatten)]
    options: Flags<CompareOptions>,
    #[command(flatten)]
    table: Flags<TableOptions>,
    #[command(flatten)]
    alignment: Flags<AlignmentOptions>,
}

pub fn run(args: Args, terminal: &Terminal, run: &Run) -> Result<Status> {
    let inputs = [
        Some(&args.data),
        args.test.as_ref(),
        args.alignment.weights_file(),
    ];
    let mut outputs = Outputs::new(inputs.into_iter().flatten());
    let table = outputs.add("--output", &args.output, Content::Table)?;
    terminal.assign_streams(&outputs)?;

    let inputs = (Input::open(&args.data)?, super::open_optional(&args.test)?);
    let ranking = compare::run(inputs, &args.options, (&args.table, &args.alignment), run)?;
    outputs.write(&table, |sink| ranking.write(sink))?;
    outputs.commit()?;
    let status = terminal.report(&ranking, run)?;
    ensure!(status == Status::Done, "no method gave an estimate");
    Ok(status)
}
