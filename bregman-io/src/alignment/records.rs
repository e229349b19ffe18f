//! The records of a FASTA file, as they stand.

use std::fmt;
use std::io::Read;

use crate::input::Lines;
use crate::limits::{COLUMNS, Memory};
use crate::wording::quoted;
use crate::{Result, bail, ensure};

/// What HH-suite writes among the sequences of an A3M file.
const ANNOTATIONS: [&str; 6] = [
    "ss_dssp", "sa_dssp", "aa_dssp", "ss_pred", "ss_conf", "aa_pred",
];
/// Enough for any identifier, while a damaged file cannot fill memory with names.
const NAME_BYTES: usize = 256;
const JOB: &str = "reading the alignment";

/// Where a sequence came from.
#[derive(Debug, Clone)]
pub struct Record {
    /// The first word of its header.
    pub name: String,
    /// Its place among the sequences, from 0.
    pub index: usize,
    /// The line of its header.
    pub line: usize,
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (number, name) = (self.index + 1, quoted(&self.name));
        write!(f, "record {number} ({name}, line {})", self.line)
    }
}

/// At least one record.
#[derive(Default)]
pub struct Records {
    /// Each with the start of its letters.
    records: Vec<(Record, usize)>,
    letters: Vec<u8>,
    /// The number of records that were skipped for not being sequences.
    pub annotations: usize,
}

/// Whether a trimmed line holds no part of a record.
pub fn is_comment(line: &str) -> bool {
    line.is_empty() || line.starts_with(['#', ';'])
}

/// Whether a line starts an alignment in a format that is not read.
pub fn is_foreign(line: &str) -> bool {
    line.starts_with("# STOCKHOLM") || line.starts_with("CLUSTAL ")
}

impl Records {
    pub fn read(text: impl Read, memory: &Memory) -> Result<Self> {
        let (mut lines, mut file) = (Lines::new(text), Self::default());
        let mut skipping = false;
        while lines.advance()? {
            // MMseqs2 ends each alignment with a zero byte.
            if lines.bytes() == b"\0" {
                continue;
            }
            let (line, number) = (lines.text()?.trim(), lines.number());
            ensure!(
                !is_foreign(line),
                "Stockholm and Clustal files are not read; convert it to FASTA, A2M or A3M"
            );
            if let Some(header) = line.strip_prefix('>') {
                let name = header.split_whitespace().next().unwrap_or("");
                skipping = ANNOTATIONS.contains(&name);
                if skipping {
                    file.annotations += 1;
                } else {
                    file.start(
                        &name[..name.floor_char_boundary(NAME_BYTES)],
                        number,
                        memory,
                    )?;
                }
            } else if !(skipping || is_comment(line)) {
                file.extend(line, number, memory)?;
            }
        }
        ensure!(!file.records.is_empty(), "it has no sequences");
        Ok(file)
    }

    fn start(&mut self, name: &str, line: usize, memory: &Memory) -> Result<()> {
        memory.grow(&mut self.records, 1, JOB)?;
        let (name, index) = (name.to_owned(), self.records.len());
        self.records
            .push((Record { name, index, line }, self.letters.len()));
        Ok(())
    }

    fn extend(&mut self, line: &str, number: usize, memory: &Memory) -> Result<()> {
        let Some((record, _)) = self.records.last() else {
            bail!("line {number} comes before any header; a FASTA record starts with >NAME");
        };
        memory.grow(&mut self.letters, line.len(), JOB)?;
        if line.bytes().all(|byte| byte.is_ascii_graphic()) {
            self.letters.extend_from_slice(line.as_bytes());
            return Ok(());
        }
        for symbol in line.chars().filter(|symbol| !symbol.is_whitespace()) {
            ensure!(
                symbol.is_ascii_graphic(),
                "{record} has {symbol:?} on line {number}, which is no letter or gap"
            );
            self.letters.push(symbol as u8);
        }
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.records.len()
    }

    /// A bound on what is allocated as the records become rows, and their columns get names.
    pub fn coding_bytes(&self) -> f64 {
        let longest = self
            .iter()
            .map(|(_, letters)| letters.len())
            .max()
            .unwrap_or(0);
        let names: usize = self
            .records
            .iter()
            .map(|(record, _)| record.name.len())
            .sum();
        (self.letters.len() + names + 200 * self.len() + 64 * longest + 3000 * longest.min(COLUMNS))
            as f64
    }

    /// The letters of all the records.
    pub fn letters(&self) -> &[u8] {
        &self.letters
    }

    /// Each record with its letters, less the stop sign that may end every one of them.
    pub fn iter(&self) -> impl Iterator<Item = (&Record, &[u8])> {
        let whole = |index: usize| {
            let end = (self.records.get(index + 1)).map_or(self.letters.len(), |next| next.1);
            &self.letters[self.records[index].1..end]
        };
        let stop = usize::from((0..self.len()).all(|index| whole(index).ends_with(b"*")));
        self.records.iter().map(move |(record, _)| {
            let letters = whole(record.index);
            (record, &letters[..letters.len() - stop])
        })
    }
}
