//! Taking a table's columns as binary or categorical.

use super::cells::Store;
use super::dataset::Dataset;
use super::dictionary::MISSING;
use super::order::place;
use super::raw::Table;
use super::value::{Value, truth, truth_pair};
use crate::limits::LEVELS;
use crate::wording::some_names;
use crate::{Error, Kind, Result, Schema, Within, bad_input, bail};

impl Table {
    /// Codes each column as 0 and 1, where the lower, false or "no" value is 0.
    pub fn into_binary(self) -> Result<Dataset<u8>> {
        self.refuse_twins()?;
        let found = self.levels(2);
        let odd: Vec<usize> = (0..found.len()).filter(|&j| found[j].is_none()).collect();
        if !odd.is_empty() {
            bail!((self.third_values(&odd)) "; correct the file, or leave columns out with " drop);
        }
        let found: Vec<Vec<Value>> = found.into_iter().flatten().collect();
        let mut levels = Vec::with_capacity(found.len());
        for (column, values) in found.iter().enumerate() {
            levels.push(match values[..] {
                [a, b] if a.is_number() != b.is_number() && !self.is_tick_box(column) => {
                    return Err(self.stray_text(column));
                }
                [a, b] => vec![a.label(), b.label()],
                [_] if self.about[column].scale.len() == 2 => self.about[column].scale.clone(),
                [only] => pair_for_constant(only, &found),
                _ => return Err(self.empty_column(column)),
            });
        }
        let states = self.states_of(&found, &levels)?;
        Ok(self.recode(states, levels))
    }

    /// Gives each column its own levels, in the order of its scale if it has one.
    pub fn into_categorical(self) -> Result<Dataset<u8>> {
        self.refuse_twins()?;
        if let Some(column) = self
            .about
            .iter()
            .position(|about| about.declared == Some(Kind::Count))
        {
            let (source, column) = (self.source(), self.origin.column(column));
            bail!("{source}: {column} holds " counts ", which a model of categories cannot take");
        }
        let found = self.bounded_levels()?;
        if let Some(column) = found.iter().position(Vec::is_empty) {
            return Err(self.empty_column(column));
        }
        let labels = |values: &Vec<Value>| values.iter().map(|value| value.label()).collect();
        let levels: Vec<Vec<String>> = found.iter().map(labels).collect();
        let states = self.states_of(&found, &levels)?;
        Ok(self.recode(states, levels))
    }

    /// Codes each column by a model's `levels`, and refuses any other value by name.
    pub fn into_states(self, levels: &[Vec<String>]) -> Result<Dataset<u8>> {
        let states = self.states_of(&self.bounded_levels()?, levels)?;
        Ok(self.recode(states, levels.to_vec()))
    }

    fn bounded_levels(&self) -> Result<Vec<Vec<Value<'_>>>> {
        self.memory
            .check_caps(
                200.0 * self.cells.most_levels() as f64,
                "listing the levels",
            )
            .within(self.source())?;
        let within_limit = |(column, values): (usize, Option<_>)| {
            values.ok_or_else(|| self.too_many_levels(column))
        };
        self.levels(LEVELS)
            .into_iter()
            .enumerate()
            .map(within_limit)
            .collect()
    }

    /// Whether a row is to be written again, or else is complete and has some weight.
    fn counts(&self, row: usize) -> bool {
        if self.carried.is_some() {
            return true;
        }
        self.design
            .weights
            .get(row)
            .is_none_or(|&weight| weight > 0.0)
            && (0..self.cells.width()).all(|column| self.cells.get(row, column).is_some())
    }

    pub(super) fn too_many_levels(&self, column: usize) -> Error {
        let (source, column) = (self.source(), self.origin.column(column));
        bad_input!("{source}: {column} has more than the limit of {LEVELS} levels; leave it out with " drop)
    }

    /// The state of each value `found` in a column that has these `labels`.
    pub(super) fn indices<'a>(
        &self,
        column: usize,
        found: &[Value<'a>],
        labels: &[String],
    ) -> Result<Vec<(Value<'a>, u8)>> {
        let state = |value: Value| place(labels, value);
        let unseen = |(row, value): &(usize, Value)| state(*value).is_none() && self.counts(*row);
        let is_known = found.iter().all(|&value| state(value).is_some());
        if let Some((row, value)) = (!is_known)
            .then(|| self.column(column).find(unseen))
            .flatten()
        {
            let problem = format!(
                "the model has no level {value}, only {}",
                some_names(labels)
            );
            return Err(self.origin.error_at(row, column, problem));
        }
        // Only rows that will be left out have any other.
        let index = |&value: &Value<'a>| (value, state(value).map_or(MISSING, |state| state as u8));
        Ok(found.iter().map(index).collect())
    }

    pub(super) fn empty_column(&self, column: usize) -> Error {
        let (source, column) = (self.source(), self.origin.column(column));
        bad_input!("{source}: {column} has no values; leave it out with " drop)
    }

    /// How the cells become indices into `levels`, given the values `found` in each column.
    fn states_of(&self, found: &[Vec<Value>], levels: &[Vec<String>]) -> Result<States> {
        let mut indices = Vec::with_capacity(found.len());
        for (column, (found, labels)) in found.iter().zip(levels).enumerate() {
            indices.push(self.indices(column, found, labels)?);
        }
        let state = |column: usize, value: Option<Value>| {
            let pair = value.and_then(|value| indices[column].iter().find(|pair| pair.0 == value));
            pair.map_or(MISSING, |pair| pair.1)
        };
        let width = found.len();
        let is_own_code =
            |&(value, state): &(Value, u8)| state < 10 && value == Value::Number(state.into());
        Ok(match self.cells.store() {
            Store::Codes(_) if indices.iter().flatten().all(is_own_code) => States::AsCoded,
            Store::Codes(_) => {
                let table =
                    |j| std::array::from_fn(|code| state(j, self.cells.decode(j, code as u8)));
                States::ByCode((0..width).map(table).collect())
            }
            Store::Numbers { .. } => {
                let cells = (0..self.rows()).flat_map(|row| (0..width).map(move |j| (row, j)));
                States::Listed(
                    cells
                        .map(|(row, j)| state(j, self.cells.get(row, j)))
                        .collect(),
                )
            }
        })
    }

    fn recode(self, states: States, levels: Vec<Vec<String>>) -> Dataset<u8> {
        let is_ordered = |j: usize| {
            let about = &self.about[j];
            about
                .declared
                .map_or(!about.scale.is_empty(), |kind| kind == Kind::Ordinal)
                && levels[j].len() > 2
        };
        let kind = |j| {
            if is_ordered(j) {
                Kind::Ordinal
            } else {
                Kind::Categorical
            }
        };
        let kinds = (0..self.width()).map(kind);
        let schema = Schema {
            kinds: if (0..self.width()).any(is_ordered) {
                kinds.collect()
            } else {
                Vec::new()
            },
            levels,
            ..self.schema()
        };
        let values = match (states, self.cells.into_store()) {
            (States::Listed(states), _) | (States::AsCoded, Store::Codes(states)) => states,
            (States::ByCode(tables), Store::Codes(mut codes)) => {
                for row in codes.chunks_exact_mut(tables.len()) {
                    for (code, table) in row.iter_mut().zip(&tables) {
                        *code = table[usize::from(*code)];
                    }
                }
                codes
            }
            (_, Store::Numbers { .. }) => unreachable!("the states of numbers are listed"),
        };
        Dataset {
            schema,
            may_be_incomplete: memchr::memchr(MISSING, &values).is_some(),
            values,
            design: self.design,
            origin: self.origin,
        }
    }
}

enum States {
    /// The codes are the states already.
    AsCoded,
    /// Each column's state for each code.
    ByCode(Vec<[u8; 256]>),
    /// The state of every cell.
    Listed(Vec<u8>),
}

/// Both labels of a column that shows only one: those of another column, or the customary ones.
fn pair_for_constant(only: Value, columns: &[Vec<Value>]) -> Vec<String> {
    let shares = |pair: &&Vec<Value>| pair.len() == 2 && pair.contains(&only);
    if let Some(pair) = columns.iter().find(shares) {
        return pair.iter().map(|value| value.label()).collect();
    }
    match only {
        Value::Number(1.0) => vec!["0".into(), only.label()],
        Value::Number(..=0.0) => vec![only.label(), "1".into()],
        Value::Number(2.0) => vec!["1".into(), only.label()],
        Value::Number(_) => vec!["0".into(), only.label()],
        Value::Text(word) => match (truth_pair(word), truth(word)) {
            (Some([no, _]), Some(true)) => vec![no.into(), word.into()],
            (Some([_, yes]), _) => vec![word.into(), yes.into()],
            _ => vec![format!("not {word}"), word.into()],
        },
    }
}
