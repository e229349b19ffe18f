//! The records of an alignment, as they stand in its file.

use std::fmt;
use std::ops::Range;

use crate::limits::{COLUMNS, Memory};
use crate::wording::quoted;
use crate::{Result, ensure};

/// Enough for any identifier, while a damaged file cannot fill memory with names.
const NAME_BYTES: usize = 256;
const JOB: &str = "reading the alignment";

/// Where a sequence came from.
#[derive(Debug, Clone)]
pub struct Record {
    /// The first word of its header, or its number if it has none.
    pub name: String,
    /// Its place among the sequences, from 0.
    pub index: usize,
    /// The line on which it starts.
    pub line: usize,
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (number, name) = (self.index + 1, quoted(&self.name));
        write!(f, "record {number} ({name}, line {})", self.line)
    }
}

/// The sequences of a file, and what it says of their columns.
#[derive(Default)]
pub struct Records {
    records: Vec<Record>,
    letters: Vec<u8>,
    /// A record's index with some of its letters. Once finished, there is one for each record.
    pieces: Vec<(usize, Range<usize>)>,
    /// Stockholm's `RF` line, which marks the match columns. Empty if there is none.
    pub reference: Vec<u8>,
    /// The number of match columns in each chain of a complex. Empty for one chain.
    pub chains: Vec<usize>,
    /// The names of the first few records that were skipped for not being sequences.
    pub annotations: Vec<String>,
    pub skipped: usize,
}

/// As much of a name as is kept.
pub fn shortened(name: &str) -> &str {
    &name[..name.floor_char_boundary(NAME_BYTES)]
}

impl Records {
    /// Adds a record with no letters yet, and gives its index.
    pub fn start(&mut self, name: &str, line: usize, memory: &Memory) -> Result<usize> {
        memory.grow(&mut self.records, 1, JOB)?;
        let (name, index) = (shortened(name).to_owned(), self.records.len());
        self.records.push(Record { name, index, line });
        self.extend(index, "", line, memory)?;
        Ok(index)
    }

    /// Adds the letters of a line to a record.
    pub fn extend(&mut self, index: usize, text: &str, line: usize, memory: &Memory) -> Result<()> {
        memory.grow(&mut self.letters, text.len(), JOB)?;
        let start = self.letters.len();
        if text.bytes().all(|byte| byte.is_ascii_graphic()) {
            self.letters.extend_from_slice(text.as_bytes());
        } else {
            for symbol in text.chars().filter(|symbol| !symbol.is_whitespace()) {
                ensure!(
                    symbol.is_ascii_graphic(),
                    "{} has {symbol:?} on line {line}, which is no letter or gap",
                    self.records[index]
                );
                self.letters.push(symbol as u8);
            }
        }
        match self.pieces.last_mut() {
            Some((last, piece)) if *last == index => piece.end = self.letters.len(),
            _ => {
                memory.grow(&mut self.pieces, 1, JOB)?;
                self.pieces.push((index, start..self.letters.len()));
            }
        }
        Ok(())
    }

    /// Joins the pieces of interleaved records, and drops a stop sign that ends every record.
    pub fn finish(mut self, memory: &Memory) -> Result<Self> {
        if self.pieces.len() > self.len() {
            self.pieces
                .sort_unstable_by_key(|(index, piece)| (*index, piece.start));
            let mut joined = Vec::new();
            memory.grow(&mut joined, self.letters.len(), JOB)?;
            for (_, piece) in &mut self.pieces {
                joined.extend_from_slice(&self.letters[piece.clone()]);
                *piece = joined.len() - piece.len()..joined.len();
            }
            self.pieces.dedup_by(|next, first| {
                let continues = next.0 == first.0;
                first.1.end = if continues { next.1.end } else { first.1.end };
                continues
            });
            self.letters = joined;
        }
        if self.reference.is_empty() && self.iter().all(|(_, letters)| letters.ends_with(b"*")) {
            self.pieces.iter_mut().for_each(|(_, piece)| piece.end -= 1);
        }
        Ok(self)
    }

    pub fn len(&self) -> usize {
        self.records.len()
    }

    /// A bound on what is allocated as the records become rows, and their columns get names.
    pub fn coding_bytes(&self) -> f64 {
        let longest = self.iter().map(|(_, letters)| letters.len()).max();
        let longest = longest.unwrap_or(0);
        let names: usize = self.records.iter().map(|record| record.name.len()).sum();
        let rows = 2 * self.letters.len() + names + 200 * self.len();
        (rows + 128 * longest + 3000 * longest.min(COLUMNS)) as f64
    }

    /// The letters of all the records.
    pub fn letters(&self) -> &[u8] {
        &self.letters
    }

    /// Each record with its letters.
    pub fn iter(&self) -> impl Iterator<Item = (&Record, &[u8])> {
        let letters = |(_, piece): &(usize, Range<usize>)| &self.letters[piece.clone()];
        self.records.iter().zip(self.pieces.iter().map(letters))
    }
}
