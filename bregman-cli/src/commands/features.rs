use std::io::Write;
use std::path::PathBuf;

use bregman_io::Run;
use bregman_io::input::Input;
use bregman_io::table::TableOptions;
use bregman_workflow::Result;
use bregman_workflow::jobs::features::{self, FeatureOptions, Request};

use crate::flags::Flags;
use crate::outputs::{Content, Outputs};
use crate::terminal::{Status, Terminal};

/// Find the directions along which a target varies, from score tensors
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  bregman features wine.csv --target quality --rank 3 -o wine.npz --project features.csv --plot wine.svg")]
pub struct Args {
    /// A table with a target; - is standard input
    data: PathBuf,
    /// The column to predict, by name or position from 1: numbers, or classes if it is text
    #[arg(long, value_name = "COLUMN")]
    target: String,
    /// The number of directions
    #[arg(long, value_name = "K")]
    rank: usize,
    /// Learn the score from these rows instead, which need no target
    #[arg(long, value_name = "DATA")]
    unlabeled: Option<PathBuf>,
    /// Save the directions, their weights and the moments
    #[arg(short, long, value_name = "OUT.npz")]
    output: Option<PathBuf>,
    /// Write each row's features
    #[arg(long, value_name = "CSV")]
    project: Option<PathBuf>,
    /// Draw the target over the first two features
    #[arg(long, value_name = "SVG")]
    plot: Option<PathBuf>,
    /// Project these rows instead of the labelled ones
    #[arg(long, value_name = "DATA", requires = "project")]
    at: Option<PathBuf>,
    #[command(flatten)]
    options: Flags<FeatureOptions>,
    #[command(flatten)]
    table: Flags<TableOptions>,
}

pub fn run(args: Args, terminal: &Terminal, run: &Run) -> Result<Status> {
    let inputs = [
        Some(&args.data),
        args.unlabeled.as_ref(),
        args.at.as_ref(),
        args.options.model_file(),
    ];
    let mut outputs = Outputs::new(inputs.into_iter().flatten());
    let saved = outputs.add("--output", &args.output, Content::Archive)?;
    let projection = outputs.add("--project", &args.project, Content::Table)?;
    let plot = outputs.add("--plot", &args.plot, Content::Picture)?;
    terminal.assign_streams(&outputs)?;

    let request = Request {
        labelled: Input::open(&args.data)?,
        target: &args.target,
        rank: args.rank,
        unlabeled: super::open_optional(&args.unlabeled)?,
        at: super::open_optional(&args.at)?,
        saving: saved.is_some(),
        projecting: projection.is_some() || plot.is_some(),
    };
    let found = features::run(request, &args.options, &args.table, run)?;
    outputs.write(&saved, |sink| found.save(sink))?;
    outputs.write(&projection, |sink| found.write_features(sink))?;
    outputs.write(&plot, |sink| -> Result<()> {
        Ok(sink.write_all(found.plot()?.as_bytes())?)
    })?;
    outputs.commit()?;
    terminal.report(&found.directions, run)
}
