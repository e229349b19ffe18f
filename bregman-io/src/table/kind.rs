//! The kind of each column, and the one kind that a model can take them all as.

use std::cmp::Reverse;

use super::options::Thousands;
use super::raw::Table;
use super::value::{Value, are_amounts};
use crate::wording::{count, first_few};
use crate::{Error, Kind, Message, Result, bail, ensure, message};

/// A column with more values than this is not a binary column with mistakes in it.
const STRAY_LEVELS: usize = 6;
/// The share of a column that two values must fill for the others to look like mistakes.
const STRAY_SHARE: f64 = 0.95;
/// Whole numbers with more values than a scale of 0 to 10 are amounts, and not codes.
const CODED_LEVELS: usize = 11;

impl Table {
    /// The kind of each column.
    pub fn kinds(&self) -> Result<Vec<Kind>> {
        (0..self.width()).map(|column| self.kind(column)).collect()
    }

    pub(super) fn kind(&self, column: usize) -> Result<Kind> {
        let (tally, about) = (&self.tallies[column], &self.about[column]);
        if about.declared == Some(Kind::Count)
            && let Some((row, value)) = self.column(column).find(|&(_, value)| !is_count(value))
        {
            return Err(self
                .origin
                .error_at(row, column, format!("{value} is not a count")));
        }
        Ok(match about.declared {
            Some(Kind::Categorical) | None if tally.size() <= 2 => Kind::Binary,
            Some(kind) => kind,
            None if !about.scale.is_empty() => Kind::Ordinal,
            None if self.has_stray_text(column) => return Err(self.stray_text(column)),
            None if tally.texts > 0 => Kind::Categorical,
            None if self.looks_like_counts(column) => Kind::Count,
            None => Kind::Real,
        })
    }

    /// Binary, categorical or real: what every column can be taken as, unless the table is mixed.
    ///
    /// A table that is mostly two-valued, but not wholly, is refused with its odd cells, since a
    /// mistake would change the model.
    pub fn shared_kind(&self) -> Result<Option<Kind>> {
        self.refuse_twins()?;
        self.refuse_third_values()?;
        let (kinds, columns) = (self.kinds()?, || 0..self.width());
        if kinds.iter().all(|&kind| kind == Kind::Binary) {
            return Ok(Some(Kind::Binary));
        }
        if columns().any(|j| self.about[j].declared.is_some()) {
            let is_nominal = |kind: &Kind| matches!(kind, Kind::Binary | Kind::Categorical);
            return Ok(kinds.iter().all(is_nominal).then_some(Kind::Categorical));
        }
        let labelled = columns().filter(|&j| self.tallies[j].texts > 0).count();
        if labelled == 0 {
            return Ok(Some(Kind::Real));
        }
        ensure!(
            self.width() > 1,
            (self.source())
            " has a single column of text; save it with commas, semicolons, tabs or spaces \
             between its cells, or pass " model="potts"
        );
        // Among labels, a few whole numbers are codes.
        let has_levels = |j: usize| {
            let (tally, are_codes) = (&self.tallies[j], 2 * labelled > self.width());
            tally.texts > 0
                || tally.size() <= 2
                || (are_codes && (tally.size() <= STRAY_LEVELS || self.may_be_codes(j)))
        };
        Ok(columns().all(has_levels).then_some(Kind::Categorical))
    }

    /// Whether some column has over two levels, in no order.
    pub fn has_categories(&self) -> bool {
        (0..self.width()).any(|column| {
            self.kind(column)
                .is_ok_and(|kind| kind == Kind::Categorical)
        })
    }

    /// Whether a column is a few whole numbers.
    fn may_be_codes(&self, column: usize) -> bool {
        let tally = &self.tallies[column];
        let is_whole = |value: Value| value.number().is_some_and(|x| x.fract() == 0.0);
        (3..=CODED_LEVELS).contains(&tally.size()) && tally.values().all(is_whole)
    }

    /// The names of the columns that are taken as amounts unasked, though they may be codes.
    pub(super) fn doubtful_amounts(&self, is_amount: impl Fn(usize) -> bool) -> Vec<String> {
        let is_doubtful = |&j: &usize| {
            let is_open = self.about[j].declared.is_none() && self.about[j].scale.is_empty();
            is_amount(j)
                && is_open
                && self.may_be_codes(j)
                && 2 * self.tallies[j].size() <= self.rows()
        };
        let columns = (0..self.width()).filter(is_doubtful);
        columns.map(|j| self.names()[j].clone()).collect()
    }

    /// Whole numbers of many sizes, of which 0 is the commonest.
    fn looks_like_counts(&self, column: usize) -> bool {
        let tally = &self.tallies[column];
        !tally.has_many && tally.size() > STRAY_LEVELS && self.is_mostly_zero(column)
    }

    fn is_mostly_zero(&self, column: usize) -> bool {
        let tally = &self.tallies[column];
        if tally.has_many {
            let zeros = self
                .column(column)
                .filter(|&(_, value)| value == Value::Number(0.0));
            return 4 * zeros.count() >= tally.filled()
                && self.column(column).all(|(_, value)| is_count(value));
        }
        let commonest = tally.seen().min_by_key(|&(_, times)| Reverse(times));
        tally.values().all(is_count)
            && commonest.is_some_and(|(value, _)| value == Value::Number(0.0))
    }

    fn refuse_third_values(&self) -> Result<()> {
        let size = |column: usize| self.tallies[column].size();
        let varying = (0..self.width()).filter(|&j| size(j) > 1).count();
        let is_judged = |&j: &usize| size(j) > 2 && self.about[j].declared.is_none();
        let many = Vec::from_iter((0..self.width()).filter(is_judged));
        let nearly_binary = |&&column: &&usize| {
            let tally = &self.tallies[column];
            let mut counts = Vec::from_iter(tally.seen().map(|(_, times)| times));
            counts.sort_by_key(|&times| Reverse(times));
            size(column) <= STRAY_LEVELS
                && (counts[0] + counts[1]) as f64 >= STRAY_SHARE * tally.filled() as f64
        };
        let two_valued = (0..self.width()).filter(|&j| size(j) == 2).count();
        let is_mostly_binary =
            2 * (two_valued + many.iter().filter(nearly_binary).count()) >= varying;
        // Counts of rare things are two-valued by chance, beside those of commoner ones.
        let are_counts = || {
            many.len() > 1
                && 3 * many.len() >= varying
                && many.iter().any(|&j| size(j) > 4)
                && many.iter().all(|&j| self.is_mostly_zero(j))
        };
        ensure!(
            many.is_empty() || !is_mostly_binary || are_counts(),
            (self.third_values(&many))
            "; the table is mostly two-valued, so correct the file, name codes for a missing cell with "
            na ", leave columns out with " drop ", or choose a " model
        );
        Ok(())
    }

    /// Refuses two spellings of a number in a column of few values, where they may be two codes.
    pub(super) fn refuse_twins(&self) -> Result<()> {
        for (column, tally) in self.tallies.iter().enumerate() {
            if let Some([first, second]) = self.cells.spelt(column).twins.as_deref()
                && tally.size() <= self.rows() / 3
                && !first.starts_with('0')
                && self.about[column].declared.is_none()
            {
                let (source, place, name) = (
                    self.source(),
                    self.origin.column(column),
                    &self.names()[column],
                );
                bail!(
                    "{source}: {place} has both {first} and {second}; pass " categorical="{name}"
                    " if they are different codes, or " ordinal="{name}" " if they are one number"
                );
            }
        }
        Ok(())
    }

    /// Whether a column is a label, or else the number that stands for an empty cell.
    pub(super) fn is_tick_box(&self, column: usize) -> bool {
        self.has_stated_blank && self.tallies[column].size() == 2
    }

    /// Whether more of a column's cells are numbers than text.
    pub fn is_mostly_numbers(&self, column: usize) -> bool {
        self.tallies[column].numbers > self.tallies[column].texts
    }

    /// Whether a column has text, and yet is one of numbers.
    pub(super) fn has_stray_text(&self, column: usize) -> bool {
        let tally = &self.tallies[column];
        let is_formatted = || tally.size() > STRAY_LEVELS && are_amounts(tally.words());
        tally.texts > 0
            && !self.is_tick_box(column)
            && (self.is_mostly_numbers(column) || is_formatted())
    }

    /// The error for a column that mixes numbers and text, or has text where numbers are needed.
    pub(super) fn stray_text(&self, column: usize) -> Error {
        let mut texts = self.column(column).filter(|(_, value)| !value.is_number());
        let (row, text) = texts.next().unwrap_or((0, Value::Text("")));
        let others = match texts.count() {
            0 => String::new(),
            more => format!(", like {} below it", count(more, "cell")),
        };
        let advice = match text.text().and_then(Thousands::of_number) {
            Some(mark) => message!("pass " thousands="{mark}"),
            None => message!("correct the file, pass " na " if it marks a missing cell,"),
        };
        let problem = message!("{text} is not a number{others}; " (advice) " or leave the column out with " drop);
        self.origin.error_at(row, column, problem)
    }

    /// Names the first cell beyond the two commonest values in each of `columns`.
    pub(super) fn third_values(&self, columns: &[usize]) -> Message {
        let describe = |(index, &column): (usize, &usize)| {
            let mut tally = self.first_values(column);
            let place = |seen: &Seen| self.origin.cell(seen.first_row, column);
            if tally.len() > STRAY_LEVELS && tally[1].count <= 2 * tally[2].count {
                let example = tally[2].value;
                return message!("{} has {example}, one of many values", place(&tally[2]));
            }
            tally[..2].sort_by(|a, b| a.value.order(&b.value));
            let third = tally[2..].iter().min_by_key(|seen| seen.first_row);
            let third = third.unwrap_or(&tally[2]);
            let hint = match (third.first_row, self.origin.named) {
                (0, false) if index == 0 => {
                    message!(" (pass " header="yes" " if that row holds names)")
                }
                _ => message!(),
            };
            let (low, high) = (tally[0].value, tally[1].value);
            let (place, third) = (place(third), third.value);
            message!("{place} has {third} besides {low} and {high}"(hint))
        };
        let cells = first_few(columns.iter().enumerate(), describe);
        message!((self.source()) ": " (cells))
    }

    /// The first few dozen values of a column, commonest first.
    fn first_values(&self, column: usize) -> Vec<Seen<'_>> {
        let mut tally: Vec<Seen> = Vec::new();
        for (first_row, value) in self.column(column) {
            if let Some(seen) = tally.iter_mut().find(|seen| seen.value == value) {
                seen.count += 1;
            } else if tally.len() < 32 {
                let count = 1;
                tally.push(Seen {
                    value,
                    count,
                    first_row,
                });
            }
        }
        tally.sort_by_key(|seen| Reverse(seen.count));
        tally
    }
}

fn is_count(value: Value) -> bool {
    value.number().is_some_and(|x| x >= 0.0 && x.fract() == 0.0)
}

struct Seen<'a> {
    value: Value<'a>,
    count: usize,
    first_row: usize,
}
