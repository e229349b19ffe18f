//! The one table reader.
//!
//! [`read`] gives a [`Table`], from which all that is not data has been screened. That becomes a
//! [`Dataset`] of binary, categorical, real or mixed columns, from which [`Dataset::complete`] removes
//! unusable rows.

mod array;
mod carried;
mod cells;
mod coding;
mod dataset;
mod design;
mod dictionary;
mod far;
mod frame;
mod kind;
mod mixed;
mod names;
mod numbers;
mod options;
mod order;
mod ranges;
mod raw;
mod screen;
mod selection;
mod spss;
mod tally;
mod text;
mod value;
mod workbook;

use std::path::Path;

pub use carried::Carried;
pub use dataset::{Dataset, Entry};
pub use dictionary::MISSING;
pub(crate) use names::find_column;
pub use options::{Decimal, Delimiter, Missing, TableOptions, Thousands};
pub use raw::{RowLines, Table};
pub use selection::Columns;
pub use text::by_name::{read_groups, read_positions};
pub(crate) use value::truth;

use crate::input::Input;
use crate::{Result, Run, Within, ensure, message, require};

/// Reads the table at `path`, where `-` is standard input.
pub fn read(path: &Path, options: &TableOptions, columns: Columns, run: &Run) -> Result<Table> {
    read_input(Input::open(path)?, options, columns, run)
}

/// Reads a table from an input that is already open.
pub fn read_input(
    mut input: Input,
    options: &TableOptions,
    columns: Columns,
    run: &Run,
) -> Result<Table> {
    let (name, is_array) = (input.name().to_owned(), input.is_npy());
    options.check()?;
    require!(
        options.covariance.is_none() || (columns.matching.is_none() && columns.target.is_none()),
        covariance " applies only to fitting a Gaussian model"
    );
    if options.sheet.is_some() && !is_array && !workbook::is_workbook(&input) {
        run.warn(message!("{name}: " sheet " has no effect, since this is no workbook"));
    }
    let frame = input.frame.take();
    // Names are what tell identifiers and totals from data.
    let is_array = is_array && frame.as_ref().is_none_or(|frame| frame.names.is_none());
    let mut table = if let Some(frame) = frame {
        frame::read(input, frame, options, columns, run).within(name)?
    } else if is_array {
        array::read(input, options, columns, run).within(name)?
    } else if workbook::is_workbook(&input) {
        let sheet = workbook::sheet(input, options.sheet.as_deref(), run).within(&name)?;
        text::read_converted(&sheet, &name, options, columns, run).within(name)?
    } else if spss::is_readable(&input) {
        spss::read(input, options, columns, run).within(name)?
    } else {
        let text = input.into_text(options.encoding.as_deref(), run)?;
        text::read(text, &name, options, columns, run).within(name)?
    };
    ensure!(table.rows() > 0, "{} has no rows of data", table.source());
    table.cells.shrink_to_fit();
    run.memory
        .check_caps(table.coding_bytes(), "coding the table")
        .within(table.source())?;
    table.screen(options, columns.matching, is_array, run)?;
    Ok(table)
}
