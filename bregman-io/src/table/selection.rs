//! Which of a file's columns are variables, weights, clusters or the target.

use super::carried::Carried;
use super::cells::Cells;
use super::design::Design;
use super::names::{Heading, Names};
use super::options::TableOptions;
use super::raw::{About, Origin, RowLines, Table};
use super::screen::columns::survey_records;
use crate::limits::COLUMNS;
use crate::schema::LeftOut;
use crate::wording::{count, some_names};
use crate::{Kind, Memory, Message, Result, Run, Schema, Within, ensure};

/// The columns that a command wants, beyond what `--drop` and `--weights` say.
#[derive(Debug, Default, Clone, Copy)]
pub struct Columns<'a> {
    pub(super) matching: Option<&'a Schema>,
    pub(super) target: Option<&'a str>,
    /// The option that names the target.
    option: &'static str,
    carries: bool,
    hidden: Option<(usize, &'a str)>,
}

impl<'a> Columns<'a> {
    /// Every column, in the file's order.
    pub fn all() -> Self {
        Self::default()
    }

    /// These variables, in their order: by name where both sides have names, else by position.
    pub fn matching(schema: &'a Schema) -> Self {
        Self {
            matching: Some(schema),
            ..Self::default()
        }
    }

    /// Sets one column apart, by name or position, for [`Table::take_target`].
    pub fn target(self, column: &'a str) -> Self {
        self.target_of("target", column)
    }

    /// The same for a column that another option names.
    pub fn target_of(self, option: &'static str, column: &'a str) -> Self {
        Self {
            target: Some(column),
            option,
            ..self
        }
    }

    /// Keeps every row, and the other columns of text for [`Table::take_carried`].
    ///
    /// `hidden` is the place and name of a variable that the matching schema has been stripped of.
    /// The file may have it or not, and it is never read.
    pub fn carrying(self, hidden: Option<(usize, &'a str)>) -> Self {
        Self {
            carries: true,
            hidden,
            ..self
        }
    }
}

/// The part that each column plays. Positions count from 0, after any row labels.
#[derive(Debug)]
pub struct Selection {
    pub variables: Vec<usize>,
    pub weights: Option<usize>,
    is_survey: bool,
    has_stated_blank: bool,
    is_matched: bool,
    pub cluster: Option<usize>,
    pub target: Option<usize>,
    /// Whether the variables are all the columns, in order.
    pub is_everything: bool,
    /// The positions to keep as they were written, if every row is to be written again.
    others: Option<Vec<usize>>,
    source: String,
    names: Names,
    /// Of every column, used or not.
    about: Vec<About>,
    left_out: Vec<LeftOut>,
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
        let names = Names::new(heading);
        let find = |column: Option<&str>, option: &'static str| {
            column
                .map(|column| names.find(column).within(Message::option(option)))
                .transpose()
        };
        let weights = find(options.weights.as_deref(), "weights")?.or(find(
            options.sampling_weights.as_deref(),
            "sampling_weights",
        )?);
        let cluster = find(options.cluster.as_deref(), "cluster")?;
        let target = find(columns.target, columns.option)?;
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
        let list = |lists: &[String], option| names.list(lists).within(Message::option(option));
        let mut about = vec![About::default(); width];
        let mut used = vec![options.keep.is_empty(); width];
        for range in list(&options.keep, "keep")? {
            about[range.start].is_wanted |= range.len() == 1;
            used[range].fill(true);
        }
        for (lists, option, kind) in [
            (&options.categorical, "categorical", Kind::Categorical),
            (&options.ordinal, "ordinal", Kind::Ordinal),
            (&options.counts, "counts", Kind::Count),
        ] {
            for range in list(lists, option)? {
                about[range.start].is_wanted |= range.len() == 1;
                for position in range {
                    let other = about[position].declared.replace(kind);
                    let column = names.describe(position);
                    ensure!(
                        other.is_none_or(|other| other == kind),
                        "{column} is given two kinds"
                    );
                }
            }
        }
        let dropped = Vec::from_iter(list(&options.drop, "drop")?.into_iter().flatten());
        for &position in dropped
            .iter()
            .chain(&weights)
            .chain(&cluster)
            .chain(&target)
        {
            used[position] = false;
        }
        let note = |verb: &str, positions: &[usize], reason: &str| {
            if !positions.is_empty() {
                let listed = some_names(positions.iter().map(|&j| &names.all[j]));
                let columns = count(positions.len(), "column");
                run.notice(format_args!("{source}: {verb} {columns}{reason}: {listed}"));
            }
        };
        note("left out", &dropped, "");
        let mut left_out = Vec::new();
        if columns.matching.is_none() {
            let mut records = survey_records(&names.all);
            records.retain(|&j| used[j] && !about[j].is_wanted);
            note("left out", &records, " of the survey tool's own records");
            for position in records {
                used[position] = false;
                left_out.push(LeftOut::new(&names.all[position], "survey records"));
            }
        }
        let mut variables: Vec<usize> = (0..width).filter(|&j| used[j]).collect();
        ensure!(!variables.is_empty(), "no column is left to read");
        let mut others = None;
        if let Some(wanted) = columns.matching {
            let hidden = columns.hidden.and_then(|(place, name)| {
                let by_name = |&j: &usize| names.all[j] == name;
                let alike = |&j: &usize| {
                    names.all[j].eq_ignore_ascii_case(name) && !wanted.names.contains(&names.all[j])
                };
                match names.are_given && wanted.named {
                    true => (variables.iter().position(by_name))
                        .or_else(|| variables.iter().position(alike)),
                    false => (variables.len() == wanted.len() + 1).then_some(place),
                }
            });
            let hidden = hidden.map(|at| variables.remove(at));
            variables = names.matched(&variables, wanted)?;
            (variables.iter().chain(&hidden)).for_each(|&position| used[position] = false);
            let unused = Vec::from_iter((0..width).filter(|&j| used[j]));
            match columns.carries {
                true => others = Some(unused.into_iter().chain(weights).chain(cluster).collect()),
                false => note("ignored", &unused, ""),
            }
            if names.are_given != wanted.named
                && !variables.iter().map(|&j| &names.all[j]).eq(&wanted.names)
            {
                run.notice(format_args!("{source}: columns are matched by position"));
            }
        } else {
            names.refuse_duplicates(&variables)?;
        }
        Ok(Self {
            is_everything: variables.iter().copied().eq(0..width),
            variables,
            others,
            weights,
            is_survey: options.sampling_weights.is_some(),
            has_stated_blank: options.blank.is_some(),
            is_matched: columns.matching.is_some(),
            cluster,
            target,
            source: source.to_owned(),
            names,
            about,
            left_out,
        })
    }

    /// The kind that the user gave to the column at a position.
    pub fn declared(&self, position: usize) -> Option<Kind> {
        self.about[position].declared
    }

    /// An empty store for the other columns, if they are wanted. `labels` is 1 if rows have labels.
    pub fn carried(&self, labels: usize) -> Option<Carried> {
        let label = (labels > 0).then(|| (0, self.names.labels.clone().unwrap_or_default()));
        let named = |&j: &usize| (labels + j, self.names.all[j].clone());
        let columns = label
            .into_iter()
            .chain(self.others.as_ref()?.iter().map(named));
        let variables = self.variables.iter().map(|j| labels + j);
        Some(Carried::new(columns.collect(), variables.collect()))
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
        self.names.describe(position)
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
                names: positions
                    .iter()
                    .map(|&j| self.names.all[j].clone())
                    .collect(),
                named: self.names.are_given,
                positions: positions.to_vec(),
                lines: lines.clone(),
            },
            cells,
            design: Design::default(),
            memory: memory.clone(),
            target: None,
            carried: None,
            tallies: Vec::new(),
            about: positions.iter().map(|&j| self.about[j].clone()).collect(),
            left_out: Vec::new(),
            has_stated_blank: self.has_stated_blank,
            is_matched: self.is_matched,
            file_width: self.names.all.len(),
        };
        Table {
            design,
            carried: self.others.as_ref().map(|_| Carried::default()),
            left_out: self.left_out.clone(),
            target: self.target.map(|j| Box::new(table(&[j], target))),
            ..table(&self.variables, cells)
        }
    }
}

pub fn check_width(width: usize) -> Result<()> {
    ensure!(
        width <= COLUMNS,
        "it has more than the limit of {COLUMNS} columns"
    );
    Ok(())
}
