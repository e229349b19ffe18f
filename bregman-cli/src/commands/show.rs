use std::path::PathBuf;

use bregman_io::archive::Archive;
use bregman_io::{Run, Within};
use bregman_workflow::{Outcome, Presentation, Result, decomposition};

use super::views::ViewArgs;
use crate::outputs::Outputs;
use crate::terminal::{Status, Terminal};

/// Summarise a saved model or decomposition
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  bregman show survey.npz --edges edges.csv")]
pub struct Args {
    /// A file saved by `bregman fit`, `features` or `cp`
    model: PathBuf,
    #[command(flatten)]
    views: ViewArgs,
}

pub fn run(args: Args, terminal: &Terminal, run: &Run) -> Result<Status> {
    let mut outputs = Outputs::new(args.views.looks.inputs().chain([&args.model]));
    let views = args.views.add_to(&mut outputs)?;
    terminal.assign_streams(&outputs)?;

    let archive = Archive::open(&args.model, &run.memory)?;
    let name = args.model.display().to_string();
    if decomposition::is_in(&archive) {
        views.refuse_for(archive.kind())?;
        return terminal.report(&*decomposition::load(archive, run).within(name)?, run);
    }
    let outcome = Outcome::from_archive(archive).within(name)?;
    let presentation = Presentation::read(args.views.looks.open()?, outcome.schema().names(), run)?;
    views.present((&outcome, presentation), outputs, terminal, run)
}
