//! Finding a file's columns by their names, their positions and ranges of them.

use std::collections::HashMap;
use std::ops::Range;

use super::raw::describe_column;
use crate::wording::{count, quoted, some_names};
use crate::{Result, Schema, bad_input, bail, ensure};

/// What a file says of its columns.
#[derive(Debug, Default)]
pub struct Heading {
    /// Not counting a column of row labels.
    pub width: usize,
    pub names: Option<Vec<String>>,
    /// The name above the row labels, if there are any.
    pub labels: Option<String>,
}

/// The name of every column. Positions count from 0, after any row labels.
#[derive(Debug)]
pub struct Names {
    pub all: Vec<String>,
    /// Whether they come from the file.
    pub are_given: bool,
    pub labels: Option<String>,
}

impl Names {
    pub fn new(heading: Heading) -> Self {
        let name = |position: usize| match &heading.names {
            Some(names) if !names[position].is_empty() => names[position].clone(),
            _ => format!("V{}", position + 1),
        };
        Self {
            all: (0..heading.width).map(name).collect(),
            are_given: heading.names.is_some(),
            labels: heading.labels,
        }
    }

    /// `column 3 ("age")`.
    pub fn describe(&self, position: usize) -> String {
        describe_column(
            position,
            self.are_given.then(|| self.all[position].as_str()),
        )
    }

    /// A column by its name, its position from 1, or its name in another letter case.
    pub fn find(&self, column: &str) -> Result<usize> {
        find_column(&self.all, column)
    }

    /// The columns of lists such as `age,A1:A5,7`. The name above the row labels is passed over.
    pub fn list(&self, lists: &[String]) -> Result<Vec<Range<usize>>> {
        let is_labels =
            |name: &str| (self.labels.iter()).any(|own| own.eq_ignore_ascii_case(name.trim()));
        let mut ranges = Vec::new();
        for list in lists {
            // A name may itself hold a comma or a colon.
            let whole = self.all.contains(list);
            for item in list.split(|character| character == ',' && !whole) {
                match (self.find(item), item.split_once(':')) {
                    _ if is_labels(item) => {}
                    (Err(_), Some((from, to))) => {
                        let first = if is_labels(from) { 0 } else { self.find(from)? };
                        let last = self.find(to)?;
                        ensure!(first <= last, "the range {} runs backwards", quoted(item));
                        ranges.push(first..last + 1);
                    }
                    (found, _) => ranges.push(found.map(|position| position..position + 1)?),
                }
            }
        }
        Ok(ranges)
    }

    pub fn refuse_duplicates(&self, positions: &[usize]) -> Result<()> {
        let mut seen = HashMap::with_capacity(positions.len());
        for &position in positions {
            if let Some(first) = seen.insert(&self.all[position], position) {
                let name = quoted(&self.all[position]);
                let (first, second) = (first + 1, position + 1);
                bail!(
                    "columns {first} and {second} are both named {name}; rename one or " drop
                    " it by position, or pass " skip " if the names are on a later line"
                );
            }
        }
        Ok(())
    }

    /// The positions of a model's variables among those `offered`.
    pub fn matched(&self, offered: &[usize], wanted: &Schema) -> Result<Vec<usize>> {
        // Without a header, V1, V2, ... still say which columns the model left out.
        let is_alike = !wanted.named && offered.len() == wanted.len() + wanted.left_out.len();
        if self.are_given || (is_alike && !wanted.left_out.is_empty()) {
            match self.matched_by_name(offered, &wanted.names) {
                Err(_) if !wanted.named => {}
                found => return found,
            }
        }
        let (found, expected) = (count(offered.len(), "column"), wanted.len());
        ensure!(
            offered.len() == expected,
            "it has {found} where {expected} are expected, and there are no names to match them \
             by; " drop " leaves columns out"
        );
        Ok(offered.to_vec())
    }

    fn matched_by_name(&self, offered: &[usize], wanted: &[String]) -> Result<Vec<usize>> {
        let mut by_folded_name: HashMap<String, Vec<usize>> = HashMap::new();
        for &position in offered {
            let folded = self.all[position].to_lowercase();
            by_folded_name.entry(folded).or_default().push(position);
        }
        let (mut found, mut absent) = (Vec::new(), Vec::new());
        for name in wanted {
            let alike = by_folded_name.entry(name.to_lowercase()).or_default();
            self.refuse_duplicates(alike)?;
            let exact = alike.iter().position(|&j| self.all[j] == *name);
            let only = || (alike.len() == 1 && !wanted.contains(&self.all[alike[0]])).then_some(0);
            match exact.or_else(only) {
                Some(index) => found.push(alike.swap_remove(index)),
                None => absent.push(name),
            }
        }
        let columns = count(absent.len(), "expected column");
        ensure!(
            absent.is_empty(),
            "it lacks {columns}: {}",
            some_names(absent)
        );
        Ok(found)
    }
}

pub fn find_column(names: &[String], column: &str) -> Result<usize> {
    let (column, width) = (column.trim(), names.len());
    let position = column.parse::<usize>().ok();
    let lower = column.to_lowercase();
    let found = (names.iter().position(|name| name == column))
        .or(position.filter(|p| (1..=width).contains(p)).map(|p| p - 1))
        .or_else(|| names.iter().position(|name| name.to_lowercase() == lower));
    found.ok_or_else(|| {
        let (column, known) = (quoted(column), some_names(names));
        bad_input!("there is no column {column}; the table has {width}: {known}")
    })
}
