use std::path::Path;

use bregman_core::Samples;

use crate::alignment::{Alignment, AlignmentOptions};
use crate::input::Input;
use crate::table::{self, Columns};
use crate::{Kind, Result, Run, Schema, TableOptions};

/// Reads delimited text, a workbook, an SPSS `.sav` or a NumPy `.npy`, plain or gzipped, as binary, categorical, real or mixed rows.
///
/// The rows have the weights and clusters that the options name. The schema has the label of each
/// state. What was assumed or left out is told to the run's [`Observer`](crate::Observer).
///
/// # Errors
/// If the file cannot be read, is ambiguous or malformed, or does not fit in memory. The message
/// gives the line and column, and the option that settles the matter.
pub fn read_table(
    path: impl AsRef<Path>,
    options: &TableOptions,
    run: &Run,
) -> Result<(Schema, Samples)> {
    let table = table::read(path.as_ref(), options, Columns::all(), run)?;
    let kind = table.shared_kind()?;
    table.note_unknown_orders(run);
    let Some(kind) = kind else {
        let data = table.into_mixed(false, &run.memory)?;
        return data
            .complete(options.missing, run)?
            .into_mixed_samples(None);
    };
    if kind == Kind::Real {
        let data = table
            .into_real(&run.memory)?
            .complete(options.missing, run)?;
        return data.into_samples(Samples::real);
    }
    let data = match kind == Kind::Categorical {
        true => (table.into_categorical()?.complete(options.missing, run)?).without_unused_levels(),
        false => table.into_binary()?.complete(options.missing, run)?,
    };
    data.into_discrete_samples()
}

/// Reads an alignment as categorical rows of weight 1, in which a gap is state 0.
///
/// It may be FASTA, A2M, A3M, Stockholm, Clustal or one sequence a line. As in the command,
/// fragments and gappy columns are left out, and unknown letters are filled in.
///
/// With a `focus`, which is a sequence's name or its position from 1, only the columns where that
/// sequence has a residue are kept.
///
/// # Errors
/// If the file cannot be read, is not aligned, lacks the focus, or does not fit in memory.
pub fn read_alignment(
    path: impl AsRef<Path>,
    focus: Option<&str>,
    run: &Run,
) -> Result<(Schema, Samples)> {
    let options = AlignmentOptions {
        focus: focus.map(str::to_owned),
        ..AlignmentOptions::default()
    };
    let input = Input::open(path.as_ref())?;
    let alignment = Alignment::read(input, &options, &TableOptions::default(), run)?;
    Ok((alignment.schema, alignment.samples))
}
