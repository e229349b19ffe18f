use std::path::PathBuf;

use anyhow::Result;

use crate::context::{Context, Outcome};
use crate::families;
use crate::model::ViewOptions;
use crate::output::Destinations;

/// Summarise a saved model
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  bregman show survey.npz --edges edges.csv")]
pub struct Args {
    /// A model saved by `bregman fit`
    model: PathBuf,
    #[command(flatten)]
    views: ViewOptions,
}

pub fn run(args: Args, context: &Context) -> Result<Outcome> {
    let mut destinations = Destinations::new([&args.model]);
    let views = args.views.check(&mut destinations)?;
    context.yield_standard_output(&destinations)?;
    views.present(&families::load(&args.model, context)?, context)
}
