//! Storage for cells: one byte each while every column has few values, eight after that.

use super::value::Value;
use crate::limits::{LEVELS, Memory};
use crate::{Result, bail};

/// The state of a missing cell in a discrete table.
pub const MISSING: u8 = u8::MAX;

/// Codes below this are the digits themselves, in every column.
const DIGITS: u8 = 10;
/// A column with this many values is continuous as soon as one more is a fraction.
const FEW_VALUES: usize = 16;
const SPELLINGS_KEPT: usize = 32;
pub const JOB: &str = "reading the table";

/// Row-major cells.
#[derive(Debug)]
pub struct Cells {
    store: Store,
    dictionaries: Vec<Dictionary>,
}

#[derive(Debug)]
pub enum Store {
    Codes(Vec<u8>),
    /// Text and missing cells are NaNs whose low byte is their code.
    Numbers {
        values: Vec<f64>,
        has_codes: bool,
    },
}

fn boxed(code: u8) -> f64 {
    f64::from_bits(f64::NAN.to_bits() | u64::from(code))
}

/// The code inside a NaN of [`Store::Numbers`].
pub fn unboxed(value: f64) -> u8 {
    value.to_bits() as u8
}

/// A short text as an integer that no other text has.
#[inline(always)]
fn spelling_key(text: &str) -> Option<u64> {
    let bytes = text.as_bytes();
    let last = bytes.len().checked_sub(1).filter(|&last| last < 7)?;
    // The last byte repeats, so that the loop does not depend on the length.
    Some((0..7).fold(last as u64, |key, at| {
        key << 8 | u64::from(bytes[at.min(last)])
    }))
}

/// The values of one column that are not digits. Entry k has the code `DIGITS + k`.
#[derive(Debug, Default, Clone)]
struct Dictionary {
    entries: Vec<Entry>,
    /// Short spellings already seen, packed into integers, with their codes.
    spellings: Vec<(u64, u8)>,
}

#[derive(Debug, Clone)]
enum Entry {
    Number(f64),
    Text(Box<str>),
}

impl Entry {
    fn value(&self) -> Value<'_> {
        match self {
            Self::Number(number) => Value::Number(*number),
            Self::Text(text) => Value::Text(text),
        }
    }
}

impl Dictionary {
    fn value(&self, code: u8) -> Option<Value<'_>> {
        match code.checked_sub(DIGITS) {
            None => Some(Value::Number(code.into())),
            Some(index) => self.entries.get(usize::from(index)).map(Entry::value),
        }
    }

    /// The value's code, or `None` if the column has outgrown codes.
    #[inline]
    fn code(&mut self, value: Option<Value>) -> Option<u8> {
        match value {
            None => Some(MISSING),
            Some(Value::Number(x)) if f64::from(x as u8) == x && (x as u8) < DIGITS => {
                Some(x as u8)
            }
            Some(value) => self.entry_code(value),
        }
    }

    fn entry_code(&mut self, value: Value) -> Option<u8> {
        let known = self.entries.iter().position(|entry| entry.value() == value);
        let index = known.unwrap_or(self.entries.len());
        if known.is_none() {
            self.entries.push(match value {
                _ if index >= LEVELS => return None,
                Value::Number(x) if index >= FEW_VALUES && x.fract() != 0.0 => return None,
                Value::Number(number) => Entry::Number(number),
                Value::Text(text) => Entry::Text(text.into()),
            });
        }
        Some(DIGITS + index as u8)
    }
}

impl Cells {
    pub fn new(width: usize) -> Self {
        Self {
            store: Store::Codes(Vec::new()),
            dictionaries: vec![Dictionary::default(); width],
        }
    }

    /// Numbers in which NaN, if `has_missing`, marks a missing cell.
    pub fn from_numbers(mut values: Vec<f64>, width: usize, has_missing: bool) -> Self {
        if has_missing {
            (values.iter_mut().filter(|x| x.is_nan())).for_each(|x| *x = boxed(MISSING));
        }
        let has_codes = has_missing;
        Self {
            store: Store::Numbers { values, has_codes },
            ..Self::new(width)
        }
    }

    pub fn width(&self) -> usize {
        self.dictionaries.len()
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn into_store(self) -> Store {
        self.store
    }

    /// The cell's value, or `None` if it is missing.
    #[inline]
    pub fn get(&self, row: usize, column: usize) -> Option<Value<'_>> {
        let at = row * self.width() + column;
        match &self.store {
            Store::Codes(codes) => self.decode(column, codes[at]),
            Store::Numbers { values, .. } if values[at].is_nan() => {
                self.decode(column, unboxed(values[at]))
            }
            Store::Numbers { values, .. } => Some(Value::Number(values[at])),
        }
    }

    pub fn decode(&self, column: usize, code: u8) -> Option<Value<'_>> {
        self.dictionaries[column].value(code)
    }

    pub fn has_text(&self, column: usize) -> bool {
        let entries = &self.dictionaries[column].entries;
        entries.iter().any(|entry| matches!(entry, Entry::Text(_)))
    }

    /// Makes room for more rows, within the memory limit.
    #[inline]
    pub fn reserve(&mut self, rows: usize, memory: &Memory) -> Result<()> {
        let cells = rows.saturating_mul(self.width());
        match &mut self.store {
            Store::Codes(codes) => memory.grow(codes, cells, JOB),
            Store::Numbers { values, .. } => memory.grow(values, cells, JOB),
        }
    }

    /// Gives back the room that no row took.
    pub fn shrink_to_fit(&mut self) {
        match &mut self.store {
            Store::Codes(codes) => codes.shrink_to_fit(),
            Store::Numbers { values, .. } => values.shrink_to_fit(),
        }
    }

    /// A bound on the levels of all the columns together.
    pub fn most_levels(&self) -> usize {
        match &self.store {
            Store::Codes(_) => self
                .dictionaries
                .iter()
                .map(|own| own.entries.len() + usize::from(DIGITS))
                .sum(),
            Store::Numbers { values, .. } => values.len().min((LEVELS + 1) * self.width()),
        }
    }

    /// Appends cells whose values are 0 to 9.
    #[inline]
    pub fn push_digits(&mut self, digits: impl Iterator<Item = u8>) {
        match &mut self.store {
            Store::Codes(codes) => codes.extend(digits),
            Store::Numbers { values, .. } => values.extend(digits.map(f64::from)),
        }
    }

    /// Appends the cell spelt `text` if the column knows that spelling, and says whether it does.
    #[inline(always)]
    pub fn push_known(&mut self, column: usize, text: &str) -> bool {
        let (Store::Codes(codes), Some(key)) = (&mut self.store, spelling_key(text)) else {
            return false;
        };
        // Without an early exit, which random cells would mispredict.
        let spellings = self.dictionaries[column].spellings.iter();
        let found = spellings.fold(0, |found, &(known, code)| {
            found | (u32::from(known == key) * (0x100 | u32::from(code)))
        });
        if found != 0 {
            codes.push(found as u8);
        }
        found != 0
    }

    /// Appends the cell spelt `text`, and remembers the spelling.
    #[inline(always)]
    pub fn push_spelt(
        &mut self,
        column: usize,
        text: &str,
        value: Option<Value>,
        memory: &Memory,
    ) -> Result<()> {
        self.push(column, value, memory)?;
        if let Store::Codes(codes) = &self.store {
            let spellings = &mut self.dictionaries[column].spellings;
            let spelling = spelling_key(text).zip(codes.last().copied());
            spellings.extend(spelling.filter(|_| spellings.len() < SPELLINGS_KEPT));
        }
        Ok(())
    }

    /// Appends a cell, where `None` is a missing one.
    #[inline(always)]
    pub fn push(&mut self, column: usize, value: Option<Value>, memory: &Memory) -> Result<()> {
        match (&mut self.store, value) {
            (_, Some(Value::Number(x))) if x.is_infinite() => bail!("the value is infinite"),
            (Store::Numbers { values, .. }, Some(Value::Number(x))) => values.push(x),
            (store, _) => match (store, self.dictionaries[column].code(value)) {
                (Store::Codes(codes), Some(code)) => codes.push(code),
                (Store::Numbers { values, has_codes }, Some(code)) => {
                    values.push(boxed(code));
                    *has_codes = true;
                }
                _ => return self.push_past_codes(column, value, memory),
            },
        }
        Ok(())
    }

    #[cold]
    fn push_past_codes(
        &mut self,
        column: usize,
        value: Option<Value>,
        memory: &Memory,
    ) -> Result<()> {
        if let (Store::Numbers { .. }, Some(value)) = (&self.store, value) {
            bail!(
                "{value} is not a number, and the column has more than the limit of {LEVELS} \
                 different texts; leave it out with " drop
            );
        }
        self.widen(memory)?;
        self.push(column, value, memory)
    }

    /// Changes to eight bytes a cell.
    pub fn widen(&mut self, memory: &Memory) -> Result<()> {
        let Store::Codes(codes) = &self.store else {
            return Ok(());
        };
        let mut values = Vec::new();
        memory.grow(&mut values, codes.len() + self.width(), JOB)?;
        // Only text keeps its place in a dictionary.
        let mut texts = vec![Dictionary::default(); self.width()];
        let mut has_codes = false;
        for row in codes.chunks(self.width()) {
            for ((&code, old), new) in row.iter().zip(&self.dictionaries).zip(&mut texts) {
                values.push(match old.value(code) {
                    Some(Value::Number(number)) => number,
                    other => {
                        has_codes = true;
                        boxed(new.code(other).unwrap_or(MISSING))
                    }
                });
            }
        }
        self.store = Store::Numbers { values, has_codes };
        self.dictionaries = texts;
        Ok(())
    }
}
