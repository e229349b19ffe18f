use std::io::Write;
use std::path::PathBuf;

use bregman_io::Run;
use bregman_io::input::Input;
use bregman_io::table::TableOptions;
use bregman_workflow::jobs::difference::{self, DifferenceOptions};
use bregman_workflow::settings::Settings;
use bregman_workflow::{Estimation, Result, Spec};

use super::looks::LookArgs;
use crate::flags::Flags;
use crate::outputs::{Content, Outputs};
use crate::terminal::{Status, Terminal};

/// Test whether the networks of two or more groups of rows differ
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  bregman difference study.csv --by clinic --edges edges.csv --plot clinics.svg
  bregman difference visits.csv --by visit --paired patient --l1 ebic")]
pub struct Args {
    /// A table, as for fit, with a column of groups; - is standard input
    data: PathBuf,
    /// Write each pair's weight in every group, and the test of their difference
    #[arg(long, value_name = "CSV")]
    edges: Option<PathBuf>,
    /// Draw the groups' networks side by side
    #[arg(long, value_name = "SVG")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    looks: LookArgs,
    #[command(flatten)]
    options: Flags<DifferenceOptions>,
    #[command(flatten)]
    estimation: Flags<Estimation>,
    #[command(flatten)]
    settings: Flags<Settings>,
    #[command(flatten)]
    table: Flags<TableOptions>,
}

pub fn run(args: Args, terminal: &Terminal, run: &Run) -> Result<Status> {
    let spec = Spec {
        estimation: args.estimation.0,
        settings: args.settings.0,
        table: args.table.0,
        ..Spec::default()
    };
    let mut outputs = Outputs::new(args.looks.inputs().chain([&args.data]));
    let edges = outputs.add("--edges", &args.edges, Content::Table)?;
    let plot = outputs.add("--plot", &args.plot, Content::Picture)?;
    let layout = args.looks.add_to(&mut outputs)?;
    terminal.assign_streams(&outputs)?;

    let inputs = (Input::open(&args.data)?, args.looks.open()?);
    let compared = difference::run(inputs, &args.options, &spec, run)?;
    outputs.write(&edges, |sink| compared.write_edges(sink))?;
    outputs.write(&plot, |sink| sink.write_all(compared.plot().as_bytes()))?;
    outputs.write(&layout, |sink| compared.write_layout(sink))?;
    outputs.commit()?;
    terminal.report(&compared, run)
}
