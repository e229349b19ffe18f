//! Taking a table's columns as numbers.

use super::cells::Store;
use super::dataset::Dataset;
use super::dictionary::MISSING;
use super::order::place;
use super::raw::Table;
use super::value::{Stored, Value};
use crate::{Kind, Memory, Result, Schema, bail, message};

impl Table {
    /// Takes every cell as a number. A label is its rank on its scale, from 1, or 0 and 1 in a pair.
    pub fn into_real(mut self, memory: &Memory) -> Result<Dataset<f64>> {
        let amounts = self.doubtful_amounts(|_| true);
        let mut scales = Vec::with_capacity(self.width());
        let mut kinds = Vec::with_capacity(self.width());
        for column in 0..self.width() {
            let scale = self.scale_of_ranks(column)?;
            kinds.push(match self.kind(column)? {
                _ if !scale.is_empty() => Kind::Ordinal,
                kind @ (Kind::Ordinal | Kind::Count) => kind,
                _ => Kind::Real,
            });
            scales.push(scale);
        }
        self.rewrite(|table, column| {
            let (scale, tally) = (&scales[column], &table.tallies[column]);
            let rank =
                |value: Value| Some((place(scale, value)? + usize::from(scale.len() > 2)) as f64);
            let change = |value: Value| Some((value.into(), Some(Stored::Number(rank(value)?))));
            tally.values().filter_map(change).collect()
        });
        if kinds.iter().all(|&kind| kind == Kind::Real) {
            kinds.clear();
        }
        if scales.iter().all(Vec::is_empty) {
            scales.clear();
        }
        let mut data = self.into_numbers(memory)?;
        (data.schema.kinds, data.schema.scales) = (kinds, scales);
        data.schema.amounts = amounts;
        Ok(data)
    }

    /// The labels whose ranks stand for a column's values, if it is not numbers as it is.
    fn scale_of_ranks(&self, column: usize) -> Result<Vec<String>> {
        let (tally, about) = (&self.tallies[column], &self.about[column]);
        if about.declared == Some(Kind::Categorical) && tally.size() > 2 {
            let (source, column) = (self.source(), self.origin.column(column));
            bail!("{source}: {column} is " categorical ", which a model of real columns cannot take");
        }
        if tally.texts == 0 {
            return Ok(about.scale.clone());
        }
        if let Some(word) = tally
            .words()
            .find(|word| place(&about.scale, Value::Text(word)).is_none())
        {
            let is_pair = tally.size() == 2 && (tally.is_text() || self.is_tick_box(column));
            if self.is_matched || self.has_stray_text(column) {
                return Err(self.stray_text(column));
            } else if is_pair {
                return Ok(tally.values().map(Value::label).collect());
            }
            let word = Value::Text(word);
            let problem = message!(
                "{word} is not a number, and the column's labels have no known order; give it with "
                levels ", name any that is no answer with " na ", or leave the column out with " drop
            );
            return Err(self.error_at_first(column, Some(word), problem));
        }
        Ok(about.scale.clone())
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
        let is_text = |j: usize| self.tallies[j].texts > self.tallies[j].numbers;
        if labels.is_empty() {
            labels.extend((0..width).map(|j| is_text(j).then(Vec::new)));
        }
        let mut places = Vec::new();
        for (column, labels) in labels.iter_mut().enumerate() {
            let Some(labels) = labels else {
                if self.tallies[column].texts > 0 {
                    return Err(self.stray_text(column));
                }
                continue;
            };
            let earlier = labels.len();
            let mut own = vec![MISSING; self.rows()];
            for (row, value) in self.column(column) {
                let known = labels
                    .iter()
                    .position(|label| Value::from_label(label) == value)
                    .or_else(|| place(&labels[..earlier], value));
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
    pub(super) fn into_numbers(mut self, memory: &Memory) -> Result<Dataset<f64>> {
        self.cells.widen(memory)?;
        let schema = self.schema();
        let Store::Numbers { values, has_codes } = self.cells.into_store() else {
            unreachable!("the cells were just widened");
        };
        Ok(Dataset {
            schema,
            values,
            design: self.design,
            origin: self.origin,
            may_be_incomplete: has_codes,
        })
    }

    /// The columns' names, and what was left out.
    pub(super) fn schema(&self) -> Schema {
        Schema {
            names: self.origin.names.clone(),
            named: self.origin.named,
            left_out: self.left_out.clone(),
            ..Schema::default()
        }
    }
}
