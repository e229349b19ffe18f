//! Taking each of a table's columns as its own kind.

use bregman_core::{Samples, Variable};

use super::dataset::Dataset;
use super::dictionary::MISSING;
use super::raw::Table;
use crate::limits::LEVELS;
use crate::{Kind, Memory, Result, Schema, message};

/// A larger count is taken as a real number, which leaves a model room above the largest.
const LARGEST_COUNT: f64 = 200.0;

impl Table {
    /// Codes binary, ordinal and categorical columns as states, and leaves the others as numbers.
    ///
    /// If `ranked`, every column is binary or ordinal.
    pub fn into_mixed(self, ranked: bool, memory: &Memory) -> Result<Dataset<f64>> {
        self.refuse_twins()?;
        let (mut kinds, mut levels) = (self.kinds()?, Vec::new());
        for (column, (kind, values)) in kinds.iter_mut().zip(self.levels(LEVELS)).enumerate() {
            let tally = &self.tallies[column];
            *kind = match *kind {
                Kind::Categorical if ranked => {
                    let problem = message!(
                        "the column's values have no known order; give it with " levels ", or fit "
                        model="mixed"
                    );
                    return Err(self.error_at_first(column, tally.values().next(), problem));
                }
                Kind::Binary
                    if tally.numbers > 0 && tally.texts > 0 && !self.is_tick_box(column) =>
                {
                    return Err(self.stray_text(column));
                }
                Kind::Real | Kind::Count if ranked => Kind::Ordinal,
                Kind::Count if tally.range[1] > LARGEST_COUNT => Kind::Real,
                kind => kind,
            };
            levels.push(match (*kind, values) {
                _ if tally.filled() == 0 => return Err(self.empty_column(column)),
                (Kind::Real | Kind::Count, _) => Vec::new(),
                (_, None) => return Err(self.too_many_levels(column)),
                (_, Some(values)) => values.iter().map(|value| value.label()).collect(),
            });
        }
        let amounts = self.doubtful_amounts(|column| levels[column].is_empty());
        let schema = Schema {
            levels,
            kinds,
            amounts,
            ..self.schema()
        };
        self.into_mixed_like(&schema, memory)
    }

    /// Codes each column as a model's `schema` does, and refuses any other value by name.
    pub fn into_mixed_like(self, schema: &Schema, memory: &Memory) -> Result<Dataset<f64>> {
        let (width, mut coded) = (self.width(), Vec::new());
        for (column, found) in self.levels(LEVELS).into_iter().enumerate() {
            let labels = schema.levels(column);
            if labels.is_empty() && self.tallies[column].texts > 0 {
                return Err(self.stray_text(column));
            } else if !labels.is_empty() {
                let found = found.ok_or_else(|| self.too_many_levels(column))?;
                let (known, mut states) = (
                    self.indices(column, &found, labels)?,
                    vec![MISSING; self.rows()],
                );
                for (row, value) in self.column(column) {
                    states[row] = known
                        .iter()
                        .find(|pair| pair.0 == value)
                        .map_or(MISSING, |pair| pair.1);
                }
                coded.push((column, states));
            }
        }
        let mut data = self.into_numbers(memory)?;
        for (column, states) in coded {
            for (cell, state) in data.values[column..].iter_mut().step_by(width).zip(states) {
                *cell = if state == MISSING {
                    f64::NAN
                } else {
                    state.into()
                };
            }
        }
        (data.schema, data.may_be_incomplete) = (schema.clone(), true);
        Ok(data)
    }
}

impl Schema {
    /// What a column is to a mixed model. Were it a count, it would have this many `states`.
    #[doc(hidden)]
    pub fn variable(&self, column: usize, states: usize) -> Variable {
        match self.kind(column) {
            Kind::Real => Variable::Real,
            Kind::Count => Variable::Count(states),
            Kind::Categorical => Variable::Nominal(self.levels(column).len()),
            Kind::Binary | Kind::Ordinal => Variable::Ordinal(self.levels(column).len()),
        }
    }
}

impl Dataset<f64> {
    /// Mixed rows, in which the greatest number marks a gap. They may have to suit a model's `variables`.
    pub fn into_mixed_samples(
        mut self,
        variables: Option<&[Variable]>,
    ) -> Result<(Schema, Samples)> {
        let width = self.columns();
        let own = |column: usize| {
            let largest = self.values[column..]
                .iter()
                .step_by(width)
                .fold(0f64, |top, &x| top.max(x));
            // Other rows may have somewhat larger counts.
            self.schema
                .variable(column, (1.25 * largest.min(LARGEST_COUNT)) as usize + 3)
        };
        let variables =
            variables.map_or_else(|| (0..width).map(own).collect(), <[Variable]>::to_vec);
        for (at, variable) in (0..self.values.len()).zip(variables.iter().cycle()) {
            let x = self.values[at];
            if x.is_nan() {
                self.values[at] = f64::MAX;
            } else if let &Variable::Count(states) = variable
                && !(x.fract() == 0.0 && (0.0..states as f64).contains(&x))
            {
                let problem = format!(
                    "{x} is not among the model's counts, which run from 0 to {}",
                    states - 1
                );
                return Err(self.error_at(at / width, at % width, problem));
            }
        }
        self.into_samples(|_, cells| Samples::mixed(variables, cells))
    }
}
