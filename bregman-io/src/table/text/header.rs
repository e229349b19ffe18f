//! Telling a row of names from a row of values.

use std::collections::HashSet;

use super::record::Record;
use crate::table::value::{Value, truth};
use crate::wording::quoted;
use crate::{Result, bail, message};

/// This many columns are enough to judge a row by.
const COLUMNS_JUDGED: usize = 64;

/// Fewer rows than this can all differ in form from the first by chance.
const ROWS_TO_TELL_NAMES: usize = 8;

/// What the later rows of a preview say about each column.
pub struct Body {
    columns: Vec<Content>,
    /// Whether the last cell of every row is empty.
    trailing_delimiter: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Content {
    Numbers,
    TruthWords,
    Other,
}

#[derive(Debug, PartialEq)]
pub enum Verdict {
    /// Words stand in every column of numbers or of yes and no.
    Names,
    /// Words stand in only some of them; the first is at this index.
    Mixed(usize),
    Values,
    /// There is no such column to judge by.
    Unknown,
}

fn content(value: Value) -> Content {
    match value {
        Value::Number(_) => Content::Numbers,
        Value::Text(word) if truth(word).is_some() => Content::TruthWords,
        Value::Text(_) => Content::Other,
    }
}

fn column(rows: &[Record], index: usize) -> impl Iterator<Item = Value<'_>> {
    rows.iter()
        .filter_map(move |row| Value::parse(row.cell(index)))
}

fn all_distinct(record: &Record) -> bool {
    let mut seen = HashSet::new();
    record
        .cells()
        .filter(|cell| !cell.is_empty())
        .all(|cell| seen.insert(cell))
}

impl Body {
    pub fn new(records: &[Record], width: usize) -> Self {
        let later = &records[records.len() / 2..];
        let majority = |index: usize| {
            let contents: Vec<Content> = column(later, index).map(content).collect();
            let share = |kind| 2 * contents.iter().filter(|&&other| other == kind).count();
            [Content::Numbers, Content::TruthWords]
                .into_iter()
                .find(|&kind| share(kind) > contents.len())
                .unwrap_or(Content::Other)
        };
        Self {
            columns: (0..width.min(COLUMNS_JUDGED)).map(majority).collect(),
            trailing_delimiter: later.iter().all(|row| row.filled_len() < width),
        }
    }

    /// Judges the first of `rows` by the columns of numbers or of yes and no.
    pub fn verdict(&self, rows: &[Record]) -> Verdict {
        let (mut names, mut values) = (Vec::new(), 0);
        for (index, &expected) in self.columns.iter().enumerate() {
            match Value::parse(rows[0].cell(index)).map(content) {
                Some(found) if expected != Content::Other && found == expected => values += 1,
                // "Never" may be an answer beside "yes".
                Some(Content::Other) if expected == Content::TruthWords && recurs(rows, index) => {
                    values += 1
                }
                Some(_) if expected != Content::Other => names.push(index),
                _ => {}
            }
        }
        match (names.first(), values) {
            (None, 0) => Verdict::Unknown,
            (None, _) => Verdict::Values,
            (Some(_), 0) => Verdict::Names,
            (Some(_), _) if names.len() > values && all_distinct(&rows[0]) => Verdict::Names,
            (Some(&first), _) => Verdict::Mixed(first),
        }
    }

    /// Whether the first of `rows` is a header.
    pub fn is_header(&self, rows: &[Record]) -> Result<bool> {
        let (first, line) = (&rows[0], rows[0].line);
        let advice = message!("pass " header="yes" " or " header="no");
        Ok(match self.verdict(rows) {
            Verdict::Names => true,
            Verdict::Values if self.is_numbering(rows) => true,
            Verdict::Values if self.is_integers_over_fractions(rows) => bail!(
                "line {line} could be names or data: it alone has only whole numbers; "(advice)
            ),
            Verdict::Values => false,
            Verdict::Mixed(index) if all_distinct(first) => {
                let (column, cell) = (index + 1, quoted(first.cell(index)));
                bail!(
                    "line {line} could be names or data: column {column} has {cell}, but other \
                     cells are values; "(advice)
                )
            }
            // The stray cell is refused later, by line and column.
            Verdict::Mixed(_) => false,
            Verdict::Unknown => {
                let judged =
                    (0..self.columns.len()).filter(|&j| Value::parse(first.cell(j)).is_some());
                let (new, recurring): (Vec<_>, Vec<_>) = judged.partition(|&j| is_foreign(rows, j));
                recurring.is_empty() && !new.is_empty()
                    || new.len() > 2 * recurring.len() && all_distinct(first)
            }
        })
    }

    /// Whether the first of `rows`, which is one cell short, is a header: R writes no name above
    /// the row labels, and some programs end only the rows of data with a delimiter.
    pub fn is_short_header(&self, rows: &[Record]) -> bool {
        let (first, below) = (&rows[0], &rows[1..]);
        let is_text = |cell| matches!(Value::parse(cell), Some(Value::Text(_)));
        let is_fraction = |value| matches!(value, Value::Number(x) if x.fract() != 0.0);
        let labels: HashSet<&str> = below.iter().map(|row| row.cell(0)).collect();
        let labelled = labels.len() == below.len() && !column(below, 0).any(is_fraction);
        !below.is_empty()
            && first.cells().all(is_text)
            && all_distinct(first)
            && (labelled || self.trailing_delimiter)
            && !matches!(self.verdict(below), Verdict::Names)
    }

    /// Whether the first of `rows`, which follows a header, is one too: it has words above the
    /// numbers, or above each column of a few answers a text that is none of them.
    pub fn is_further_header(&self, rows: &[Record]) -> bool {
        let below = &rows[1..];
        let has_few = |&index: &usize| {
            let different = HashSet::<&str>::from_iter(below.iter().map(|row| row.cell(index)));
            column(below, index).next().is_some() && 3 * different.len() <= below.len()
        };
        let is_heading = |&index: &usize| {
            let cell = rows[0].cell(index);
            let is_alike = |row: &Record| row.cells().any(|other| other.eq_ignore_ascii_case(cell));
            matches!(Value::parse(cell), Some(Value::Text(_))) && !below.iter().any(is_alike)
        };
        let judged = Vec::from_iter((0..self.columns.len()).filter(has_few));
        self.verdict(rows) == Verdict::Names || (judged.len() > 1 && judged.iter().all(is_heading))
    }

    /// Whether the first of `rows` starts with text that does not belong in the first column.
    pub fn starts_with_foreign_text(&self, rows: &[Record]) -> bool {
        let found = Value::parse(rows[0].cell(0)).map(content);
        // Under row labels any text belongs, but then a header follows the title.
        found == Some(Content::Other)
            && (1..rows.len().min(8)).any(|next| match self.verdict(&rows[next..]) {
                Verdict::Names => true,
                Verdict::Unknown => is_foreign(rows, 0),
                _ => self.columns[0] != Content::Other && rows[0].filled_len() == 1,
            })
    }

    /// Whether the first of `rows` may name the columns by numbers, such as years or wavelengths.
    fn is_integers_over_fractions(&self, rows: &[Record]) -> bool {
        let (first, below) = (&rows[0], &rows[1..]);
        let has_mark = |cell: &str| cell.contains(['.', ',']);
        self.columns.len() > 1
            && below.len() >= ROWS_TO_TELL_NAMES
            && first.cells().all(|cell| cell.parse::<u64>().is_ok())
            && all_distinct(first)
            && below.iter().all(|row| row.cells().any(has_mark))
            && (0..self.columns.len()).all(|index| {
                let marked = below.iter().filter(|row| has_mark(row.cell(index)));
                2 * marked.count() > below.len() && is_foreign(rows, index)
            })
    }

    /// Whether the first of `rows` is the 0, 1, 2, ... that pandas writes for unnamed columns.
    fn is_numbering(&self, rows: &[Record]) -> bool {
        let (first, below) = (&rows[0], &rows[1..]);
        let skipped = usize::from(first.cell(0).is_empty());
        let counts_from = |start: usize| {
            (first.cells().skip(skipped).zip(start..)).all(|(cell, n)| cell.parse() == Ok(n))
        };
        if !(counts_from(0) || counts_from(1)) || below.is_empty() {
            return false;
        }
        let judged = skipped..self.columns.len();
        let two_valued = |index: usize| {
            let mut seen = Vec::new();
            column(below, index).for_each(|v| {
                if !seen.contains(&v) {
                    seen.push(v)
                }
            });
            seen.len() <= 2
        };
        let fractional = |index: usize| below.iter().all(|row| row.cell(index).contains('.'));
        let labels: HashSet<&str> = below.iter().map(|row| row.cell(0)).collect();
        let numbers = |index: usize| column(below, index).filter_map(Value::number);
        // A value of the row that its column comes nowhere near.
        let is_misfit = |index: usize| {
            let own = Value::parse(first.cell(index))
                .and_then(Value::number)
                .unwrap_or(0.0);
            let (least, most) =
                numbers(index).fold((f64::MAX, f64::MIN), |(a, b), x| (a.min(x), b.max(x)));
            fractional(index) || (least < most && (least - own).max(own - most) > most - least)
        };
        let has_no_zero = || {
            judged.clone().flat_map(numbers).all(|x| x != 0.0)
                && numbers(skipped).any(|x| x == 1.0)
                && !numbers(skipped).is_sorted()
        };
        let is_unlike_rows = judged.len() > 2
            && below.len() >= ROWS_TO_TELL_NAMES
            && counts_from(0)
            && (judged.clone().any(is_misfit)
                || has_no_zero()
                || (judged.len() > 7 && !numbers(skipped).is_sorted()));
        is_unlike_rows
            || (skipped == 1 && below.len() > 2 && labels.len() == below.len())
            || (judged.len() > 1 && judged.clone().all(fractional))
            || (judged.len() > 2
                && below.len() > 4
                && judged.clone().all(two_valued)
                && judged.clone().any(|index| is_foreign(rows, index)))
    }
}

/// Whether the first row's cell occurs below it more often than a repeated header would.
fn recurs(rows: &[Record], index: usize) -> bool {
    let copies = rows[1..]
        .iter()
        .filter(|row| row.cell(index) == rows[0].cell(index));
    copies.count() >= 3
}

/// Whether the first row's cell occurs nowhere below it.
fn is_foreign(rows: &[Record], index: usize) -> bool {
    Value::parse(rows[0].cell(index))
        .is_some_and(|cell| column(&rows[1..], index).all(|v| v != cell))
}
