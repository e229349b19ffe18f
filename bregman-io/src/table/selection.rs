//! Which of a file's columns are variables, weights, clusters or the target.

use std::collections::HashMap;

use super::cells::Cells;
use super::design::Design;
use super::options::TableOptions;
use super::raw::{Origin, RowLines, Table, describe_column};
use crate::limits::COLUMNS;
use crate::wording::{count, quoted, some_names};
use crate::{Memory, Message, Result, Run, Schema, Within, bad_input, bail, ensure, message};

/// The columns that a command wants, beyond what `--drop` and `--weights` say.
#[derive(Debug, Default, Clone, Copy)]
pub struct Columns<'a> {
    matching: Option<&'a Schema>,
    target: Option<&'a str>,
}

impl<'a> Columns<'a> {
    /// Every column, in the file's order.
    pub fn all() -> Self {
        Self::default()
    }

    /// These variables, in their order: by name where both sides have names, else by position.
    pub fn matching(schema: &'a Schema) -> Self {
        let (matching, target) = (Some(schema), None);
        Self { matching, target }
    }

    /// Sets one column apart, by name or position, for [`Table::take_target`].
    pub fn target(self, column: &'a str) -> Self {
        let target = Some(column);
        Self { target, ..self }
    }
}

/// What a file says of its columns.
#[derive(Debug, Default)]
pub struct Heading {
    /// Not counting a column of row labels.
    pub width: usize,
    pub names: Option<Vec<String>>,
    /// The name above the row labels, if there are any.
    pub labels: Option<String>,
}

/// The part that each column plays. Positions count from 0, after any row labels.
#[derive(Debug)]
pub struct Selection {
    pub variables: Vec<usize>,
    pub weights: Option<usize>,
    is_survey: bool,
    pub cluster: Option<usize>,
    pub target: Option<usize>,
    /// Whether the variables are all the columns, in order.
    pub is_everything: bool,
    source: String,
    names: Vec<String>,
    named: bool,
}

impl Selection {
    pub fn new(
        source: &str,
        heading: Heading,
        options: &TableOptions,
        columns: Columns,
        run: &Run,
    ) -> Result<Self> {
        let width = heading.width;
        check_width(width)?;
        let name = |position: usize| match &heading.names {
            Some(names) if !names[position].is_empty() => names[position].clone(),
            _ => format!("V{}", position + 1),
        };
        let mut selection = Self {
            variables: Vec::new(),
            weights: None,
            is_survey: options.sampling_weights.is_some(),
            cluster: None,
            target: None,
            is_everything: false,
            source: source.to_owned(),
            names: (0..width).map(name).collect(),
            named: heading.names.is_some(),
        };
        let find = |column: Option<&str>, option: &'static str| {
            column
                .map(|column| selection.find(column).within(Message::option(option)))
                .transpose()
        };
        let weights = find(options.weights.as_deref(), "weights")?.or(find(
            options.sampling_weights.as_deref(),
            "sampling_weights",
        )?);
        let cluster = find(options.cluster.as_deref(), "cluster")?;
        let target = find(columns.target, "target")?;
        for (first, second, parts) in [
            (weights, target, "weights and the target"),
            (weights, cluster, "weights and the cluster"),
            (cluster, target, "cluster and the target"),
        ] {
            ensure!(
                first.is_none() || first != second,
                "one column cannot be both the {parts}"
            );
        }
        let mut wanted = vec![true; width];
        let dropped = selection.dropped(&options.drop, heading.labels.as_deref())?;
        for &position in dropped
            .iter()
            .chain(&weights)
            .chain(&cluster)
            .chain(&target)
        {
            wanted[position] = false;
        }
        selection.note_unused("left out", &dropped, run);
        let mut variables: Vec<usize> = (0..width).filter(|&j| wanted[j]).collect();
        ensure!(!variables.is_empty(), "no column is left to read");
        if let Some(wanted) = columns.matching {
            variables = selection.matched(&variables, wanted, run)?;
        } else {
            selection.refuse_duplicates(&variables)?;
        }
        selection.is_everything = variables.iter().copied().eq(0..width);
        Ok(Self {
            variables,
            weights,
            cluster,
            target,
            ..selection
        })
    }

    /// The positions of the weights, the cluster and the target.
    pub fn apart(&self) -> Vec<usize> {
        [self.weights, self.cluster, self.target]
            .into_iter()
            .flatten()
            .collect()
    }

    /// `column 3 ("age")`.
    pub fn describe(&self, position: usize) -> String {
        describe_column(position, self.named.then(|| self.names[position].as_str()))
    }

    /// Puts together what was read.
    pub fn into_table(
        self,
        lines: RowLines,
        cells: Cells,
        mut design: Design,
        target: Cells,
        memory: &Memory,
    ) -> Table {
        design.is_survey = self.is_survey;
        let table = |positions: &[usize], cells| Table {
            origin: Origin {
                source: self.source.clone(),
                names: positions.iter().map(|&j| self.names[j].clone()).collect(),
                named: self.named,
                positions: positions.to_vec(),
                lines: lines.clone(),
            },
            cells,
            design: Design::default(),
            memory: memory.clone(),
            target: None,
        };
        Table {
            design,
            target: self.target.map(|j| Box::new(table(&[j], target))),
            ..table(&self.variables, cells)
        }
    }

    /// A column by its name, its position from 1, or its name in another letter case.
    fn find(&self, column: &str) -> Result<usize> {
        let column = column.trim();
        let (names, width) = (&self.names, self.names.len());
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

    fn dropped(&self, lists: &[String], labels: Option<&str>) -> Result<Vec<usize>> {
        let mut dropped = Vec::new();
        for list in lists {
            // A name may itself hold a comma.
            let whole = self.names.contains(list);
            for column in list.split(|character| character == ',' && !whole) {
                if !labels.is_some_and(|labels| labels.eq_ignore_ascii_case(column.trim())) {
                    dropped.push(self.find(column).within(message!(drop))?);
                }
            }
        }
        Ok(dropped)
    }

    fn note_unused(&self, verb: &str, positions: &[usize], run: &Run) {
        if !positions.is_empty() {
            let names = some_names(positions.iter().map(|&j| &self.names[j]));
            let columns = count(positions.len(), "column");
            run.notice(format_args!("{}: {verb} {columns}: {names}", self.source));
        }
    }

    fn refuse_duplicates(&self, positions: &[usize]) -> Result<()> {
        let mut seen = HashMap::with_capacity(positions.len());
        for &position in positions {
            if let Some(first) = seen.insert(&self.names[position], position) {
                let name = quoted(&self.names[position]);
                let (first, second) = (first + 1, position + 1);
                bail!(
                    "columns {first} and {second} are both named {name}; rename one or " drop
                    " it by position, or pass " skip " if the names are on a later line"
                );
            }
        }
        Ok(())
    }

    fn matched(&self, offered: &[usize], wanted: &Schema, run: &Run) -> Result<Vec<usize>> {
        if self.named {
            match self.matched_by_name(offered, &wanted.names) {
                Ok(found) => {
                    let mut used = vec![false; self.names.len()];
                    found.iter().for_each(|&position| used[position] = true);
                    let unused: Vec<_> = offered.iter().copied().filter(|&j| !used[j]).collect();
                    self.note_unused("ignored", &unused, run);
                    return Ok(found);
                }
                Err(error) if wanted.named => return Err(error),
                Err(_) => {}
            }
        }
        let (found, expected) = (count(offered.len(), "column"), wanted.len());
        ensure!(
            offered.len() == expected,
            "it has {found} where {expected} are expected, and there are no names to match them \
             by; " drop " leaves columns out"
        );
        if self.named != wanted.named {
            run.notice(format_args!(
                "{}: columns are matched by position",
                self.source
            ));
        }
        Ok(offered.to_vec())
    }

    fn matched_by_name(&self, offered: &[usize], wanted: &[String]) -> Result<Vec<usize>> {
        let mut by_folded_name: HashMap<String, Vec<usize>> = HashMap::new();
        for &position in offered {
            let folded = self.names[position].to_lowercase();
            by_folded_name.entry(folded).or_default().push(position);
        }
        let (mut found, mut absent) = (Vec::new(), Vec::new());
        for name in wanted {
            let alike = by_folded_name.entry(name.to_lowercase()).or_default();
            self.refuse_duplicates(alike)?;
            let exact = alike.iter().position(|&j| self.names[j] == *name);
            let only =
                || (alike.len() == 1 && !wanted.contains(&self.names[alike[0]])).then_some(0);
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

pub fn check_width(width: usize) -> Result<()> {
    ensure!(
        width <= COLUMNS,
        "it has more than the limit of {COLUMNS} columns"
    );
    Ok(())
}
