use std::num::NonZeroUsize;
use std::path::PathBuf;

use bregman_io::Run;
use bregman_workflow::families::ChainOptions;
use bregman_workflow::jobs::sample::{self, SampleOptions};
use bregman_workflow::{Outcome, Result};

use crate::flags::Flags;
use crate::outputs::{Content, Outputs};
use crate::terminal::{Status, Terminal};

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
    #[command(flatten)]
    options: Flags<SampleOptions>,
    #[command(flatten)]
    chains: Flags<ChainOptions>,
}

pub fn run(args: Args, terminal: &Terminal, run: &Run) -> Result<Status> {
    let mut outputs = Outputs::new([&args.model]);
    let rows = outputs.add("--output", &Some(args.output), Content::Rows)?;
    terminal.assign_streams(&outputs)?;

    let model = Outcome::open(&args.model, run)?;
    let drawn = sample::run(&model, args.rows.get(), (&args.options, &args.chains), run)?;
    outputs.write(&rows, |sink| drawn.write(sink))?;
    outputs.commit()?;
    terminal.report(&drawn, run)
}
