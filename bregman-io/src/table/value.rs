//! What the text of one cell means.

use std::cmp::Ordering;
use std::fmt;

use unicode_normalization::UnicodeNormalization;

use crate::wording::quoted;

/// The words for false and true, in any letter case.
const TRUTH_WORDS: [[&str; 2]; 4] = [["no", "yes"], ["false", "true"], ["n", "y"], ["f", "t"]];
/// What R, pandas, Excel, SPSS, Stata, SAS and SQL write for a missing cell, in any letter case.
const MISSING_WORDS: [&str; 11] = [
    "", "na", "nan", "?", "n/a", "#n/a", "<na>", ".", "null", "#null!", "\\n",
];

/// The content of a cell that is not missing.
#[derive(Debug, Clone, Copy)]
pub enum Value<'a> {
    Number(f64),
    Text(&'a str),
}

/// A [`Value`] that owns its text.
#[derive(Debug, Clone)]
pub enum Stored {
    Number(f64),
    Text(Box<str>),
}

impl Stored {
    pub fn value(&self) -> Value<'_> {
        match self {
            Self::Number(number) => Value::Number(*number),
            Self::Text(text) => Value::Text(text),
        }
    }
}

impl From<Value<'_>> for Stored {
    fn from(value: Value) -> Self {
        match value {
            Value::Number(number) => Self::Number(number),
            Value::Text(text) => Self::Text(text.into()),
        }
    }
}

impl<'a> Value<'a> {
    /// The value that [`Self::label`] wrote.
    pub fn from_label(label: &'a str) -> Self {
        let number = (label.parse().ok()).filter(|x: &f64| x.is_finite() && !is_padded(label));
        number.map_or(Self::Text(label), Self::Number)
    }

    /// Reads a cell, taking a comma in a number as its decimal mark. `None` is a missing cell.
    pub fn parse(cell: &'a str) -> Option<Self> {
        match cell.parse().ok().or_else(|| respelt_number(cell)) {
            Some(number) => (!f64::is_nan(number)).then_some(Self::Number(number)),
            None if is_mark(cell) => None,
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

    pub fn number(self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(number),
            Self::Text(_) => None,
        }
    }

    pub fn text(self) -> Option<&'a str> {
        match self {
            Self::Number(_) => None,
            Self::Text(text) => Some(text),
        }
    }

    /// The order of levels where no other is known: numbers rising, then no, other text and yes.
    pub fn order(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => a.total_cmp(b),
            (Self::Text(a), Self::Text(b)) => {
                let key = |text: &'a str| match truth(text) {
                    Some(false) => (0, text),
                    // Beside other letters, a T is more often a nucleotide.
                    Some(true) if text.eq_ignore_ascii_case("t") => (1, text),
                    None => (2, text),
                    Some(true) => (3, text),
                };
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

/// Whether a text marks a missing cell. Stata also has `.a` to `.z`.
pub fn is_mark(cell: &str) -> bool {
    matches!(cell.as_bytes(), [b'.', b'a'..=b'z'])
        || (MISSING_WORDS.iter()).any(|word| word.eq_ignore_ascii_case(cell))
}

/// Whether a text such as `1.10` is a fraction with a zero that its value does not need.
pub fn is_padded(text: &str) -> bool {
    let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    text.ends_with('0')
        && text.split_once('.').is_some_and(|(whole, fraction)| {
            is_digits(whole) && is_digits(fraction) && fraction.contains(|digit| digit != '0')
        })
}

/// A text without its differences of letter case, Unicode form, spacing and a last full stop.
pub fn fold(text: &str) -> String {
    let plain = String::from_iter(text.nfkc())
        .to_lowercase()
        .replace('’', "'");
    let plain = plain.trim_end().strip_suffix('.').unwrap_or(&plain);
    Vec::from_iter(plain.split_whitespace()).join(" ")
}

/// Whether most texts are numbers in one format, such as `12%`, `$1,200` or `70 kg`.
pub fn are_amounts<'a>(texts: impl Iterator<Item = &'a str> + Clone) -> bool {
    let unit = |text: &'a str| {
        let rest = text.trim_start_matches(|c: char| !c.is_alphanumeric());
        let unit = rest
            .trim_start_matches(|c: char| c.is_ascii_digit() || ".,'’ \u{a0}\u{202f}".contains(c));
        let fits = rest.starts_with(char::is_numeric) && !unit.contains(char::is_numeric);
        fits.then(|| unit.trim_end_matches(')'))
    };
    let units = Vec::from_iter(texts.clone().filter_map(unit));
    let all = texts.count();
    (units.iter()).any(|unit| 4 * units.iter().filter(|other| *other == unit).count() > 3 * all)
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
