use std::io::Write;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use bregman_io::Run;
use bregman_io::input::Input;
use bregman_workflow::Result;
use bregman_workflow::jobs::cp::{self, CpOptions};

use crate::flags::Flags;
use crate::outputs::{Content, Outputs};
use crate::terminal::{Status, Terminal};

/// Decompose a tensor into a sum of rank-one terms (CP, or PARAFAC)
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  bregman cp spectra.npy --rank 3 -o spectra.npz
  bregman cp spectra.npy --rank 1:8 --nonnegative --plot spectra.svg")]
pub struct Args {
    /// A NumPy array of any order, in which NaN is a missing entry; - is standard input
    #[arg(value_name = "TENSOR.npy")]
    tensor: PathBuf,
    /// The number of components, or a range such as 1:8 to choose it from
    #[arg(long, value_name = "R", value_parser = cp::parse_ranks)]
    rank: RangeInclusive<usize>,
    /// Draw the factors
    #[arg(long, value_name = "SVG")]
    plot: Option<PathBuf>,
    /// Save the weights and factors
    #[arg(short, long, value_name = "OUT.npz")]
    output: Option<PathBuf>,
    #[command(flatten)]
    options: Flags<CpOptions>,
}

pub fn run(args: Args, terminal: &Terminal, run: &Run) -> Result<Status> {
    let mut outputs = Outputs::new([&args.tensor]);
    let saved = outputs.add("--output", &args.output, Content::Archive)?;
    let plot = outputs.add("--plot", &args.plot, Content::Picture)?;
    terminal.assign_streams(&outputs)?;

    let factors = cp::run(Input::open(&args.tensor)?, args.rank, &args.options, run)?;
    outputs.write(&saved, |sink| factors.save(sink))?;
    outputs.write(&plot, |sink| sink.write_all(factors.plot().as_bytes()))?;
    outputs.commit()?;
    terminal.report(&factors, run)
}
