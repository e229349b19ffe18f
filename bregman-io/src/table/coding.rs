//! Taking a table's columns as binary, categorical or real.

use super::cells::{MISSING, Store};
use super::dataset::Dataset;
use super::design::Design;
use super::raw::{Origin, Table};
use super::value::{Value, truth, truth_pair};
use crate::limits::{LEVELS, Memory};
use crate::wording::some_names;
use crate::{Error, Result, Schema, Within, bad_input, bail, message};

impl Table {
    /// Codes each column as 0 and 1, where the lower, false or "no" value is 0.
    pub fn into_binary(self) -> Result<Dataset<u8>> {
        let found = self.levels(2);
        let odd: Vec<usize> = (0..found.len()).filter(|&j| found[j].is_none()).collect();
        if !odd.is_empty() {
            bail!((self.third_values(&odd)) "; correct the file, or leave columns out with " drop);
        }
        let found: Vec<Vec<Value>> = found.into_iter().flatten().collect();
        let mut levels = Vec::with_capacity(found.len());
        for (column, values) in found.iter().enumerate() {
            levels.push(match values[..] {
                [a, b] if a.is_number() != b.is_number() => return Err(self.stray_text(column)),
                [a, b] => vec![a.label(), b.label()],
                [only] => pair_for_constant(only, &found),
                _ => return Err(self.empty_column(column)),
            });
        }
        let states = self.states_of(&found, &levels)?;
        Ok(self.recode(states, levels))
    }

    /// Gives each column its own levels: numbers rising, then text in order.
    pub fn into_categorical(self) -> Result<Dataset<u8>> {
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

    /// Takes every cell as a number.
    pub fn into_real(self, memory: &Memory) -> Result<Dataset<f64>> {
        if let Some(column) = (0..self.cells.width()).find(|&j| self.cells.has_text(j)) {
            return Err(self.stray_text(column));
        }
        self.into_numbers(memory)
    }

    /// Takes every cell as a number, where that of a label is its place among its column's `labels`.
    ///
    /// Tables that are to be compared share one list, and each adds its new labels. If the list is
    /// empty, this table decides: a column has labels if most of its cells are text.
    pub fn into_labelled(
        self,
        labels: &mut Vec<Option<Vec<String>>>,
        memory: &Memory,
    ) -> Result<Dataset<f64>> {
        let width = self.cells.width();
        let vote = |(_, value): (usize, Value)| if value.is_number() { -1 } else { 1 };
        let is_text = |j| self.cells.has_text(j) && self.column(j).map(vote).sum::<isize>() > 0;
        if labels.is_empty() {
            labels.extend((0..width).map(|j| is_text(j).then(Vec::new)));
        }
        let mut places = Vec::new();
        for (column, labels) in labels.iter_mut().enumerate() {
            let Some(labels) = labels else {
                if self.cells.has_text(column) {
                    return Err(self.stray_text(column));
                }
                continue;
            };
            let mut own = vec![MISSING; self.rows()];
            for (row, value) in self.column(column) {
                let known = labels
                    .iter()
                    .position(|label| Value::from_label(label) == value);
                let place = known.unwrap_or(labels.len());
                if place >= usize::from(MISSING) {
                    let problem =
                        message!("{value} is one label too many; leave the column out with " drop);
                    return Err(self.origin.error_at(row, column, problem));
                }
                labels.extend(known.is_none().then(|| value.label()));
                own[row] = place as u8;
            }
            places.push((column, own));
        }
        let mut data = self.into_numbers(memory)?;
        for (column, own) in places {
            let cells = data.values[column..].iter_mut().step_by(width).zip(own);
            let present = cells.filter(|(_, place)| *place != MISSING);
            present.for_each(|(cell, place)| *cell = place.into());
        }
        Ok(data)
    }

    /// Text becomes NaN, as missing cells are.
    fn into_numbers(mut self, memory: &Memory) -> Result<Dataset<f64>> {
        self.cells.widen(memory)?;
        let Store::Numbers { values, has_codes } = self.cells.into_store() else {
            unreachable!("the cells were just widened");
        };
        Ok(dataset(
            self.origin,
            Vec::new(),
            values,
            self.design,
            has_codes,
        ))
    }

    fn bounded_levels(&self) -> Result<Vec<Vec<Value<'_>>>> {
        self.memory
            .check_caps(
                200.0 * self.cells.most_levels() as f64,
                "listing the levels",
            )
            .within(self.source())?;
        let within_limit = |(column, values): (usize, Option<_>)| {
            values.ok_or_else(|| {
                let (source, column) = (self.source(), self.origin.column(column));
bad_input!("{source}: {column} has more than the limit of {LEVELS} levels; leave it out with " drop)
            })
        };
        self.levels(LEVELS)
            .into_iter()
            .enumerate()
            .map(within_limit)
            .collect()
    }

    /// Whether a row is complete and has some weight.
    fn counts(&self, row: usize) -> bool {
        self.design
            .weights
            .get(row)
            .is_none_or(|&weight| weight > 0.0)
            && (0..self.cells.width()).all(|column| self.cells.get(row, column).is_some())
    }

    fn empty_column(&self, column: usize) -> Error {
        let (source, column) = (self.source(), self.origin.column(column));
        bad_input!("{source}: {column} has no values; leave it out with " drop)
    }

    /// How the cells become indices into `levels`, given the values `found` in each column.
    fn states_of(&self, found: &[Vec<Value>], levels: &[Vec<String>]) -> Result<States> {
        let mut indices = Vec::with_capacity(found.len());
        for (column, (found, labels)) in found.iter().zip(levels).enumerate() {
            let known: Vec<Value> = labels
                .iter()
                .map(|label| Value::from_label(label))
                .collect();
            let mut pairs = Vec::with_capacity(found.len());
            for value in found {
                let Some(state) = known.iter().position(|level| level == value) else {
                    let unseen =
                        |(row, value): &(usize, Value)| !known.contains(value) && self.counts(*row);
                    let Some((row, value)) = self.column(column).find(unseen) else {
                        // Only rows that will be left out have it.
                        pairs.push((*value, MISSING));
                        continue;
                    };
                    let known = some_names(labels);
                    let problem = format!("the model has no level {value}, only {known}");
                    return Err(self.origin.error_at(row, column, problem));
                };
                pairs.push((*value, state as u8));
            }
            indices.push(pairs);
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
        let incomplete = memchr::memchr(MISSING, &values).is_some();
        dataset(self.origin, levels, values, self.design, incomplete)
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

fn dataset<T>(
    origin: Origin,
    levels: Vec<Vec<String>>,
    values: Vec<T>,
    design: Design,
    may_be_incomplete: bool,
) -> Dataset<T> {
    let (names, named) = (origin.names.clone(), origin.named);
    Dataset {
        schema: Schema {
            names,
            named,
            levels,
        },
        values,
        design,
        origin,
        may_be_incomplete,
    }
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
