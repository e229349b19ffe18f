//! SPSS files. The cases become text, in which the declared missing codes are missing cells.

use std::io::Cursor;
use std::panic::{AssertUnwindSafe, catch_unwind};

use ambers::{MissingSpec, SpssMetadata};
use arrow::array::{Array, AsArray};
use arrow::datatypes::{DurationMicrosecondType, Float64Type};
use arrow::util::display::array_value_to_string;

use super::options::TableOptions;
use super::raw::Table;
use super::selection::{Columns, check_width};
use super::text::{self, Converted};
use crate::input::{Input, Watch};
use crate::limits::WORKBOOK_BYTES;
use crate::wording::{count, quoted};
use crate::{Error, Result, Run, bad_input, ensure};

/// Few, since a case may be very wide.
const BATCH_ROWS: usize = 64;

/// Whether it is little-endian and not packed by zlib. ambers does not swap the bytes of cases, and
/// allocates whatever size a zlib block claims.
pub fn is_readable(input: &Input) -> bool {
    let layout_and_packing = input.head().get(64..76);
    input.head().starts_with(b"$FL2")
        && matches!(
            layout_and_packing,
            Some([2 | 3, 0, 0, 0, _, _, _, _, 0 | 1, 0, 0, 0])
        )
}

fn damaged(error: impl std::fmt::Display) -> Error {
    bad_input!("the SPSS file is damaged or cut short ({error})")
}

pub fn read(input: Input, options: &TableOptions, columns: Columns, run: &Run) -> Result<Table> {
    let source = input.name().to_owned();
    let bytes = input.into_vec(WORKBOOK_BYTES, run)?;
    run.memory
        .check(2.0 * bytes.len() as f64, "reading the SPSS file")?;
    let (cases, dictionary, declared) = convert(&bytes, run)?;
    drop(bytes);
    for warning in &dictionary.warnings {
        run.warn(format!("{source}: {warning}"));
    }
    if declared > 0 {
        let cells = count(declared, "cell");
        run.notice(format!(
            "{source}: took {cells} for missing, by the codes that it declares"
        ));
    }
    let options = TableOptions {
        header: None,
        header_rows: Some(1),
        skip: None,
        ..options.clone()
    };
    let mut table = text::read_converted(&cases, &source, &options, columns, run)?;
    describe(&mut table, &dictionary)?;
    if let Some(target) = &mut table.target {
        describe(target, &dictionary)?;
    }
    Ok(table)
}

/// Gives the columns their value labels, and keeps the weights from becoming a variable.
fn describe(table: &mut Table, dictionary: &SpssMetadata) -> Result<()> {
    for (name, about) in table.origin.names.iter().zip(&mut table.about) {
        ensure!(
            dictionary.weight_variable.as_ref() != Some(name) || about.is_wanted,
            "its cases are weighted by " (quoted(name)) "; pass " sampling_weights="{name}" ", or "
            weights="{name}" " if they are counts, or " drop="{name}"
        );
        for (code, label) in dictionary
            .variable_value_labels
            .get(name)
            .into_iter()
            .flatten()
        {
            if let ambers::Value::Numeric(code) = code {
                about.value_labels.push((*code, label.trim().to_owned()));
            }
        }
    }
    Ok(())
}

/// ambers panics on a few damaged dictionaries, such as one with a label of length -1.
fn guarded<T>(call: impl FnOnce() -> ambers::error::Result<T>) -> Result<T> {
    let result =
        catch_unwind(AssertUnwindSafe(call)).map_err(|_| damaged("a record is malformed"))?;
    result.map_err(damaged)
}

/// The names and cases, the dictionary, and the number of cells with a missing code.
fn convert(bytes: &[u8], run: &Run) -> Result<(Converted, SpssMetadata, usize)> {
    let mut scanner = guarded(|| ambers::scan_sav_from_reader(Cursor::new(bytes), BATCH_ROWS))?;
    let dictionary = scanner.metadata().clone();
    let names = &dictionary.variable_names;
    check_width(names.len())?;
    ensure!(!names.is_empty(), "it has no variables");
    let codes = |name: &String| {
        dictionary
            .variable_missing_values
            .get(name)
            .map_or(&[][..], Vec::as_slice)
    };
    let codes = Vec::from_iter(names.iter().map(codes));
    let (mut text, watch, mut declared) = (Converted::default(), Watch::new(run), 0);
    names
        .iter()
        .try_for_each(|name| text.push(name, &run.memory))?;
    text.end_row();
    while let Some(batch) = guarded(|| scanner.next_batch())? {
        watch.report(text.text.len(), None, BATCH_ROWS * names.len())?;
        for row in 0..batch.num_rows() {
            for (column, codes) in batch.columns().iter().zip(&codes) {
                let cell = cell(column, row, codes)?;
                declared += usize::from(cell.is_none());
                // An empty cell could be given a meaning by the option `blank`.
                text.push(cell.as_deref().unwrap_or("."), &run.memory)?;
            }
            text.end_row();
        }
    }
    let found = scanner.rows_read();
    match dictionary.number_rows {
        Some(stated) if stated > 0 && stated != found as i64 => Err(damaged(format!(
            "it has {found} cases, and states {stated}"
        ))),
        _ => Ok((text, dictionary, declared)),
    }
}

/// A cell as text, or `None` if it holds one of the `codes`.
fn cell(column: &dyn Array, row: usize, codes: &[MissingSpec]) -> Result<Option<String>> {
    if column.is_null(row) {
        return Ok(Some(String::new()));
    }
    if let Some(numbers) = column.as_primitive_opt::<Float64Type>() {
        let number = numbers.value(row);
        let is_code = |code: &MissingSpec| match *code {
            MissingSpec::Value(code) => number == code,
            MissingSpec::Range { lo, hi } => (lo..=hi).contains(&number),
            MissingSpec::StringValue(_) => false,
        };
        return Ok((!codes.iter().any(is_code)).then(|| Converted::number(number)));
    }
    if let Some(times) = column.as_primitive_opt::<DurationMicrosecondType>() {
        return Ok(Some(Converted::number(times.value(row) as f64 / 1e6)));
    }
    let text = array_value_to_string(column, row).map_err(damaged)?;
    let is_code = |code: &MissingSpec| matches!(code, MissingSpec::StringValue(own) if own.trim() == text.trim());
    Ok((!codes.iter().any(is_code)).then_some(text))
}
