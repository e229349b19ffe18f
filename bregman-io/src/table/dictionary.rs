//! The one-byte codes of a column's values, and how its cells were spelt.

use super::value::{Stored, Value, is_padded};
use crate::limits::LEVELS;

/// The state of a missing cell in a discrete table.
pub const MISSING: u8 = u8::MAX;
/// The code of every text past the limit on levels.
const SURPLUS: u8 = MISSING - 1;
/// The text that stands for those. No cell has it, since an empty cell is missing.
pub const SURPLUS_TEXT: Value<'static> = Value::Text("");

/// Codes below this are the digits themselves, in every column.
const DIGITS: u8 = 10;
/// A column with this many values is continuous as soon as one more is a fraction.
const FEW_VALUES: usize = 16;
const SPELLINGS_KEPT: usize = 32;
const MARKS_KEPT: usize = 4;

/// A short text as an integer that no other text has.
#[inline(always)]
pub fn spelling_key(text: &str) -> Option<u64> {
    let bytes = text.as_bytes();
    let last = bytes.len().checked_sub(1).filter(|&last| last < 7)?;
    // The last byte repeats, so that the loop does not depend on the length.
    Some((0..7).fold(last as u64, |key, at| {
        key << 8 | u64::from(bytes[at.min(last)])
    }))
}

fn spelling_of(key: u64) -> String {
    let [last, bytes @ ..] = key.to_be_bytes();
    String::from_utf8_lossy(&bytes[..=usize::from(last)]).into_owned()
}

/// What the values of a column do not show of its cells.
#[derive(Debug, Default, Clone)]
pub struct Spelt {
    /// The first few ways in which a missing cell was written.
    pub marks: Vec<String>,
    /// Two spellings of one number that may be two codes, such as 1.1 and 1.10.
    pub twins: Option<Box<[String; 2]>>,
}

/// The values of one column that are not digits. Entry k has the code `DIGITS + k`.
#[derive(Debug, Default, Clone)]
pub struct Dictionary {
    entries: Vec<Stored>,
    /// Short spellings already seen, packed into integers, with their codes.
    spellings: Vec<(u64, u8)>,
    has_surplus: bool,
    pub spelt: Spelt,
}

impl Dictionary {
    pub fn value(&self, code: u8) -> Option<Value<'_>> {
        match code {
            ..DIGITS => Some(Value::Number(code.into())),
            SURPLUS => Some(SURPLUS_TEXT),
            _ => (self.entries.get(usize::from(code - DIGITS))).map(Stored::value),
        }
    }

    /// The codes in use are below this, or else are the last two.
    pub fn end(&self) -> usize {
        usize::from(DIGITS) + self.entries.len()
    }

    /// A dictionary with no entries, for the same column.
    pub fn emptied(&self) -> Self {
        Self {
            spelt: self.spelt.clone(),
            ..Self::default()
        }
    }

    /// The value's code, or `None` if the column's numbers have outgrown codes.
    #[inline]
    pub fn code(&mut self, value: Option<Value>) -> Option<u8> {
        match value {
            None => Some(MISSING),
            Some(Value::Number(x)) if f64::from(x as u8) == x && (x as u8) < DIGITS => {
                Some(x as u8)
            }
            Some(value) => self.entry_code(value),
        }
    }

    /// The code of a value that replaces another, and so has room.
    pub fn recode(&mut self, value: Option<Value>) -> u8 {
        self.code(value).unwrap_or_else(|| {
            self.entries.extend(value.map(Stored::from));
            (self.end() - 1).min(usize::from(SURPLUS)) as u8
        })
    }

    fn entry_code(&mut self, value: Value) -> Option<u8> {
        let is_full = self.entries.len() >= LEVELS;
        if value == SURPLUS_TEXT || (is_full && self.has_surplus && !value.is_number()) {
            return Some(SURPLUS);
        }
        let known = self.entries.iter().position(|entry| entry.value() == value);
        let index = known.unwrap_or(self.entries.len());
        if known.is_none() {
            match value {
                Value::Number(x) if is_full || (index >= FEW_VALUES && x.fract() != 0.0) => {
                    return None;
                }
                _ if is_full && self.entries.iter().any(|e| e.value().is_number()) => return None,
                _ if is_full => {
                    self.has_surplus = true;
                    return Some(SURPLUS);
                }
                _ => self.entries.push(value.into()),
            }
        }
        Some(DIGITS + index as u8)
    }

    /// The code of a spelling that has been seen.
    #[inline(always)]
    pub fn known(&self, key: u64) -> Option<u8> {
        // Without an early exit, which random cells would mispredict.
        let found = self.spellings.iter().fold(0, |found, &(known, code)| {
            found | (u32::from(known == key) * (0x100 | u32::from(code)))
        });
        (found != 0).then_some(found as u8)
    }

    /// Remembers that `text` has this code.
    #[inline]
    pub fn learn(&mut self, text: &str, code: u8) {
        let Some(key) = spelling_key(text).filter(|_| self.spellings.len() < SPELLINGS_KEPT) else {
            return;
        };
        if let Some(&(other, _)) = self.spellings.iter().find(|known| known.1 == code) {
            let other = spelling_of(other);
            if (is_padded(text) || is_padded(&other)) && other.len() != text.len() {
                (self.spelt.twins).get_or_insert_with(|| Box::new([other, text.to_owned()]));
            }
        }
        self.spellings.push((key, code));
    }

    /// Remembers that a missing cell was written as `text`.
    #[inline]
    pub fn learn_mark(&mut self, text: &str) {
        let marks = &mut self.spelt.marks;
        if marks.len() < MARKS_KEPT && !marks.iter().any(|mark| mark == text) {
            marks.push(text.to_owned());
        }
    }
}
