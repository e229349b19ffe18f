//! Storage for cells: one byte each while every column has few values, eight after that.

use super::dictionary::{Dictionary, MISSING, Spelt, spelling_key};
use super::value::{Stored, Value};
use crate::limits::{LEVELS, Memory};
use crate::{Result, bail};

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

/// Values of one column, and what each is to become. `None` is a missing cell.
pub type Changes = Vec<(Stored, Option<Stored>)>;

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

    pub fn spelt(&self, column: usize) -> &Spelt {
        &self.dictionaries[column].spelt
    }

    /// The codes in use are below this, or else are the last two.
    pub fn end_of_codes(&self) -> usize {
        (self.dictionaries.iter().map(Dictionary::end).max()).unwrap_or(0)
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
            Store::Codes(_) => self.dictionaries.iter().map(Dictionary::end).sum(),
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
        let found = self.dictionaries[column].known(key);
        if let Some(code) = found {
            codes.push(code);
        }
        found.is_some()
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
        if value.is_none() {
            self.dictionaries[column].learn_mark(text);
        }
        if let Store::Codes(codes) = &self.store
            && let Some(&code) = codes.last()
        {
            self.dictionaries[column].learn(text, code);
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
        self.widen(memory)?;
        self.push(column, value, memory)
    }

    /// Keeps the first rows.
    pub fn truncate(&mut self, rows: usize) {
        let cells = rows * self.width();
        match &mut self.store {
            Store::Codes(codes) => codes.truncate(cells),
            Store::Numbers { values, .. } => values.truncate(cells),
        }
    }

    /// Keeps the columns that are marked.
    pub fn retain(&mut self, kept: &[bool]) {
        match &mut self.store {
            Store::Codes(codes) => retain(codes, kept),
            Store::Numbers { values, .. } => retain(values, kept),
        }
        retain(&mut self.dictionaries, kept);
    }

    /// Replaces values, given the changes of each column, and returns how many cells changed.
    ///
    /// No column may come to have more values than it has.
    pub fn rewrite(&mut self, changes: &[Changes]) -> usize {
        let (width, mut changed) = (self.width(), 0);
        let columns = Vec::from_iter((0..width).filter(|&j| !changes[j].is_empty()));
        let change = |column: usize, value: Option<Value>| {
            let found = (changes[column].iter()).find(|(from, _)| Some(from.value()) == value);
            found.map(|(_, to)| to.as_ref().map(Stored::value))
        };
        // For each code, the cell that it becomes and whether that is a change.
        let mut tables = Vec::with_capacity(columns.len());
        let is_wide = matches!(self.store, Store::Numbers { .. });
        for &column in &columns {
            let old = &self.dictionaries[column];
            let mut new = old.emptied();
            let recode = |code: usize| {
                let value = old.value(code as u8);
                let to = change(column, value);
                let cell = match to.unwrap_or(value) {
                    Some(Value::Number(x)) if is_wide => x,
                    value => boxed(new.recode(value)),
                };
                (cell, to.is_some())
            };
            tables.push(Vec::from_iter((0..old.end()).chain([254, 255]).map(recode)));
            self.dictionaries[column] = new;
        }
        let look_up = |table: &[(f64, bool)], code: u8| match code {
            254.. => table[table.len() + usize::from(code) - 256],
            _ => table[usize::from(code)],
        };
        match &mut self.store {
            Store::Codes(codes) => {
                for row in codes.chunks_exact_mut(width) {
                    for (&column, table) in columns.iter().zip(&tables) {
                        let (cell, is_change) = look_up(table, row[column]);
                        row[column] = unboxed(cell);
                        changed += usize::from(is_change);
                    }
                }
            }
            Store::Numbers { values, has_codes } => {
                for row in values.chunks_exact_mut(width) {
                    for (&column, table) in columns.iter().zip(&tables) {
                        let cell = &mut row[column];
                        let (new, is_change) = match change(column, Some(Value::Number(*cell))) {
                            _ if cell.is_nan() => look_up(table, unboxed(*cell)),
                            None => continue,
                            Some(Some(Value::Number(x))) => (x, true),
                            Some(to) => (boxed(self.dictionaries[column].recode(to)), true),
                        };
                        *cell = new;
                        *has_codes |= new.is_nan();
                        changed += usize::from(is_change);
                    }
                }
            }
        }
        changed
    }

    /// Changes to eight bytes a cell.
    pub fn widen(&mut self, memory: &Memory) -> Result<()> {
        let Store::Codes(codes) = &self.store else {
            return Ok(());
        };
        let mut values = Vec::new();
        memory.grow(&mut values, codes.len() + self.width(), JOB)?;
        // Only text keeps its place in a dictionary.
        let mut texts = Vec::from_iter(self.dictionaries.iter().map(Dictionary::emptied));
        let mut has_codes = false;
        for row in codes.chunks(self.width()) {
            for ((&code, old), new) in row.iter().zip(&self.dictionaries).zip(&mut texts) {
                values.push(match old.value(code) {
                    Some(Value::Number(number)) => number,
                    other => {
                        has_codes = true;
                        boxed(new.recode(other))
                    }
                });
            }
        }
        self.store = Store::Numbers { values, has_codes };
        self.dictionaries = texts;
        Ok(())
    }
}

/// Keeps the items of each row that are marked.
pub fn retain<T>(rows: &mut Vec<T>, kept: &[bool]) {
    let mut kept = kept.iter().cycle();
    rows.retain(|_| kept.next() == Some(&true));
}
