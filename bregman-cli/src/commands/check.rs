use std::io::Write;
use std::path::PathBuf;

use bregman_io::Run;
use bregman_io::input::Input;
use bregman_io::table::TableOptions;
use bregman_workflow::families::ChainOptions;
use bregman_workflow::jobs::check::{self, CheckOptions};
use bregman_workflow::{Outcome, Result};

use crate::flags::Flags;
use crate::outputs::{Content, Outputs};
use crate::terminal::{Status, Terminal};

/// Compare a saved model's means, covariances and row sums with those of data
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  bregman check survey.npz survey.csv --plot check.svg")]
pub struct Args {
    /// A model saved by `bregman fit`
    model: PathBuf,
    /// A table with the model's columns, in any order, or sequences aligned to it; - is standard input
    data: PathBuf,
    /// Draw the model beside the data
    #[arg(long, value_name = "SVG")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    options: Flags<CheckOptions>,
    #[command(flatten)]
    chains: Flags<ChainOptions>,
    #[command(flatten)]
    table: Flags<TableOptions>,
}

pub fn run(args: Args, terminal: &Terminal, run: &Run) -> Result<Status> {
    let mut outputs = Outputs::new([&args.model, &args.data]);
    let plot = outputs.add("--plot", &args.plot, Content::Picture)?;
    terminal.assign_streams(&outputs)?;

    let model = Outcome::open(&args.model, run)?;
    let data = (Input::open(&args.data)?, &args.table.0);
    let checked = check::run(&model, data, (&args.options, &args.chains), run)?;
    outputs.write(&plot, |sink| sink.write_all(checked.plot().as_bytes()))?;
    outputs.commit()?;
    terminal.report(&checked, run)
}
