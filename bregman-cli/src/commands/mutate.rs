use std::io::Write;
use std::path::PathBuf;

use bregman_io::Run;
use bregman_workflow::jobs::mutate;
use bregman_workflow::{Outcome, Result};

use crate::outputs::{Content, Outputs};
use crate::terminal::{Status, Terminal};

/// Predict the effects of mutations of an alignment's focus sequence
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  bregman mutate family.npz -o effects.csv --plot effects.svg
  bregman mutate family.npz --mutants assay.csv -o effects.csv")]
pub struct Args {
    /// A model saved by `bregman fit --focus`
    model: PathBuf,
    /// Names such as A42G or A42G:L57P, in a list or a table's column "mutant"; - is standard input
    /// [default: every single mutant]
    #[arg(long, value_name = "CSV")]
    mutants: Option<PathBuf>,
    /// Write each mutant's effect, and its effect if sites were independent
    #[arg(short, long, value_name = "CSV")]
    output: Option<PathBuf>,
    /// Draw a heat map of every single mutant
    #[arg(long, value_name = "SVG")]
    plot: Option<PathBuf>,
}

pub fn run(args: Args, terminal: &Terminal, run: &Run) -> Result<Status> {
    let mut outputs = Outputs::new(args.mutants.iter().chain([&args.model]));
    let table = outputs.add("--output", &args.output, Content::Table)?;
    let plot = outputs.add("--plot", &args.plot, Content::Picture)?;
    terminal.assign_streams(&outputs)?;

    let model = Outcome::open(&args.model, run)?;
    let effects = mutate::run(&model, super::open_optional(&args.mutants)?, run)?;
    outputs.write(&table, |sink| effects.write(sink))?;
    outputs.write(&plot, |sink| -> Result<()> {
        Ok(sink.write_all(effects.plot(run)?.as_bytes())?)
    })?;
    outputs.commit()?;
    terminal.report(&effects, run)
}
