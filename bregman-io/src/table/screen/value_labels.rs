//! Codes that the file has labels for, such as 1 for "Yes" and 2 for "No".
//!
//! Codes stay numbers, as in the file's own program, unless they can only be categories or would
//! make "yes" the lower.

use std::collections::BTreeSet;

use crate::limits::LEVELS;
use crate::table::order::{known, place};
use crate::table::raw::Table;
use crate::table::value::{Value, fold};
use crate::wording::some_names;
use crate::{Kind, Run, Schema};

impl Table {
    /// Replaces codes by their labels. Returns each column of two labels, with the lower first.
    pub(super) fn apply_value_labels(
        &mut self,
        matching: Option<&Schema>,
        run: &Run,
    ) -> Vec<(usize, Vec<String>)> {
        if self.about.iter().all(|about| about.value_labels.is_empty()) {
            return Vec::new();
        }
        let is_binary = self.tallies.iter().all(|tally| tally.size() <= 2);
        let (mut labelled, mut pairs) = (vec![Vec::new(); self.width()], Vec::new());
        for (column, values) in self.levels(LEVELS).into_iter().enumerate() {
            let Some(own) = values.and_then(|values| self.labels_of(column, &values)) else {
                continue;
            };
            let by_code = Vec::from_iter(own.iter().map(|(_, label)| label.as_str()));
            let order = known(&by_code).unwrap_or_else(|| by_code.clone());
            let is_used = match matching {
                Some(schema) => {
                    let levels = schema
                        .all_levels()
                        .get(column)
                        .map_or(&[][..], Vec::as_slice);
                    let has = |list: &[String]| {
                        by_code
                            .iter()
                            .any(|label| place(list, Value::Text(label)).is_some())
                    };
                    has(levels) || has(schema.scale(column))
                }
                None => {
                    self.about[column].declared == Some(Kind::Categorical)
                        || is_binary
                        || (own.len() == 2 && order != by_code)
                }
            };
            if is_used {
                if own.len() == 2 && matching.is_none() {
                    pairs.push((column, order.into_iter().map(str::to_owned).collect()));
                }
                labelled[column] = own;
            }
        }
        let change = |(code, label): &(f64, String)| {
            (Value::Number(*code).into(), Some(Value::Text(label).into()))
        };
        if self.rewrite(|_, column| labelled[column].iter().map(change).collect()) > 0 {
            let columns = (0..self.width()).filter(|&j| !labelled[j].is_empty());
            let (source, names) = (self.source(), some_names(columns.map(|j| &self.names()[j])));
            run.notice(format!("{source}: read {names} by their value labels"));
        }
        pairs
    }

    /// The label of each value, if each has words of its own.
    fn labels_of(&self, column: usize, values: &[Value]) -> Option<Vec<(f64, String)>> {
        let all = &self.about[column].value_labels;
        let of_value = |value: &Value| {
            let (code, label) = all.iter().find(|(code, _)| value.number() == Some(*code))?;
            Some((*code, Value::parse(label)?.text()?.to_owned()))
        };
        let own: Vec<_> = values.iter().map(of_value).collect::<Option<_>>()?;
        let different = BTreeSet::from_iter(own.iter().map(|(_, label)| fold(label)));
        (different.len() == own.len()).then_some(own)
    }

    /// Orders the pairs that the user has not.
    pub(super) fn order_by_codes(&mut self, pairs: Vec<(usize, Vec<String>)>) {
        for (column, pair) in pairs {
            if self.about[column].scale.is_empty() {
                self.about[column].scale = pair;
            }
        }
    }
}
