//! The first lines of a text table, and the delimiter that splits them best.

use std::io::Read;

use super::record::Record;
use crate::input::{BYTES_PER_BYTE, Lines};
use crate::limits::LINE_BYTES;
use crate::table::cells::JOB;
use crate::table::options::Delimiter;
use crate::{Memory, Result, ensure};

const LINES: usize = 64;
/// A wide table is judged on fewer lines, once they fill this many bytes.
const ENOUGH_BYTES: usize = 32 << 10;
/// The most that is read to find the end of a quoted cell.
const QUOTED_BYTES: usize = 1 << 20;
const FEWEST_LINES: usize = 16;
/// Blank lines and remarks included.
const MOST_LINES: usize = 1_000_000;

pub struct Preview {
    /// Whole lines, and whether they are all that the file has.
    head: Vec<u8>,
    complete: bool,
    skip: usize,
}

/// Passes bytes on, and keeps a copy.
struct Recorder<'a> {
    source: &'a mut dyn Read,
    seen: &'a mut Vec<u8>,
}

impl Read for Recorder<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let count = self.source.read(buffer)?;
        self.seen.extend_from_slice(&buffer[..count]);
        Ok(count)
    }
}

/// Whether a line above the table is a comment, a code fence or Excel's `sep=;`.
pub fn is_remark(line: &[u8]) -> bool {
    // "# of children" is a name.
    if line.starts_with(b"# of ") {
        return false;
    }
    matches!(
        line,
        [b'#'] | [b'#', b' ' | b'#', ..] | [b's', b'e', b'p', b'=', _]
    ) || is_fence(line)
}

/// Whether a line opens or closes a Markdown code block.
pub fn is_fence(line: &[u8]) -> bool {
    line.starts_with(b"```")
}

impl Preview {
    /// Also returns the bytes taken from `source`, which are to be read again.
    pub fn read(source: &mut dyn Read, skip: usize, memory: &Memory) -> Result<(Self, Vec<u8>)> {
        let (mut head, mut seen, mut taken) = (Vec::new(), Vec::new(), 0);
        let mut lines = Lines::new(Recorder {
            source,
            seen: &mut seen,
        });
        let (mut complete, mut taken_bytes) = (false, 0);
        let mut is_quoted = false;
        while taken < LINES && (taken < FEWEST_LINES || head.len() < ENOUGH_BYTES) {
            if head.len() > 2 * LINE_BYTES || lines.number().saturating_sub(skip) > MOST_LINES {
                ensure!(taken > 0, "no table starts by line {}", lines.number());
                break;
            }
            if !lines.advance()? {
                complete = true;
                break;
            }
            let line = lines.bytes();
            let blank = line.iter().all(|byte| b" \t,;".contains(byte));
            if lines.number() > skip && !blank && !(taken == 0 && is_remark(line)) {
                lines.text()?;
                is_quoted ^= memchr::memchr_iter(b'"', line).count() % 2 == 1;
                taken += usize::from(!is_quoted || head.len() > QUOTED_BYTES);
                taken_bytes += line.len();
            }
            if head.capacity() - head.len() <= line.len() {
                // This and the copy of what was seen both double.
                memory.check_caps(6.0 * (head.len() + line.len()) as f64, JOB)?;
            }
            head.extend_from_slice(line);
            head.push(b'\n');
        }
        memory.check_caps(BYTES_PER_BYTE * taken_bytes as f64, JOB)?;
        Ok((
            Self {
                head,
                complete,
                skip,
            },
            seen,
        ))
    }

    /// The delimiter, the rows that are not blank, and how many cells most of them have.
    pub fn split(&self, stated: Option<Delimiter>) -> Result<(Delimiter, Vec<Record>, usize)> {
        let split_by = |delimiter| {
            let records = self.records(delimiter)?;
            let width = usual_width(&records);
            Ok((delimiter, records, width))
        };
        if let Some(delimiter) = stated {
            return split_by(delimiter);
        }
        let present =
            |delimiter: &Delimiter| memchr::memchr(delimiter.byte(), &self.head).is_some();
        // A comma may be a decimal mark, so it loses a tie. Spaces may be padding, or part of a
        // name, so they are a last resort.
        let marks = [Delimiter::Comma, Delimiter::Semicolon, Delimiter::Tab];
        let (mut splits, mut failure) = (Vec::new(), None);
        for result in marks.into_iter().filter(present).map(split_by) {
            match result {
                Ok(split) if split.2 > 1 => splits.push(split),
                Ok(_) => {}
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        let regularity = |(_, records, width): &(Delimiter, Vec<Record>, usize)| {
            let later = &records[records.len() / 2..];
            later.iter().filter(|record| record.len() == *width).count()
        };
        match (splits.into_iter().max_by_key(regularity), failure) {
            (Some(best), _) => Ok(best),
            (None, Some(error)) => Err(error),
            (None, None) => match split_by(Delimiter::Space)? {
                split @ (_, _, 2..) => Ok(split),
                (_, rows, _) if are_bits(&rows) => split_by(Delimiter::None),
                _ => split_by(Delimiter::Comma),
            },
        }
    }

    fn records(&self, delimiter: Delimiter) -> Result<Vec<Record>> {
        let (mut lines, mut records) = (Lines::new(&self.head[..]), Vec::new());
        while records.len() < LINES && lines.advance()? {
            let line = lines.bytes();
            if lines.number() <= self.skip
                || line.is_empty()
                || is_fence(line)
                || (records.is_empty() && is_remark(line))
            {
                continue;
            }
            let mut record = Record::default();
            match record.read(&mut lines, delimiter) {
                Ok(()) if record.filled_len() == 0 => {}
                Ok(()) => records.push(record),
                // The preview may end inside a quoted cell.
                Err(_) if !self.complete && !records.is_empty() && !lines.advance()? => break,
                Err(error) => return Err(error),
            }
        }
        Ok(records)
    }

    /// The names in a comment just above line `first`, as `numpy.savetxt` writes them.
    pub fn commented_header(
        &self,
        delimiter: Delimiter,
        width: usize,
        first: usize,
    ) -> Option<Record> {
        let line = self
            .head
            .split(|&byte| byte == b'\n')
            .nth(first.checked_sub(2)?)?;
        let mut lines = Lines::new(line.strip_prefix(b"# ")?);
        let mut record = Record::default();
        lines.advance().ok()?;
        record.read(&mut lines, delimiter).ok()?;
        record.line = first - 1;
        (record.len() == width && record.line > self.skip).then_some(record)
    }
}

/// Whether rows of one cell are strings of bits, and cannot be numbers such as 10 and 11.
fn are_bits(rows: &[Record]) -> bool {
    let cells = || rows.iter().map(|row| row.cell(0));
    cells().all(|cell| cell.len() > 1 && cell.bytes().all(|byte| matches!(byte, b'0' | b'1')))
        && cells().any(|cell| cell.starts_with('0') || cell.len() > 3)
}

/// The commonest number of cells in the later half, which is below any titles.
fn usual_width(records: &[Record]) -> usize {
    let later = &records[records.len() / 2..];
    let rank = |&width: &usize| {
        let among = |records: &[Record]| records.iter().filter(|r| r.len() == width).count();
        (among(later), among(records), width)
    };
    later.iter().map(Record::len).max_by_key(rank).unwrap_or(0)
}
