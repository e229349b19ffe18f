use std::path::PathBuf;

use bregman_io::Run;
use bregman_io::input::Input;
use bregman_io::table::TableOptions;
use bregman_workflow::jobs::predict::{self, PredictOptions};
use bregman_workflow::{Outcome, Result};

use crate::flags::Flags;
use crate::outputs::{Content, Outputs};
use crate::terminal::{Status, Terminal};

/// Fill a table's missing cells from a saved network, or predict one of its columns
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  bregman predict study.npz study.csv -o filled.csv
  bregman predict study.npz new.csv --target mood1 -o mood.csv")]
pub struct Args {
    /// A model saved by `bregman fit`
    model: PathBuf,
    /// A table with the model's columns, in any order and with any gaps; - is standard input
    data: PathBuf,
    /// Write the table; - is standard output
    #[arg(short, long, value_name = "CSV", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    options: Flags<PredictOptions>,
    #[command(flatten)]
    table: Flags<TableOptions>,
}

pub fn run(args: Args, terminal: &Terminal, run: &Run) -> Result<Status> {
    let mut outputs = Outputs::new([&args.model, &args.data]);
    let table = outputs.add("--output", &Some(args.output), Content::Table)?;
    terminal.assign_streams(&outputs)?;

    let model = Outcome::open(&args.model, run)?;
    let data = (Input::open(&args.data)?, &args.table.0);
    let predicted = predict::run(&model, data, &args.options, run)?;
    outputs.write(&table, |sink| predicted.write(sink))?;
    outputs.commit()?;
    terminal.report(&predicted, run)
}
