//! Which kind of model a table calls for, and which cells stand in the way of saying.

use std::cmp::Reverse;

use super::raw::Table;
use super::value::Value;
use crate::wording::{count, first_few};
use crate::{Error, Kind, Message, Result, bail, message};

/// A column with more values than this is not a binary column with mistakes in it.
const STRAY_LEVELS: usize = 6;
/// The share of a column that two values must fill for the others to look like mistakes.
const STRAY_SHARE: f64 = 0.95;

/// What a spreadsheet writes around a formatted number.
const UNITS: [char; 6] = ['%', '$', '€', '£', ' ', '\u{a0}'];

impl Table {
    /// The kind of each column.
    pub fn kinds(&self) -> Result<Vec<Kind>> {
        Ok(vec![self.kind()?; self.cells.width()])
    }

    /// The kind of the whole table. One that is mostly of a kind, but not wholly, is refused with
    /// its odd cells, since a mistake in the file would otherwise change the model.
    fn kind(&self) -> Result<Kind> {
        let levels = self.levels(STRAY_LEVELS);
        let size = |column: usize| levels[column].as_ref().map_or(usize::MAX, Vec::len);
        let varying: Vec<usize> = (0..levels.len()).filter(|&j| size(j) > 1).collect();
        let many: Vec<usize> = varying.iter().copied().filter(|&j| size(j) > 2).collect();
        if many.is_empty() {
            return Ok(Kind::Binary);
        }
        let nearly_binary = |&&column: &&usize| {
            size(column) <= STRAY_LEVELS && {
                let counts: Vec<usize> = self.tally(column).iter().map(|seen| seen.count).collect();
                (counts[0] + counts[1]) as f64 >= STRAY_SHARE * counts.iter().sum::<usize>() as f64
            }
        };
        let two_valued = varying.len() - many.len();
        if 2 * two_valued >= varying.len()
            || 2 * (two_valued + many.iter().filter(nearly_binary).count()) >= varying.len()
        {
            bail!(
                (self.third_values(&many))
                "; the table is mostly two-valued, so correct the file, leave columns out with "
                drop ", or choose a " model
            );
        }
        let textual: Vec<usize> = (0..levels.len())
            .filter(|&j| self.cells.has_text(j))
            .collect();
        let Some(&first_textual) = textual.first() else {
            return Ok(Kind::Real);
        };
        if let Some(&column) = textual.iter().find(|&&j| self.is_mostly_numbers(j)) {
            return Err(self.stray_text(column));
        }
        let has_fractions = |column: usize| {
            let is_fraction = |(_, value)| matches!(value, Value::Number(x) if x.fract() != 0.0);
            size(column) > STRAY_LEVELS && self.column(column).any(is_fraction)
        };
        if 2 * textual.len() <= levels.len() || (0..levels.len()).any(has_fractions) {
            let advice = message!(", or choose a " model ": the table mixes numbers and text");
            return Err(self
                .stray_text(first_textual)
                .reworded(|text| text.then(advice)));
        }
        if levels.len() == 1 {
            bail!(
                (self.source())
                " has a single column of text; save it with commas, semicolons, tabs or spaces \
                 between its cells, or pass " model="potts"
            );
        }
        let is_amount = |(_, value): (usize, Value)| match value {
            Value::Text(text) => {
                Value::parse(text.trim_matches(UNITS)).is_some_and(Value::is_number)
            }
            Value::Number(_) => true,
        };
        let has_amounts = |&&j: &&usize| size(j) > STRAY_LEVELS && self.column(j).all(is_amount);
        if let Some(&column) = textual.iter().find(has_amounts) {
            let advice = message!(", or pass " model="potts");
            return Err(self.stray_text(column).reworded(|text| text.then(advice)));
        }
        Ok(Kind::Categorical)
    }

    /// Whether more of a column's cells are numbers than text.
    pub fn is_mostly_numbers(&self, column: usize) -> bool {
        let vote = |(_, value): (usize, Value)| if value.is_number() { 1 } else { -1 };
        self.column(column).map(vote).sum::<isize>() > 0
    }

    /// The error for a column that mixes numbers and text, or has text where numbers are needed.
    pub(super) fn stray_text(&self, column: usize) -> Error {
        let mut texts = self.column(column).filter(|(_, value)| !value.is_number());
        let (row, text) = texts.next().unwrap_or((0, Value::Text("")));
        let others = match texts.count() {
            0 => String::new(),
            more => format!(", like {} below it", count(more, "cell")),
        };
        let advice = message!("correct the file or leave the column out with " drop);
        let problem = message!("{text} is not a number{others}; "(advice));
        self.origin.error_at(row, column, problem)
    }

    /// Names the first cell beyond the two commonest values in each of `columns`.
    pub(super) fn third_values(&self, columns: &[usize]) -> Message {
        let describe = |(index, &column): (usize, &usize)| {
            let mut tally = self.tally(column);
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
    fn tally(&self, column: usize) -> Vec<Seen<'_>> {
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

struct Seen<'a> {
    value: Value<'a>,
    count: usize,
    first_row: usize,
}
