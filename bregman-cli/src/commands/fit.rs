use std::path::PathBuf;

use bregman_io::alignment::{AlignmentOptions, is_alignment};
use bregman_io::input::Input;
use bregman_io::table::TableOptions;
use bregman_io::{Run, require};
use bregman_workflow::settings::Settings;
use bregman_workflow::{Estimation, Job, Result, Spec};

use super::views::ViewArgs;
use crate::flags::Flags;
use crate::outputs::{Content, Outputs};
use crate::terminal::{Status, Terminal};

/// Fit a model to a table or an alignment
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  bregman fit survey.csv -o survey.npz --edges edges.csv
  bregman fit survey.csv --method nce --noise mixture:8 --drop id
  bregman fit family.a3m --focus 1 --edges contacts.csv --plot contacts.svg")]
pub struct Args {
    /// A table (delimited text or .npy) or an alignment (FASTA, A2M, A3M, Stockholm, Clustal or one
    /// sequence a line), plain or gzipped; - is standard input
    data: PathBuf,
    /// Save the model, as a NumPy .npz
    #[arg(short, long, value_name = "MODEL.npz")]
    output: Option<PathBuf>,
    #[command(flatten)]
    views: ViewArgs,
    #[command(flatten)]
    estimation: Flags<Estimation>,
    #[command(flatten)]
    settings: Flags<Settings>,
    #[command(flatten)]
    table: Flags<TableOptions>,
    #[command(flatten)]
    alignment: Flags<AlignmentOptions>,
    /// Write each record's weight, as --sequence-weights reads them
    #[arg(long, value_name = "FILE", help_heading = "Alignments")]
    save_weights: Option<PathBuf>,
}

pub fn run(args: Args, terminal: &Terminal, run: &Run) -> Result<Status> {
    let mut spec = Spec {
        estimation: args.estimation.0,
        settings: args.settings.0,
        table: args.table.0,
        alignment: args.alignment.0,
        ..Spec::default()
    };
    spec.check()?;
    let mut outputs = Outputs::new(
        spec.alignment
            .weights_file()
            .into_iter()
            .chain(args.views.looks.inputs())
            .chain([&args.data]),
    );
    let weights = outputs.add("--save-weights", &args.save_weights, Content::Table)?;
    let saved = outputs.add("--output", &args.output, Content::Archive)?;
    let views = args.views.add_to(&mut outputs)?;
    terminal.assign_streams(&outputs)?;
    if let Some(model) = spec.estimation.model.filter(|model| !model.is_network()) {
        views.refuse_for(model)?;
    }

    let input = Input::open(&args.data)?;
    require!(
        weights.is_none() || is_alignment(&input),
        save_weights " applies to alignments, and the data is a table"
    );
    match is_alignment(&input) {
        true => views.refuse_for_alignment()?,
        false => views.refuse_for_table()?,
    }
    spec.settings.predictability |= views.show_nodes();
    // With no output at all, a job that is too large is more likely a mistake.
    spec.discards_model = saved.is_none() && (views.is_any() || spec.settings.nodewise.is_some());
    let mut job = Job::new(input, &spec, run)?;
    let presentation = job.present(args.views.looks.open()?, run)?;
    let outcome = job.fit(run)?;
    outputs.write(&weights, |sink| job.write_weights(sink))?;
    drop(job);
    outputs.write(&saved, |sink| outcome.save(sink))?;
    views.present((&outcome, presentation), outputs, terminal, run)
}
