use std::path::PathBuf;

use bregman_io::Run;
use bregman_io::input::Input;
use bregman_io::table::TableOptions;
use bregman_workflow::families::ChainOptions;
use bregman_workflow::jobs::eval::{self, EvalOptions};
use bregman_workflow::{Outcome, Result};

use crate::flags::Flags;
use crate::outputs::{Content, Outputs};
use crate::terminal::{Status, Terminal};

/// Score a saved model on other data
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  bregman eval survey.npz held-out.csv -o densities.csv")]
pub struct Args {
    /// A model saved by `bregman fit`
    model: PathBuf,
    /// A table with the model's columns, in any order, sequences aligned to it, or full-length variants of its focus; - is standard input
    data: PathBuf,
    /// Write each row's log-density
    #[arg(short, long, value_name = "CSV")]
    output: Option<PathBuf>,
    #[command(flatten)]
    options: Flags<EvalOptions>,
    #[command(flatten)]
    chains: Flags<ChainOptions>,
    #[command(flatten)]
    table: Flags<TableOptions>,
}

pub fn run(args: Args, terminal: &Terminal, run: &Run) -> Result<Status> {
    let mut outputs = Outputs::new([&args.model, &args.data]);
    let densities = outputs.add("--output", &args.output, Content::Table)?;
    terminal.assign_streams(&outputs)?;

    let model = Outcome::open(&args.model, run)?;
    let data = (Input::open(&args.data)?, &args.table.0);
    let scores = eval::run(&model, data, (&args.options, &args.chains), run)?;
    outputs.write(&densities, |sink| scores.write(sink))?;
    outputs.commit()?;
    terminal.report(&scores, run)
}
