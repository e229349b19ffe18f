use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::wording::{count, quoted, some_names, some_of};
use crate::{Result, ensure, message};

/// What a column holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// One of two levels.
    Binary,
    /// One of several levels.
    Categorical,
    /// One of several levels that have an order, or the rank of one.
    Ordinal,
    /// A whole number of 0 or more.
    Count,
    /// A number.
    Real,
}

/// A column that was not taken for data.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct LeftOut {
    pub name: String,
    /// What it holds instead.
    pub holds: String,
}

impl LeftOut {
    pub fn new(name: &str, holds: &str) -> Self {
        let (name, holds) = (name.to_owned(), holds.to_owned());
        Self { name, holds }
    }
}

/// A level that few rows have.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct RareLevel {
    pub name: String,
    pub level: String,
    pub rows: usize,
}

/// The name, kind and levels of each column, as a result file stores them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Schema {
    pub(crate) names: Vec<String>,
    pub(crate) named: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) levels: Vec<Vec<String>>,
    /// Empty if the levels say all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) kinds: Vec<Kind>,
    /// For each real column, the labels that its numbers are the ranks of. Empty if none has any.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) scales: Vec<Vec<String>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) rare_levels: Vec<RareLevel>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) left_out: Vec<LeftOut>,
    /// The columns of a few whole numbers that were taken as amounts unasked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) amounts: Vec<String>,
}

impl Schema {
    /// The name of each column.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The number of columns.
    #[expect(clippy::len_without_is_empty, reason = "a table has a column")]
    pub fn len(&self) -> usize {
        self.names.len()
    }

    /// Whether the names came from the file. If not, they are `V1`, `V2` and so on.
    pub fn is_named(&self) -> bool {
        self.named
    }

    /// What a column holds.
    pub fn kind(&self, column: usize) -> Kind {
        match (self.levels(column).len(), self.kinds.get(column)) {
            (2, _) => Kind::Binary,
            (_, Some(Kind::Ordinal)) => Kind::Ordinal,
            (0, Some(Kind::Count)) => Kind::Count,
            (0, _) => Kind::Real,
            _ => Kind::Categorical,
        }
    }

    /// The same without one column.
    #[doc(hidden)]
    #[must_use]
    pub fn without(&self, column: usize) -> Self {
        fn without<T: Clone>(list: &[T], column: usize) -> Vec<T> {
            let others = list.iter().enumerate().filter(|(at, _)| *at != column);
            others.map(|(_, item)| item.clone()).collect()
        }
        Self {
            names: without(&self.names, column),
            levels: without(&self.levels, column),
            kinds: without(&self.kinds, column),
            scales: without(&self.scales, column),
            ..self.clone()
        }
    }

    /// A column by its name, its position from 1, or its name in another letter case.
    #[doc(hidden)]
    pub fn find(&self, column: &str) -> Result<usize> {
        crate::table::find_column(&self.names, column)
    }

    /// The labels that a column's numbers are the ranks of, if they are.
    #[doc(hidden)]
    pub fn scale(&self, column: usize) -> &[String] {
        self.scales.get(column).map_or(&[], Vec::as_slice)
    }

    /// The label of each state of a column. A real column has none.
    pub fn levels(&self, column: usize) -> &[String] {
        self.levels.get(column).map_or(&[], Vec::as_slice)
    }

    /// The levels of every column, or nothing if all are real.
    pub fn all_levels(&self) -> &[Vec<String>] {
        &self.levels
    }

    /// Whether every column has levels.
    pub fn is_discrete(&self) -> bool {
        (0..self.len()).all(|column| !self.levels(column).is_empty())
    }

    /// Whether every column is binary.
    pub fn is_binary(&self) -> bool {
        (0..self.len()).all(|column| self.kind(column) == Kind::Binary)
    }

    /// Refuses a saved description that contradicts itself.
    #[doc(hidden)]
    pub fn check(&self) -> Result<()> {
        let distinct =
            |labels: &[String]| labels.iter().collect::<HashSet<_>>().len() == labels.len();
        let Self { names, levels, .. } = self;
        ensure!(!names.is_empty(), "meta.json names no variables");
        ensure!(distinct(names), "meta.json names a variable twice");
        ensure!(
            levels.is_empty() || levels.len() == names.len(),
            "meta.json has {} names, but levels for {}",
            names.len(),
            levels.len()
        );
        let usable = |(column, labels): (usize, &Vec<String>)| {
            let is_number = matches!(self.kinds.get(column), Some(Kind::Real | Kind::Count));
            (usize::from(!is_number)..256).contains(&labels.len()) && distinct(labels)
        };
        ensure!(
            levels.iter().enumerate().all(usable),
            "meta.json has an empty, repeating or overlong list of levels"
        );
        Ok(())
    }

    /// How the columns of a table were read, as the labelled lines of a summary.
    #[doc(hidden)]
    pub fn describe(&self) -> Vec<(String, String)> {
        let mut lines = vec![match self.is_binary() {
            true => ("coding".into(), self.describe_binary_coding()),
            false => ("columns".into(), self.describe_kinds()),
        }];
        let rare = self
            .rare_levels
            .iter()
            .map(|RareLevel { name, level, rows }| {
                format!(
                    "{} of {} ({})",
                    quoted(level),
                    quoted(name),
                    count(*rows, "row")
                )
            });
        let left_out = (self.left_out.iter())
            .map(|LeftOut { name, holds }| format!("{} ({holds})", quoted(name)));
        if !self.amounts.is_empty() {
            let advice = message!(
                "few whole numbers were taken as amounts in " (some_names(&self.amounts)) "; "
                categorical " says that they are codes, and " ordinal " that they are ranks"
            );
            lines.push(("amounts".into(), advice.to_string()));
        }
        lines.push(("rare levels".into(), some_of(rare)));
        lines.push(("left out".into(), some_of(left_out)));
        lines.retain(|(_, text)| !text.is_empty());
        lines
    }

    /// The same in full, as members of a summary for scripts.
    #[doc(hidden)]
    pub fn members(&self) -> [(&'static str, Value); 5] {
        let kinds = Vec::from_iter((0..self.len()).map(|column| self.kind(column)));
        [
            ("kinds", json!(kinds)),
            ("scales", json!(self.scales)),
            ("rare_levels", json!(self.rare_levels)),
            ("left_out", json!(self.left_out)),
            ("amounts", json!(self.amounts)),
        ]
    }

    fn describe_kinds(&self) -> String {
        self.describe_groups(|column| {
            let list = |labels: &[String], between| match labels.len() {
                ..=7 => Vec::from_iter(labels.iter().map(|label| quoted(label))).join(between),
                size => format!(
                    "{size} levels from {} to {}",
                    quoted(&labels[0]),
                    quoted(&labels[size - 1])
                ),
            };
            match (self.kind(column), self.levels(column), self.scale(column)) {
                (Kind::Count, ..) => "counts".into(),
                (Kind::Real, ..) => "real".into(),
                (_, [], []) => "ranks".into(),
                (_, [], scale) => format!("ranks ({})", list(scale, " < ")),
                (Kind::Ordinal, levels, _) => format!("ordinal ({})", list(levels, " < ")),
                (Kind::Binary, levels, _) => format!("binary ({})", list(levels, " < ")),
                (_, levels, _) => format!("categorical ({})", list(levels, ", ")),
            }
        })
    }

    /// For binary columns, which labels became 0 and 1.
    #[doc(hidden)]
    pub fn describe_binary_coding(&self) -> String {
        self.describe_groups(|column| {
            let levels = self.levels(column);
            format!("{} = 0, {} = 1", quoted(&levels[0]), quoted(&levels[1]))
        })
    }

    /// Each different phrase once, with the columns that it describes.
    fn describe_groups(&self, phrase: impl Fn(usize) -> String) -> String {
        const SHOWN: usize = 6;
        let (mut groups, mut places) = (Vec::<(String, Vec<&String>)>::new(), HashMap::new());
        for (column, name) in self.names.iter().enumerate() {
            let place = *places.entry(phrase(column)).or_insert_with_key(|phrase| {
                groups.push((phrase.clone(), Vec::new()));
                groups.len() - 1
            });
            groups[place].1.push(name);
        }
        let everywhere = groups.len() == 1;
        let describe = |(phrase, names): (String, Vec<&String>)| match everywhere {
            true => phrase,
            false => format!("{phrase} in {}", some_names(names)),
        };
        let more = groups.len().saturating_sub(SHOWN);
        let mut phrases: Vec<String> = groups.into_iter().take(SHOWN).map(describe).collect();
        phrases.extend((more > 0).then(|| format!("{more} more")));
        phrases.join("; ")
    }
}
