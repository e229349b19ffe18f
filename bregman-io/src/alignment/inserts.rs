//! Which letters of a record lie in the alignment's columns, and which are inserted between them.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::records::Records;
use crate::limits::COLUMNS;
use crate::wording::count;
use crate::{Result, bad_input, ensure};

enum Rule {
    /// No letter is inserted.
    Nothing,
    /// Lowercase letters and dots, as in A2M and A3M.
    LowercaseAndDots,
    /// The columns marked here, which have lowercase letters and no others. Pfam writes so.
    Columns(Vec<bool>),
    /// Lowercase letters, while dots are gaps.
    Lowercase,
}

impl Rule {
    #[inline]
    fn is_insert(&self, at: usize, letter: u8) -> bool {
        match self {
            Self::Nothing => false,
            Self::LowercaseAndDots => letter.is_ascii_lowercase() || letter == b'.',
            Self::Columns(inserted) => inserted[at],
            Self::Lowercase => letter.is_ascii_lowercase(),
        }
    }

    fn matches<'a>(&'a self, letters: &'a [u8]) -> impl Iterator<Item = usize> + 'a {
        (0..letters.len()).filter(|&at| !self.is_insert(at, letters[at]))
    }

    /// The commonest number of columns, and the records that have another.
    fn widths(&self, records: &Records) -> (usize, Vec<(usize, usize)>) {
        let width = |(_, letters)| self.matches(letters).count();
        let widths: Vec<usize> = records.iter().map(width).collect();
        let mut tally = HashMap::new();
        for &width in &widths {
            *tally.entry(width).or_insert(0usize) += 1;
        }
        let usual = widths.iter().min_by_key(|width| Reverse(tally[width]));
        let usual = usual.copied().unwrap_or(0);
        let odd = widths.into_iter().enumerate().filter(|odd| odd.1 != usual);
        (usual, odd.collect())
    }
}

/// A reading under which every record has the same number of columns.
pub struct Inserts {
    rule: Rule,
    width: usize,
}

impl Inserts {
    pub fn recognise(records: &Records) -> Result<Self> {
        let has = |test: fn(&u8) -> bool| records.letters().iter().any(test);
        let mut rules = vec![Rule::Nothing];
        if has(u8::is_ascii_lowercase) && has(u8::is_ascii_uppercase) {
            let (length, ragged) = Rule::Nothing.widths(records);
            let second = match ragged.is_empty() {
                true => Rule::Columns(lowercase_columns(records, length)),
                false => Rule::Nothing,
            };
            rules = vec![Rule::LowercaseAndDots, second, Rule::Lowercase];
        }
        let readings = rules.into_iter().map(|rule| (rule.widths(records), rule));
        let best = readings.min_by_key(|((_, odd), _)| odd.len());
        let ((width, odd), rule) = best.ok_or_else(|| bad_input!("it has no sequences"))?;
        if let Some(&(index, found)) = odd.first()
            && let Some((record, _)) = records.iter().nth(index)
        {
            return Err(bad_input!(
                "{record} has {}, but the alignment has {width}; {} of {} differ in length, so \
                 the file is cut short or not aligned",
                count(found, "column"),
                odd.len(),
                count(records.len(), "record"),
            ));
        }
        ensure!(
            width > 0,
            "its {} have no letters",
            count(records.len(), "record")
        );
        ensure!(
            width <= COLUMNS,
            "it has more than the limit of {COLUMNS} columns"
        );
        Ok(Self { rule, width })
    }

    /// The number of match columns.
    pub fn width(&self) -> usize {
        self.width
    }

    /// Where a record's letters of the match columns are.
    pub fn matches<'a>(&'a self, letters: &'a [u8]) -> impl Iterator<Item = usize> + 'a {
        self.rule.matches(letters)
    }

    /// What was made of the lowercase letters, if the file mixes cases.
    pub fn describe(&self, records: &Records) -> Vec<String> {
        if matches!(self.rule, Rule::Nothing) {
            return Vec::new();
        }
        let [mut kept, mut inserted] = [0; 2];
        for (at, &letter) in records.iter().flat_map(|(_, row)| row.iter().enumerate()) {
            if letter.is_ascii_lowercase() {
                *(if self.rule.is_insert(at, letter) {
                    &mut inserted
                } else {
                    &mut kept
                }) += 1;
            }
        }
        let letters = |number| count(number, "lowercase letter");
        let notes = [
            (inserted > 0).then(|| format!("left out {} as inserts", letters(inserted))),
            (kept > 0).then(|| format!("read {} in match columns as uppercase", letters(kept))),
        ];
        notes.into_iter().flatten().collect()
    }
}

/// The columns with no uppercase letter and some lowercase one, among records of this length.
fn lowercase_columns(records: &Records, length: usize) -> Vec<bool> {
    let mut cases = vec![(false, false); length];
    for (_, letters) in records.iter() {
        for ((lower, upper), letter) in cases.iter_mut().zip(letters) {
            *lower |= letter.is_ascii_lowercase();
            *upper |= letter.is_ascii_uppercase();
        }
    }
    cases
        .iter()
        .map(|&(lower, upper)| lower && !upper)
        .collect()
}
