//! The one table reader.
//!
//! [`read`] gives a [`Table`] of uninterpreted cells. That becomes a [`Dataset`] of binary,
//! categorical or real columns, from which [`Dataset::complete`] removes unusable rows.

mod array;
mod cells;
mod coding;
mod dataset;
mod design;
mod kind;
mod options;
mod raw;
mod selection;
mod text;
mod value;

use std::path::Path;

pub use cells::MISSING;
pub use dataset::{Dataset, Entry};

pub use options::{Decimal, Delimiter, Missing, TableOptions};
pub use raw::Table;
pub use selection::Columns;
pub(crate) use value::truth;

use crate::input::Input;
use crate::{Result, Run, Within, ensure, require};

/// Reads the table at `path`, where `-` is standard input.
pub fn read(path: &Path, options: &TableOptions, columns: Columns, run: &Run) -> Result<Table> {
    read_input(Input::open(path)?, options, columns, run)
}

/// Reads a table from an input that is already open.
pub fn read_input(
    input: Input,
    options: &TableOptions,
    columns: Columns,
    run: &Run,
) -> Result<Table> {
    let name = input.name().to_owned();
    require!(
        options.weights.is_none() || options.sampling_weights.is_none(),
        weights " cannot be used with " sampling_weights
    );
    let mut table = if input.is_npy() {
        array::read(input, options, columns, run).within(name)?
    } else {
        let text = input.into_text(options.encoding.as_deref(), run)?;
        text::read(text, &name, options, columns, run).within(name)?
    };
    ensure!(table.rows() > 0, "{} has no rows of data", table.source());
    table.cells.shrink_to_fit();
    run.memory
        .check_caps(table.coding_bytes(), "coding the table")
        .within(table.source())?;
    Ok(table)
}
