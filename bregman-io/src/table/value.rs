//! What the text of one cell means.

use std::cmp::Ordering;
use std::fmt;

use crate::wording::quoted;

/// The words for false and true, in any letter case.
const TRUTH_WORDS: [[&str; 2]; 4] = [["no", "yes"], ["false", "true"], ["n", "y"], ["f", "t"]];
const MISSING_WORDS: [&str; 7] = ["", "na", "nan", "?", "n/a", "#n/a", "<na>"];

/// The content of a cell that is not missing.
#[derive(Debug, Clone, Copy)]
pub enum Value<'a> {
    Number(f64),
    Text(&'a str),
}

impl<'a> Value<'a> {
    /// The value that [`Self::label`] wrote.
    pub fn from_label(label: &'a str) -> Self {
        label.parse().map_or(Self::Text(label), Self::Number)
    }

    /// Reads a cell, taking a comma in a number as its decimal mark. `None` is a missing cell.
    pub fn parse(cell: &'a str) -> Option<Self> {
        match cell.parse().ok().or_else(|| respelt_number(cell)) {
            Some(number) => (!f64::is_nan(number)).then_some(Self::Number(number)),
            None if MISSING_WORDS
                .iter()
                .any(|word| word.eq_ignore_ascii_case(cell)) =>
            {
                None
            }
            None => Some(Self::Text(without_formula_guard(cell))),
        }
    }

    pub fn label(self) -> String {
        match self {
            Self::Number(number) if number.abs() < 1e16 => (number + 0.0).to_string(),
            Self::Number(number) => format!("{number:e}"),
            Self::Text(text) => text.to_owned(),
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Number(_))
    }

    /// The order of levels: numbers rising, then false, true and other text.
    pub fn order(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => a.total_cmp(b),
            (Self::Text(a), Self::Text(b)) => {
                let key = |text| (truth(text).map_or(2, u8::from), text);
                key(a).cmp(&key(b))
            }
            _ => other.is_number().cmp(&self.is_number()),
        }
    }
}

impl PartialEq for Value<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => a == b,
            (Self::Text(a), Self::Text(b)) => {
                a == b || (a.eq_ignore_ascii_case(b) && truth(a).is_some())
            }
            _ => false,
        }
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(_) => f.write_str(&self.label()),
            Self::Text(text) => f.write_str(&quoted(text)),
        }
    }
}

/// A number with a decimal comma or a typographic minus sign.
fn respelt_number(cell: &str) -> Option<f64> {
    if !cell.ends_with(|last: char| last.is_ascii_digit()) || !cell.contains([',', '\u{2212}']) {
        return None;
    }
    cell.replace(',', ".").replace('\u{2212}', "-").parse().ok()
}

/// Undoes the apostrophe that keeps `=1+1` from running in a spreadsheet.
pub fn without_formula_guard(cell: &str) -> &str {
    let guarded =
        |rest: &&str| rest.starts_with(['=', '+', '-', '@']) && rest.parse::<f64>().is_err();
    cell.strip_prefix('\'').filter(guarded).unwrap_or(cell)
}

/// Whether a word means yes or no, if it means either.
pub fn truth(word: &str) -> Option<bool> {
    let side = |pair: &[&str; 2]| pair.iter().position(|w| w.eq_ignore_ascii_case(word));
    TRUTH_WORDS.iter().find_map(side).map(|side| side == 1)
}

/// The false and true words of the pair that `word` belongs to.
pub fn truth_pair(word: &str) -> Option<[&'static str; 2]> {
    (TRUTH_WORDS.into_iter()).find(|pair| pair.iter().any(|w| w.eq_ignore_ascii_case(word)))
}
