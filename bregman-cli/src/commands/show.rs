use std::path::PathBuf;

use anyhow::{Context as _, Result};

use crate::archive::Archive;
use crate::context::{Context, Outcome};
use crate::model::ViewOptions;
use crate::outputs::Outputs;
use crate::{decomposition, families};

/// Summarise a saved model or decomposition
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  bregman show survey.npz --edges edges.csv")]
pub struct Args {
    /// A file saved by `bregman fit`, `features` or `cp`
    model: PathBuf,
    #[command(flatten)]
    views: ViewOptions,
}

pub fn run(args: Args, context: &Context) -> Result<Outcome> {
    let mut destinations = Outputs::new([&args.model]);
    let views = args.views.check(&mut destinations)?;
    context.assign_streams(&destinations)?;

    let archive = Archive::open(&args.model, &context.memory)?;
    let name = || args.model.display().to_string();
    if decomposition::is_in(&archive) {
        views.refuse_for(archive.kind())?;
        return decomposition::show(archive, context).with_context(name);
    }
    let model = families::from_archive(archive).with_context(name)?;
    (context.memory).check(model.listing_bytes(), "listing the edges")?;
    views.present(&model, &mut destinations, context)
}
