//! Tables saved as delimited text.

mod asides;
pub(super) mod by_name;
mod converted;
mod decimal;
mod header;
mod layout;
mod preview;
mod record;

use std::io::{Cursor, Read};

use self::asides::Role;
pub use self::converted::Converted;
use self::decimal::DecimalMarks;
use self::layout::{Layout, ragged};
use self::preview::{Preview, is_fence};
use self::record::Record;
use super::carried::Carried;
use super::cells::Cells;
use super::design::Design;
use super::options::{Delimiter, TableOptions};
use super::raw::{RowLines, Table};
use super::selection::{Columns, Selection};
use super::value::{Value, is_mark, is_padded};
use crate::input::Lines;
use crate::limits::Memory;
use crate::wording::count;
use crate::{Kind, Result, Run, Within};

/// A table has no more rows of means and the like at its foot.
const MOST_SUMMARIES: usize = 16;

pub fn read(
    mut text: impl Read,
    source: &str,
    options: &TableOptions,
    columns: Columns,
    run: &Run,
) -> Result<Table> {
    if !options.transpose {
        return read_rows(&mut text, source, options, columns, run);
    }
    let turned = Converted::transpose(text, options, &run.memory)?;
    let options = TableOptions {
        delimiter: Some(turned.delimiter),
        skip: None,
        ..options.clone()
    };
    read_rows(&mut &turned.text[..], source, &options, columns, run).within("once transposed")
}

pub fn read_converted(
    converted: &Converted,
    source: &str,
    options: &TableOptions,
    columns: Columns,
    run: &Run,
) -> Result<Table> {
    let options = TableOptions {
        delimiter: Some(converted.delimiter),
        ..options.clone()
    };
    read(&converted.text[..], source, &options, columns, run)
}

fn read_rows(
    mut text: &mut dyn Read,
    source: &str,
    options: &TableOptions,
    columns: Columns,
    run: &Run,
) -> Result<Table> {
    let (preview, seen) = Preview::read(&mut text, options.skip.unwrap_or(0), &run.memory)?;
    let layout = Layout::recognise(&preview, options)?;
    for note in &layout.notes {
        run.notice(format_args!("{source}: {note}"));
    }
    let delimiter = layout.delimiter;
    let labels = layout.cells.start() - layout.heading.width;
    let selection = Selection::new(source, layout.heading, options, columns, run)?;
    let levels = columns
        .matching
        .map_or(&[][..], |schema| schema.all_levels());
    let is_written = |(column, &position): (usize, &usize)| {
        let labels = levels.get(column).map_or(&[][..], Vec::as_slice);
        selection.declared(position) == Some(Kind::Categorical)
            || labels.iter().any(|label| is_padded(label))
    };
    let mut asides = layout.asides;
    let mut rows = Rows {
        blank: options.blank.as_deref().unwrap_or_default(),
        keeps_marks: options.suspects_are_data()
            || levels.iter().flatten().any(|label| is_mark(label)),
        as_written: selection
            .variables
            .iter()
            .enumerate()
            .map(is_written)
            .collect(),
        lines: RowLines::new("line"),
        cells: Cells::new(selection.variables.len()),
        design: Design::default(),
        target: Cells::new(1),
        carried: selection.carried(labels),
        marks: DecimalMarks::new(options, delimiter, layout.thousands, *layout.cells.start()),
        selection: &selection,
        labels,
        memory: &run.memory,
    };
    let width = *layout.cells.start();
    let digits_suffice = selection.apart().is_empty() && rows.carried.is_none();
    let skips_empty_rows = (rows.blank.is_empty() || is_mark(rows.blank)) && rows.carried.is_none();

    let mut lines = Lines::new(Cursor::new(seen).chain(text));
    let (mut record, mut empty_rows, mut blank_rows) = (Record::default(), 0, 0);
    // Rows that sum the table up, unless more data follow them.
    let mut summaries: Vec<Record> = Vec::new();
    while lines.advance()? {
        let line = lines.bytes();
        if lines.number() < layout.first_data_line || line.is_empty() {
            continue;
        }
        if digits_suffice
            && summaries.is_empty()
            && let Some(line) = digit_cells(line, delimiter, labels, width)
        {
            rows.push_digits(line, lines.number())?;
        } else if !is_fence(line) {
            record.read(&mut lines, delimiter)?;
            match record.filled_len() {
                0 if skips_empty_rows || !layout.cells.contains(&record.len()) => {
                    empty_rows += usize::from(record.len() > 1);
                }
                filled if filled > width || !layout.cells.contains(&record.len()) => {
                    match asides.role(&record) {
                        Role::Header => asides.header_lines.push(record.line),
                        _ => return Err(ragged(&record, width)),
                    }
                }
                filled => match asides.role(&record) {
                    Role::Header => asides.header_lines.push(record.line),
                    Role::Total => asides.total_lines.push(record.line),
                    Role::Summary if summaries.len() < MOST_SUMMARIES => {
                        summaries.push(record.clone())
                    }
                    _ => {
                        summaries.drain(..).try_for_each(|held| rows.push(&held))?;
                        blank_rows += usize::from(filled == 0);
                        rows.push(&record)?;
                    }
                },
            }
        }
    }
    asides
        .total_lines
        .extend(summaries.iter().map(|record| record.line));
    let skipped = (empty_rows > 0).then(|| format!("skipped {}", count(empty_rows, "empty row")));
    let kept =
        (blank_rows > 0).then(|| format!("kept {} as answers", count(blank_rows, "empty row")));
    for note in asides.notes().chain(skipped).chain(kept) {
        run.notice(format_args!("{source}: {note}"));
    }
    rows.marks.finish()?;
    let Rows {
        lines,
        cells,
        design,
        target,
        carried,
        ..
    } = rows;
    Ok(Table {
        carried,
        ..selection.into_table(lines, cells, design, target, &run.memory)
    })
}

/// The line after its label, if all its other cells are single digits: the fast path.
#[inline]
fn digit_cells(line: &[u8], delimiter: Delimiter, labels: usize, width: usize) -> Option<&[u8]> {
    let start = line
        .len()
        .checked_sub((2 * (width - labels)).checked_sub(1)?)?;
    let (label, digits) = line.split_at(start);
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-.".contains(byte);
    let label_fits = match label {
        [] => labels == 0,
        [b'"', name @ .., b'"', end] | [name @ .., end] => {
            labels == 1 && *end == delimiter.byte() && !name.is_empty() && name.iter().all(is_plain)
        }
    };
    let (pairs, last) = digits.as_chunks::<2>();
    // A digit and its delimiter make a 16-bit number in a range of ten.
    let zero = u16::from_le_bytes([b'0', delimiter.byte()]);
    let is_digit_cell = |&pair| u16::from_le_bytes(pair).wrapping_sub(zero) < 10;
    let fits = label_fits
        && last[0].is_ascii_digit()
        && pairs
            .iter()
            .fold(true, |all, pair| all & is_digit_cell(pair));
    fits.then_some(digits)
}

/// The rows read so far.
struct Rows<'a> {
    lines: RowLines,
    cells: Cells,
    design: Design,
    target: Cells,
    carried: Option<Carried>,
    marks: DecimalMarks,
    selection: &'a Selection,
    /// 1 if the first cell is a row label, else 0.
    labels: usize,
    /// What an empty cell stands for.
    blank: &'a str,
    /// Whether marks such as NA are read as text, since they may be levels.
    keeps_marks: bool,
    /// For each variable, whether 1.10 is a label of its own.
    as_written: Vec<bool>,
    memory: &'a Memory,
}

impl Rows<'_> {
    #[inline]
    fn push_digits(&mut self, digits: &[u8], line: usize) -> Result<()> {
        self.cells.reserve(1, self.memory)?;
        if self.selection.is_everything {
            let (pairs, last) = digits.as_chunks::<2>();
            let digit = |&pair| (u16::from_le_bytes(pair) & 0xf) as u8;
            self.cells.push_digits(pairs.iter().map(digit));
            self.cells.push_digits(last.iter().map(|byte| byte & 0xf));
        } else {
            let positions = self.selection.variables.iter();
            self.cells
                .push_digits(positions.map(|&j| digits[2 * j] & 0xf));
        }
        self.lines.reserve(self.memory)?;
        self.lines.push(line);
        Ok(())
    }

    fn push(&mut self, record: &Record) -> Result<()> {
        let (selection, memory, line) = (self.selection, self.memory, record.line);
        let cell = |position: usize| record.cell(self.labels + position);
        let place = |position| format!("line {line}, {}", selection.describe(position));
        self.cells.reserve(1, memory)?;
        for (column, &position) in selection.variables.iter().enumerate() {
            // The closure would cost a call for each cell.
            let text = match record.cell(self.labels + position) {
                "" => self.blank,
                text => text,
            };
            if self.cells.push_known(column, text) {
                continue;
            }
            let value = match self.marks.parse(text, line, position) {
                None if self.keeps_marks && !text.is_empty() => Some(Value::Text(text)),
                Some(_) if self.as_written[column] && is_padded(text) => Some(Value::Text(text)),
                value => value,
            };
            if let Err(error) = self.cells.push_spelt(column, text, value, memory) {
                return Err(error.within(place(position)));
            }
        }
        if let Some(carried) = &mut self.carried {
            carried.push(|place| record.cell(place), memory)?;
        }
        let mut parse = |text, position| self.marks.parse(text, line, position);
        if let Some(position) = selection.weights {
            let pushed = self
                .design
                .push_weight(parse(cell(position), position), memory);
            pushed.map_err(|error| error.within(place(position)))?;
        }
        if let Some(position) = selection.cluster {
            let pushed = self.design.push_cluster(cell(position), memory);
            pushed.map_err(|error| error.within(place(position)))?;
        }
        if let Some(position) = selection.target {
            self.target.reserve(1, memory)?;
            let pushed = self.target.push(0, parse(cell(position), position), memory);
            pushed.map_err(|error| error.within(place(position)))?;
        }
        self.lines.reserve(self.memory)?;
        self.lines.push(line);
        Ok(())
    }
}
