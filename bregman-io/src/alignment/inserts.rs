//! Which letters of a record lie in the alignment's columns, and which are inserted between them.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::alphabet::is_gap;
use super::records::Records;
use crate::limits::COLUMNS;
use crate::wording::count;
use crate::{Message, Result, bad_input, bail, ensure, message};

crate::choices! {
    /// Which letters lie between the columns.
    pub enum Inserted {
        /// Lowercase letters, as in A2M and A3M
        Lowercase = "lowercase",
        /// Every column counts, as in soft-masked DNA
        None = "none",
    }
}

/// What is inserted.
#[derive(Clone, Copy, PartialEq)]
pub enum Rule {
    Nothing,
    /// As in A2M and A3M.
    LowercaseAndDots,
    /// Dots are gaps.
    Lowercase,
    /// The columns that have lowercase letters and no others. Pfam writes so.
    LowercaseColumns,
    /// The columns that have nothing but gaps.
    EmptyColumns,
    /// The columns where the `RF` line has a gap.
    Reference,
}

/// A reading under which every record has the same number of columns.
pub struct Inserts {
    rule: Rule,
    /// For a rule of columns, whether each is inserted.
    marks: Vec<bool>,
    width: usize,
}

impl Inserts {
    /// The reading that the user stated, or else the one that the file follows.
    pub fn recognise(records: &Records, stated: Option<Inserted>) -> Result<Self> {
        let has = |test: fn(&u8) -> bool| records.letters().iter().any(test);
        let mixes_cases = has(u8::is_ascii_lowercase) && has(u8::is_ascii_uppercase);
        let (length, ragged) = usual(records.iter().map(|(_, row)| row.len()).collect());
        let reference = &records.reference;
        let is_marked = !reference.is_empty() && ragged.is_empty();
        let rules = match stated {
            None if is_marked => {
                ensure!(
                    reference.len() == length,
                    "its RF line has {}, but its sequences have {length}",
                    count(reference.len(), "column")
                );
                vec![Rule::Reference]
            }
            None if !mixes_cases || !reference.is_empty() => vec![Rule::Nothing],
            Some(Inserted::None) => vec![Rule::Nothing],
            _ if ragged.is_empty() => vec![Rule::LowercaseAndDots, Rule::LowercaseColumns],
            _ => vec![Rule::LowercaseAndDots, Rule::Nothing, Rule::Lowercase],
        };
        let readings = rules.into_iter().map(|rule| Self::by(rule, records));
        let best = readings.min_by_key(|(_, odd)| odd.len());
        let (inserts, odd) = best.ok_or_else(|| bad_input!("it has no sequences"))?;
        let width = inserts.width;
        if let Some(&(index, found)) = odd.first()
            && let Some((record, _)) = records.iter().nth(index)
        {
            bail!(
                "{record} has {}, but the alignment has {width}; {} of {} differ in length, so \
                 the file is cut short or not aligned",
                count(found, "column"),
                odd.len(),
                count(records.len(), "record"),
            );
        }
        let [kept, inserted] = inserts.lowercase(records);
        ensure!(
            stated.is_some() || is_marked || kept == 0 || inserted == 0,
            "its lowercase letters may be inserts or masked residues, since some columns have no \
             others and some mix the cases; " inserts="none" " keeps all {length} columns, and "
            inserts="lowercase" " keeps {width}"
        );
        ensure!(
            width > 0,
            "its {} have no letters in match columns",
            count(records.len(), "record")
        );
        ensure!(
            width <= COLUMNS,
            "it has more than the limit of {COLUMNS} columns"
        );
        Ok(inserts)
    }

    /// A reading, and the records to which it gives an unusual number of columns.
    fn by(rule: Rule, records: &Records) -> (Self, Vec<(usize, usize)>) {
        let marks = match rule {
            Rule::Reference => {
                let is_insert = |&mark: &u8| is_gap(mark) || mark == b'_';
                records.reference.iter().map(is_insert).collect()
            }
            Rule::LowercaseColumns => {
                let lower = columns_with(records, |letter| letter.is_ascii_lowercase());
                let upper = columns_with(records, |letter| letter.is_ascii_uppercase());
                lower.iter().zip(upper).map(|(&l, u)| l && !u).collect()
            }
            Rule::EmptyColumns => {
                let filled = columns_with(records, |letter| !is_gap(letter));
                filled.iter().map(|filled| !filled).collect()
            }
            _ => Vec::new(),
        };
        let mut inserts = Self {
            rule,
            marks,
            width: 0,
        };
        let widths = records.iter().map(|(_, row)| inserts.matches(row).count());
        let odd;
        (inserts.width, odd) = usual(widths.collect());
        (inserts, odd)
    }

    /// The reading by a rule, if the records line up under it.
    pub fn lining_up(rule: Rule, records: &Records) -> Option<Self> {
        let (inserts, odd) = Self::by(rule, records);
        odd.is_empty().then_some(inserts)
    }

    /// The number of match columns.
    pub fn width(&self) -> usize {
        self.width
    }

    #[inline]
    fn is_insert(&self, at: usize, letter: u8) -> bool {
        match self.rule {
            Rule::LowercaseAndDots => letter.is_ascii_lowercase() || letter == b'.',
            Rule::Lowercase => letter.is_ascii_lowercase(),
            _ => self.marks.get(at) == Some(&true),
        }
    }

    /// Where a record's letters of the match columns are.
    pub fn matches<'a>(&'a self, letters: &'a [u8]) -> impl Iterator<Item = usize> + 'a {
        (0..letters.len()).filter(|&at| !self.is_insert(at, letters[at]))
    }

    /// The numbers of lowercase letters that are in match columns, and that are inserted.
    fn lowercase(&self, records: &Records) -> [usize; 2] {
        let mut counts = [0; 2];
        for (at, &letter) in records.iter().flat_map(|(_, row)| row.iter().enumerate()) {
            if letter.is_ascii_lowercase() {
                counts[usize::from(self.is_insert(at, letter))] += 1;
            }
        }
        counts
    }

    /// What was made of the `RF` line, or of the lowercase letters if the file mixes cases.
    pub fn describe(&self, records: &Records) -> Vec<Message> {
        let (width, length) = (self.width, self.marks.len());
        let letters = |number| count(number, "lowercase letter");
        let notes = match self.rule {
            Rule::Nothing => return Vec::new(),
            Rule::Reference => vec![(width < length).then(|| {
                message!("its RF line marks {width} of the {length} columns as match columns")
            })],
            _ => {
                let [kept, inserted] = self.lowercase(records);
                vec![
                    (inserted > 0).then(|| message!("left out {} as inserts", letters(inserted))),
                    (kept > 0)
                        .then(|| message!("read {} in match columns as uppercase", letters(kept))),
                ]
            }
        };
        notes.into_iter().flatten().collect()
    }
}

/// The commonest width, and the records that have another.
fn usual(widths: Vec<usize>) -> (usize, Vec<(usize, usize)>) {
    let mut tally = HashMap::new();
    for &width in &widths {
        *tally.entry(width).or_insert(0usize) += 1;
    }
    let usual = widths.iter().min_by_key(|width| Reverse(tally[width]));
    let usual = usual.copied().unwrap_or(0);
    let odd = widths.into_iter().enumerate().filter(|odd| odd.1 != usual);
    (usual, odd.collect())
}

/// Whether each column has a letter that passes a test.
fn columns_with(records: &Records, test: fn(u8) -> bool) -> Vec<bool> {
    let mut found = Vec::new();
    for (_, letters) in records.iter() {
        found.resize(found.len().max(letters.len()), false);
        for (found, &letter) in found.iter_mut().zip(letters) {
            *found |= test(letter);
        }
    }
    found
}
