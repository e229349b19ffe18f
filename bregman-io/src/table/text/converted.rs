//! Cells from another format or another order, as text that the one reader can take.

use std::io::{Cursor, Read};

use super::preview::{Preview, is_fence, is_remark};
use super::record::Record;
use crate::input::Lines;
use crate::table::cells::JOB;
use crate::table::options::{Delimiter, TableOptions};
use crate::table::selection::check_width;
use crate::{Memory, Result, bail, ensure};

/// Text with a line for each row.
#[derive(Debug)]
pub struct Converted {
    pub text: Vec<u8>,
    pub delimiter: Delimiter,
    starts_row: bool,
}

impl Default for Converted {
    fn default() -> Self {
        Self {
            text: Vec::new(),
            delimiter: Delimiter::Comma,
            starts_row: true,
        }
    }
}

impl Converted {
    /// A number in digits that read back exactly, and whose point cannot be taken to group thousands.
    pub fn number(number: f64) -> String {
        match number.fract() == 0.0 && number.abs() < 1e15 {
            true => (number as i64).to_string(),
            false => format!("{number:e}"),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    pub fn push(&mut self, cell: &str, memory: &Memory) -> Result<()> {
        memory.grow(&mut self.text, 2 * cell.len() + 4, JOB)?;
        if !std::mem::take(&mut self.starts_row) {
            self.text.push(self.delimiter.byte());
        }
        if !cell.contains([',', ';', '\t', '"', '\n', '\r', '\0', '#', '`']) {
            self.text.extend_from_slice(cell.as_bytes());
            return Ok(());
        }
        let cell = cell.replace(['\n', '\r', '\0'], " ").replace('"', "\"\"");
        // The space keeps a last backslash from escaping the quote, and is trimmed as padding.
        let end = if cell.ends_with('\\') { " \"" } else { "\"" };
        self.text.extend(["\"", &cell, end].concat().bytes());
        Ok(())
    }

    pub fn end_row(&mut self) {
        self.text.push(b'\n');
        self.starts_row = true;
    }

    /// A table with its rows as columns.
    pub fn transpose(mut text: impl Read, options: &TableOptions, memory: &Memory) -> Result<Self> {
        let skip = options.skip.unwrap_or(0);
        let (preview, seen) = Preview::read(&mut text, skip, memory)?;
        let (delimiter, _, width) = preview.split(options.delimiter)?;
        let mut lines = Lines::new(Cursor::new(seen).chain(text));
        let (mut rows, mut held) = (Vec::new(), 0.0);
        while lines.advance()? {
            let line = lines.bytes();
            if lines.number() <= skip || is_fence(line) || (rows.is_empty() && is_remark(line)) {
                continue;
            }
            held += 5.0 * line.len() as f64 + 100.0;
            memory.check(held, JOB)?;
            let mut row = Record::default();
            row.read(&mut lines, delimiter)?;
            // R writes no name above the row labels.
            let shift = usize::from(rows.is_empty() && row.len() + 1 == width);
            if row.filled_len() > 0 {
                if row.len() + shift != width {
                    let (line, cells) = (row.line, row.len());
                    bail!("line {line} has {cells} cells where the table has {width}; " skip " passes over titles");
                }
                rows.push((row, shift));
                check_width(rows.len() - 1)?;
            }
        }
        ensure!(!rows.is_empty(), "it has no rows of data");
        let mut turned = Self::default();
        // Semicolons say what the decimal mark is.
        if delimiter == Delimiter::Semicolon {
            turned.delimiter = delimiter;
        }
        for index in 0..width {
            for (row, shift) in &rows {
                turned.push(
                    index.checked_sub(*shift).map_or("", |at| row.cell(at)),
                    memory,
                )?;
            }
            turned.end_row();
        }
        Ok(turned)
    }
}
