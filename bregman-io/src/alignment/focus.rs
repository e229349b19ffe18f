//! Finding the focus sequence, and numbering its residues.

use serde::{Deserialize, Serialize};

use super::alphabet::{Alphabet, is_gap};
use super::inserts::Inserts;
use super::records::{Record, Records};
use crate::wording::{count, quoted, some_names, some_of};
use crate::{Result, bail, ensure};

/// Residues of one sequence.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Residues {
    /// For each: its letter, its match column from 1 or 0 if it is inserted, and its number.
    pub sequence: String,
    pub columns: Vec<usize>,
    pub positions: Vec<usize>,
}

impl Residues {
    /// All those of a record, with a warning if its name's range does not fit them.
    pub fn of(
        (record, letters): (&Record, &[u8]),
        (inserts, chains): (&Inserts, &[usize]),
        alphabet: &Alphabet,
    ) -> (Self, Option<String>) {
        let mut columns = vec![0; letters.len()];
        for (column, at) in inserts.matches(letters).enumerate() {
            columns[at] = column + 1;
        }
        let total = letters.iter().filter(|&&letter| !is_gap(letter)).count();
        let stated = range(&record.name).filter(|_| chains.is_empty());
        // A range that falls is on the reverse strand. One that would pass 0 is of no use.
        let usable = stated.filter(|&(start, end)| start <= end || start >= total);
        let (start, end) = usable.unwrap_or((1, 1));
        let (mut all, mut chain, mut earlier) = (Self::default(), 0, 0);
        for (&letter, column) in letters.iter().zip(columns) {
            if column > 0 && chain_of(chains, column) != chain {
                (chain, earlier) = (chain_of(chains, column), 0);
            }
            if !is_gap(letter) {
                all.sequence.push(alphabet.spelling(letter).into());
                all.columns.push(column);
                all.positions.push(match start <= end {
                    true => start + earlier,
                    false => start - earlier,
                });
                earlier += 1;
            }
        }
        let spans = stated.map(|(start, end)| start.abs_diff(end) + 1);
        let doubt = spans.filter(|&spans| spans != total).map(|spans| {
            format!(
                "{record} has {}, but its name spans {spans}; they are numbered from {start} \
                 without a break, which may not be their numbers in the source",
                count(total, "residue")
            )
        });
        (all, doubt)
    }

    /// Those in these match columns, which rise.
    pub fn within(&self, columns: &[usize]) -> Self {
        let mut some = Self::default();
        for (at, letter) in self.sequence.char_indices() {
            if columns.binary_search(&self.columns[at]).is_ok() {
                some.sequence.push(letter);
                some.columns.push(self.columns[at]);
                some.positions.push(self.positions[at]);
            }
        }
        some
    }

    pub fn is_sound(&self) -> bool {
        self.sequence.bytes().all(|c| c.is_ascii_graphic())
            && [self.sequence.len(), self.positions.len()] == [self.columns.len(); 2]
    }
}

/// The chain of a match column from 1, among chains of these lengths.
pub fn chain_of(chains: &[usize], column: usize) -> usize {
    let ends = chains.iter().scan(0, |end, length| {
        *end += length;
        Some(*end)
    });
    ends.filter(|&end| end < column).count()
}

/// The two ends in a name such as `DYR_ECOLI/8-166`.
fn range(name: &str) -> Option<(usize, usize)> {
    let (start, end) = name.rsplit_once('/')?.1.split_once('-')?;
    let number = |text: &str| text.parse::<u32>().ok().map(|number| number as usize);
    number(start).zip(number(end))
}

/// A record by its whole name. Failing that, a number is its place, and any other word is its name
/// less the range, or a part of that between bars.
pub fn find<'a>(records: &'a Records, wanted: &str) -> Result<(&'a Record, &'a [u8])> {
    let mut words = wanted.trim_start_matches('>').split_whitespace();
    let wanted = words.next().unwrap_or("");
    let place = wanted.parse::<usize>().ok();
    let loosely = |record: &Record| {
        let name = &record.name[..];
        let stem = name.rsplit_once('/').map_or(name, |(stem, _)| stem);
        match place {
            Some(place) => place == record.index + 1,
            None => stem.split('|').chain([stem]).any(|part| part == wanted),
        }
    };
    let tests: [&dyn Fn(&Record) -> bool; 2] = [&|record| record.name == wanted, &loosely];
    for test in tests {
        let found: Vec<_> = records.iter().filter(|(record, _)| test(record)).collect();
        if let Some(&first) = found.first() {
            // ColabFold repeats the query, or each chain of it, which is no ambiguity.
            let is_query = first.0.index == 0 && !records.chains.is_empty();
            let repeats = |other: &(&Record, &[u8])| {
                other.0.name == first.0.name && (is_query || other.1 == first.1)
            };
            ensure!(
                found.iter().all(repeats),
                focus ": " (quoted(wanted)) " fits "
                (some_of(found.iter().map(|(record, _)| record.to_string())))
                "; give a full name or a position"
            );
            return Ok(first);
        }
    }
    let names = some_names(records.iter().map(|(record, _)| &record.name));
    bail!(focus ": no sequence is called " (quoted(wanted)) "; there are {names}")
}
