//! Splitting lines into cells.
//!
//! This goes beyond RFC 4180 where real files do: padding around quotes, and runs of spaces as
//! one delimiter.

use std::io::Read;

use crate::input::Lines;
use crate::limits::{COLUMNS, LINE_BYTES};
use crate::table::options::Delimiter;
use crate::table::selection::check_width;
use crate::{Result, bail, ensure};

/// The cells of one row, unquoted and trimmed.
#[derive(Debug, Default, Clone)]
pub struct Record {
    /// The line on which the row starts.
    pub line: usize,
    /// The cells, with one byte between neighbours.
    text: String,
    /// Where each cell starts, and where one more would. Entries past `len` are left over.
    starts: Vec<u32>,
    len: usize,
}

impl Record {
    pub fn len(&self) -> usize {
        self.len
    }

    /// The cell at `index`, which is empty past the end.
    #[inline(always)]
    pub fn cell(&self, index: usize) -> &str {
        if index >= self.len {
            return "";
        }
        let cell = &self.text[self.starts[index] as usize..self.starts[index + 1] as usize - 1];
        let is_visible = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_graphic);
        if is_visible(cell.as_bytes().first()) && is_visible(cell.as_bytes().last()) {
            return cell;
        }
        cell.trim()
    }

    pub fn cells(&self) -> impl DoubleEndedIterator<Item = &str> + ExactSizeIterator {
        (0..self.len()).map(|index| self.cell(index))
    }

    /// The number of cells up to the last that is not empty.
    pub fn filled_len(&self) -> usize {
        self.cells()
            .rposition(|cell| !cell.is_empty())
            .map_or(0, |last| last + 1)
    }

    /// Splits the current line, and takes in further lines while a quote is open.
    pub fn read(&mut self, lines: &mut Lines<impl Read>, delimiter: Delimiter) -> Result<()> {
        self.line = lines.number();
        self.text.clear();
        let line = lines.text()?;
        if delimiter == Delimiter::Space || line.contains('"') {
            return self.read_quoted(lines, delimiter);
        }
        self.text.push_str(line);
        if self.starts.len() < line.len() + 2 {
            self.starts.resize(line.len() + 2, 0);
        }
        // Without a branch, which cells of uneven length would mispredict.
        let (starts, mark, mut len) = (&mut self.starts[..], delimiter.byte(), 1);
        for (next, byte) in (1..).zip(line.bytes()) {
            starts[len] = next;
            len += usize::from(byte == mark);
        }
        starts[len] = line.len() as u32 + 1;
        self.len = len;
        self.check_width()
    }

    fn read_quoted(&mut self, lines: &mut Lines<impl Read>, delimiter: Delimiter) -> Result<()> {
        let by_spaces = delimiter == Delimiter::Space;
        let ends_cell = |c: char| c == char::from(delimiter.byte()) || (by_spaces && c == '\t');
        let is_padding = |c: char| (c == ' ' || c == '\t') && (by_spaces || !ends_cell(c));
        self.len = 0;
        self.starts.clear();
        self.starts.push(0);
        let mut rest = lines.text()?;
        loop {
            rest = rest.trim_start_matches(is_padding);
            if by_spaces && rest.is_empty() {
                return Ok(());
            }
            if let Some(inside) = rest.strip_prefix('"') {
                rest = inside;
                loop {
                    let Some((part, after)) = rest.split_once('"') else {
                        self.text.extend([rest, "\n"]);
                        self.continue_quote(lines)?;
                        rest = lines.text()?;
                        continue;
                    };
                    self.text.push_str(part);
                    rest = after.strip_prefix('"').unwrap_or(after);
                    if rest.len() == after.len() {
                        break;
                    }
                    self.text.push('"');
                }
                let tail = &rest[..rest.find(ends_cell).unwrap_or(rest.len())];
                // Otherwise two stray quotes would swallow the rows between them.
                ensure!(
                    lines.number() == self.line || tail.trim().is_empty(),
                    "line {}: a quote is not closed where its cell ends",
                    self.line
                );
            }
            let end = rest.find(ends_cell);
            self.text.push_str(&rest[..end.unwrap_or(rest.len())]);
            self.text.push(',');
            self.starts.push(self.text.len() as u32);
            self.len += 1;
            self.check_width()?;
            match end {
                Some(end) => rest = &rest[end + 1..],
                None => return Ok(()),
            }
        }
    }

    fn continue_quote(&self, lines: &mut Lines<impl Read>) -> Result<()> {
        if self.text.len() > LINE_BYTES || !lines.advance()? {
            bail!(
                "line {}, column {}: a quote is never closed",
                self.line,
                self.len() + 1
            );
        }
        Ok(())
    }

    /// Leaves room for row labels and a trailing delimiter.
    fn check_width(&self) -> Result<()> {
        if self.len() > COLUMNS + 2 {
            check_width(self.len())
        } else {
            Ok(())
        }
    }
}
