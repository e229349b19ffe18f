use std::path::PathBuf;

use anyhow::Result;

use crate::alignment::{self, Alignment, AlignmentOptions};
use crate::context::{Context, Outcome};
use crate::families;
use crate::input::Input;
use crate::model::{FitOptions, ViewOptions};
use crate::outputs::{Content, Outputs};
use crate::table::TableOptions;

/// Fit a model to a table or an alignment
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  bregman fit survey.csv -o survey.npz --edges edges.csv
  bregman fit survey.csv --method nce --noise mixture:8 --drop id
  bregman fit family.a3m --focus 1 --edges contacts.csv --plot contacts.svg")]
pub struct Args {
    /// A table (delimited text or .npy) or an alignment (FASTA, A2M or A3M), plain or gzipped; - is
    /// standard input
    data: PathBuf,
    /// Save the model, as a NumPy .npz
    #[arg(short, long, value_name = "MODEL.npz")]
    output: Option<PathBuf>,
    #[command(flatten)]
    views: ViewOptions,
    #[command(flatten)]
    options: FitOptions,
    #[command(flatten)]
    table: crate::flags::Flags<TableOptions>,
    #[command(flatten)]
    alignment: crate::flags::Flags<AlignmentOptions>,
    /// Write each record's weight, as --sequence-weights reads them
    #[arg(long, value_name = "FILE", help_heading = "Alignments")]
    save_weights: Option<PathBuf>,
}

pub fn run(args: Args, context: &Context) -> Result<Outcome> {
    args.options.check()?;
    let mut destinations = Outputs::new(
        args.alignment
            .weights_file()
            .into_iter()
            .chain([&args.data]),
    );
    let weights = destinations.add("--save-weights", &args.save_weights, Content::Table)?;
    let output = destinations.add("-o", &args.output, Content::Archive)?;
    let views = args.views.check(&mut destinations)?;
    context.assign_streams(&destinations)?;

    if let Some(model) = args.options.model {
        args.options.check_model(model)?;
        if !model.is_network() {
            views.refuse_for(model)?;
        }
    }

    let input = Input::open(&args.data)?;
    let mut model = if alignment::is_alignment(&input) {
        let mut data = Alignment::read(input, &args.alignment, &args.table, context)?;
        let model =
            families::potts::fit_alignment(&mut data, args.options, &args.alignment, context)?;
        destinations.write(&weights, |sink| data.save_weights(sink))?;
        model
    } else {
        args.alignment.refuse_for_table()?;
        bregman_io::require!(
            weights.is_none(),
            "--save-weights applies to alignments, and the data is a table"
        );
        families::fit(input, args.options, &args.table, context)?
    };
    model.meta.options.extend(args.table.selection());
    destinations.write(&output, |sink| {
        model.save(sink).map_err(crate::context::typed)
    })?;
    views.present(&model, &mut destinations, context)
}
