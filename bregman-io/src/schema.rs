use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::wording::{quoted, some_names};
use crate::{Result, ensure};

/// What a column holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// One of two levels.
    Binary,
    /// One of several levels.
    Categorical,
    /// A number.
    Real,
}

/// The name, kind and levels of each column, as a result file stores them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Schema {
    pub(crate) names: Vec<String>,
    pub(crate) named: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) levels: Vec<Vec<String>>,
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
        match self.levels(column).len() {
            0 => Kind::Real,
            2 => Kind::Binary,
            _ => Kind::Categorical,
        }
    }

    /// The label of each state of a column. A real column has none.
    pub fn levels(&self, column: usize) -> &[String] {
        self.levels.get(column).map_or(&[], Vec::as_slice)
    }

    /// The levels of every column, or nothing if all are real.
    pub fn all_levels(&self) -> &[Vec<String>] {
        &self.levels
    }

    /// Whether no column is real.
    pub fn is_discrete(&self) -> bool {
        (0..self.len()).all(|column| self.kind(column) != Kind::Real)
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
        let usable = |labels: &Vec<String>| (1..256).contains(&labels.len()) && distinct(labels);
        ensure!(
            levels.iter().all(usable),
            "meta.json has an empty, repeating or overlong list of levels"
        );
        Ok(())
    }

    /// For binary columns, which labels became 0 and 1: one phrase for each distinct coding.
    #[doc(hidden)]
    pub fn describe_binary_coding(&self) -> String {
        const SHOWN: usize = 6;
        let mut groups: Vec<(&[String], Vec<&String>)> = Vec::new();
        for (levels, name) in self.levels.iter().zip(&self.names) {
            match groups.iter_mut().find(|group| group.0 == levels) {
                Some(group) => group.1.push(name),
                None => groups.push((levels, vec![name])),
            }
        }
        let everywhere = groups.len() == 1;
        let describe = |(levels, names): (&[String], Vec<&String>)| {
            let coding = format!("{} = 0, {} = 1", quoted(&levels[0]), quoted(&levels[1]));
            if everywhere {
                coding
            } else {
                format!("{coding} in {}", some_names(names))
            }
        };
        let more = groups.len().saturating_sub(SHOWN);
        let mut phrases: Vec<String> = groups.into_iter().take(SHOWN).map(describe).collect();
        phrases.extend((more > 0).then(|| format!("{more} more in --json")));
        phrases.join("; ")
    }
}
