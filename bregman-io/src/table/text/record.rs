//! Splitting lines into cells.
//!
//! This goes beyond RFC 4180 where real files do: padding around quotes, and runs of spaces as
//! one delimiter.

use std::io::Read;

use crate::input::Lines;
use crate::limits::LINE_BYTES;
use crate::table::options::Delimiter;
use crate::{Result, bail, ensure};

/// The cells of one row, unquoted and trimmed.
#[derive(Debug, Default, Clone)]
pub struct Record {
    /// The line on which the row starts.
    pub line: usize,
    pub last_line: usize,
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
        (self.line, self.last_line) = (lines.number(), lines.number());
        self.text.clear();
        let line = lines.text()?;
        if delimiter == Delimiter::None {
            self.starts.clear();
            self.starts.push(0);
            for character in line.trim().chars() {
                self.text.extend([character, ',']);
                self.starts.push(self.text.len() as u32);
            }
            self.len = self.starts.len() - 1;
            return Ok(());
        }
        if delimiter == Delimiter::Space || line.contains('"') {
            let mut marks = Vec::new();
            self.read_quoted(lines, delimiter, &mut marks)?;
            self.last_line = lines.number();
            return self.refuse_swallowed_rows(&marks);
        }
        self.text.push_str(line);
        if self.starts.len() < line.len() + 2 {
            self.starts.resize(line.len() + 2, 0);
        }
        // A branch for each byte would be mispredicted where cells are of uneven length.
        let (starts, mark, mut len) = (&mut self.starts[..], delimiter.byte(), 1);
        let ((blocks, rest), mut next) = (line.as_bytes().as_chunks::<64>(), 1);
        for block in blocks {
            let mut found = places_of(mark, block);
            while found != 0 {
                starts[len] = next + found.trailing_zeros();
                len += 1;
                found &= found - 1;
            }
            next += 64;
        }
        for (next, &byte) in (next..).zip(rest) {
            starts[len] = next;
            len += usize::from(byte == mark);
        }
        starts[len] = line.len() as u32 + 1;
        self.len = len;
        Ok(())
    }

    /// Two stray quotes, such as ditto marks, would make one cell of the rows between them.
    fn refuse_swallowed_rows(&self, marks: &[(usize, usize)]) -> Result<()> {
        let rows = marks
            .iter()
            .filter(|(_, marks)| marks + 1 == self.len)
            .count();
        if let Some((column, _)) = marks.first()
            && 4 * rows > 3 * marks.len()
            && rows * (self.len - 1) >= 6
        {
            let (line, last) = (self.line, self.last_line);
            bail!(
                "line {line}, column {column}: a quote is not closed until line {last}, and the \
                 lines between look like rows; remove both quotes"
            );
        }
        Ok(())
    }

    /// Adds to `marks` the column and the number of delimiters of each line, if there are several.
    fn read_quoted(
        &mut self,
        lines: &mut Lines<impl Read>,
        delimiter: Delimiter,
        marks: &mut Vec<(usize, usize)>,
    ) -> Result<()> {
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
                let mut has_escapes = by_spaces;
                loop {
                    let Some((part, after)) = rest.split_once('"') else {
                        self.text.extend([rest, "\n"]);
                        if marks.is_empty() {
                            marks.push((self.len + 1, lines.text()?.matches(ends_cell).count()));
                        }
                        self.continue_quote(lines)?;
                        rest = lines.text()?;
                        marks.push((self.len + 1, rest.matches(ends_cell).count()));
                        continue;
                    };
                    // R's write.table puts a backslash before a quote, but a path may end in one.
                    let goes_on = after.starts_with(|c| !ends_cell(c) && c != '"' && c != ' ');
                    if let Some(part) = part.strip_suffix('\\')
                        && (goes_on || (has_escapes && after.contains('"')))
                    {
                        self.text.extend([part, "\""]);
                        (rest, has_escapes) = (after, true);
                        continue;
                    }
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
}

/// A bit for each byte that is `mark`, found eight bytes at a time.
#[inline(always)]
fn places_of(mark: u8, block: &[u8; 64]) -> u64 {
    const LOW_BITS: u64 = u64::from_le_bytes([0x7f; 8]);
    let mut places = 0;
    for &word in block.as_chunks::<8>().0 {
        let differences = u64::from_le_bytes(word) ^ u64::from_le_bytes([mark; 8]);
        // Only a zero byte neither has its top bit nor carries into it.
        let zeros = !((differences & LOW_BITS).wrapping_add(LOW_BITS) | differences | LOW_BITS);
        // The product gathers the eight top bits in the last byte.
        let gathered = (zeros >> 7).wrapping_mul(0x0102_0408_1020_4080) & (0xff << 56);
        places = (places >> 8) | gathered;
    }
    places
}

#[cfg(test)]
mod tests {
    use super::places_of;

    #[test]
    fn a_mark_is_found_at_every_place_among_any_bytes() {
        for other in (0..=255).filter(|&other| other != b',') {
            for at in 0..64 {
                let mut block = [other; 64];
                block[at] = b',';
                assert_eq!(places_of(b',', &block), 1 << at);
            }
        }
        assert_eq!(places_of(b',', &[b','; 64]), u64::MAX);
    }
}
