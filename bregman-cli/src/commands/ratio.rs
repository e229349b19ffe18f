use std::path::PathBuf;

use bregman_io::Run;
use bregman_io::input::Input;
use bregman_io::table::TableOptions;
use bregman_workflow::Result;
use bregman_workflow::jobs::ratio::{self, RatioOptions};

use crate::flags::Flags;
use crate::outputs::{Content, Outputs};
use crate::terminal::{Status, Terminal};

/// Estimate the ratio of two densities from a sample of each
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  bregman ratio deployed.csv training.csv -o weights.csv
  bregman ratio after.csv before.csv --generator kl")]
pub struct Args {
    /// A table from the density on top; - is standard input
    numerator: PathBuf,
    /// A table from the density below, with the same columns in any order
    denominator: PathBuf,
    /// The rows to give the ratio at [default: the denominator's]
    #[arg(long, value_name = "DATA", requires = "output")]
    at: Option<PathBuf>,
    /// Write the ratio at each row
    #[arg(short, long, value_name = "CSV")]
    output: Option<PathBuf>,
    #[command(flatten)]
    options: Flags<RatioOptions>,
    #[command(flatten)]
    table: Flags<TableOptions>,
}

pub fn run(args: Args, terminal: &Terminal, run: &Run) -> Result<Status> {
    let mut outputs = Outputs::new(
        [&args.numerator, &args.denominator]
            .into_iter()
            .chain(&args.at),
    );
    let ratios = outputs.add("--output", &args.output, Content::Table)?;
    terminal.assign_streams(&outputs)?;

    let samples = [
        Input::open(&args.numerator)?,
        Input::open(&args.denominator)?,
    ];
    let at = super::open_optional(&args.at)?;
    let ratio = ratio::run(samples, at, &args.options, &args.table, run)?;
    outputs.write(&ratios, |sink| ratio.write(sink))?;
    outputs.commit()?;
    terminal.report(&ratio, run)
}
