//! The one table reader.
//!
//! [`read`] gives a [`Table`] of uninterpreted cells. That becomes a [`Dataset`] of binary,
//! categorical or real columns, from which [`Dataset::complete`] removes unusable rows.

mod array;
mod cells;
mod coding;
mod dataset;
mod kind;
mod options;
mod raw;
mod selection;
mod text;
mod value;

use std::path::Path;

use anyhow::{Context as _, Result, ensure};

pub use cells::MISSING;
pub use dataset::{Dataset, Entry, Variables};
pub use kind::Kind;
pub use options::{Missing, TableOptions};
pub use raw::Table;
pub use selection::Columns;

use crate::context::Context;
use crate::input::Input;

/// Reads the table at `path`, where `-` is standard input.
pub fn read(
    path: &Path,
    options: &TableOptions,
    columns: Columns,
    context: &Context,
) -> Result<Table> {
    read_input(Input::open(path)?, options, columns, context)
}

/// Reads a table from an input that is already open.
pub fn read_input(
    input: Input,
    options: &TableOptions,
    columns: Columns,
    context: &Context,
) -> Result<Table> {
    let name = input.name().to_owned();
    let table = if input.is_npy() {
        array::read(input, options, columns, context).context(name)?
    } else {
        let text = input.into_text(options.encoding)?;
        text::read(text, &name, options, columns, context).context(name)?
    };
    ensure!(table.rows() > 0, "{} has no rows of data", table.source());
    Ok(table)
}
