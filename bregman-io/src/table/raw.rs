use super::carried::Carried;
use super::cells::{Cells, Changes, JOB, Store, retain};
use super::design::Design;
use super::order::place;
use super::tally::Tally;
use super::value::Value;
use crate::schema::LeftOut;
use crate::wording::quoted;
use crate::{Error, Kind, Memory, Message, Result, bad_input};

/// A table as it was read, before its columns are taken as binary, categorical or real.
#[derive(Debug)]
pub struct Table {
    pub(super) origin: Origin,
    pub(super) cells: Cells,
    pub(super) design: Design,
    pub(super) memory: Memory,
    pub(super) target: Option<Box<Table>>,
    /// Present if every row is to be written again, gaps or not.
    pub(super) carried: Option<Carried>,
    /// Empty until the table is [counted](Self::count).
    pub(super) tallies: Vec<Tally>,
    pub(super) about: Vec<About>,
    pub(super) left_out: Vec<LeftOut>,
    /// Whether the user said what an empty cell means.
    pub(super) has_stated_blank: bool,
    /// Whether its columns are those of a model.
    pub(super) is_matched: bool,
    /// The columns of the file, used or not.
    pub(super) file_width: usize,
}

/// What is known of a column apart from its cells.
#[derive(Debug, Clone, Default)]
pub struct About {
    /// The kind that the user gave it.
    pub declared: Option<Kind>,
    /// Whether the user asked for it by itself, so that no rule may leave it out.
    pub is_wanted: bool,
    /// The scale that its labels lie on, lowest first, if their order is known.
    pub scale: Vec<String>,
    /// The labels that the file gives to its numbers.
    pub value_labels: Vec<(f64, String)>,
}

/// Where a table's rows and columns lie in its file.
#[derive(Debug, Clone)]
pub struct Origin {
    pub source: String,
    pub names: Vec<String>,
    /// Whether the names come from the file.
    pub named: bool,
    /// Each column's position among the file's columns, from 0.
    pub positions: Vec<usize>,
    pub lines: RowLines,
}

impl Origin {
    /// `column 3 ("age")`.
    pub fn column(&self, column: usize) -> String {
        let name = self.named.then(|| self.names[column].as_str());
        describe_column(self.positions[column], name)
    }

    /// `line 7, column 3 ("age")`.
    pub fn cell(&self, row: usize, column: usize) -> String {
        let (unit, line) = (self.lines.unit, self.lines.line(row));
        format!("{unit} {line}, {}", self.column(column))
    }

    /// An error that starts with the file, line and column.
    pub fn error_at(&self, row: usize, column: usize, problem: impl Into<Message>) -> Error {
        bad_input!((problem.into()))
            .within(self.cell(row, column))
            .within(&self.source)
    }
}

pub fn describe_column(position: usize, name: Option<&str>) -> String {
    match name {
        Some(name) => format!("column {} ({})", position + 1, quoted(name)),
        None => format!("column {}", position + 1),
    }
}

/// The line of each row, stored as runs of consecutive lines.
#[derive(Debug, Clone)]
pub struct RowLines {
    /// `line` in text, and `row` in an array.
    pub unit: &'static str,
    /// The first row of each run, and its line.
    runs: Vec<(usize, usize)>,
    rows: usize,
}

impl RowLines {
    pub fn new(unit: &'static str) -> Self {
        let (runs, rows) = (Vec::new(), 0);
        Self { unit, runs, rows }
    }

    /// The rows of an array, numbered from 1.
    pub fn of_array(rows: usize) -> Self {
        let (unit, runs) = ("row", vec![(0, 1)]);
        Self { unit, runs, rows }
    }

    /// Makes room for one more row, within the memory limit.
    #[inline]
    pub fn reserve(&mut self, memory: &Memory) -> Result<()> {
        match self.runs.len() {
            ..1000 => Ok(()),
            _ => memory.grow(&mut self.runs, 1, JOB),
        }
    }

    #[inline]
    pub fn push(&mut self, line: usize) {
        let continues = |&(row, first): &(usize, usize)| first + (self.rows - row) == line;
        if !self.runs.last().is_some_and(continues) {
            self.runs.push((self.rows, line));
        }
        self.rows += 1;
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Forgets all but the first rows. None may be pushed after that.
    pub fn truncate(&mut self, rows: usize) {
        self.rows = rows;
    }

    pub fn line(&self, row: usize) -> usize {
        let (start, line) = self.runs[self.runs.partition_point(|run| run.0 <= row) - 1];
        line + (row - start)
    }
}

impl Table {
    /// The file's name.
    pub fn source(&self) -> &str {
        &self.origin.source
    }

    pub fn rows(&self) -> usize {
        self.origin.lines.rows()
    }

    /// Whether the weights are shares of 1, and not counts.
    pub fn has_normalised_weights(&self) -> bool {
        let adds_to_one = (self.design.weights.iter().sum::<f64>() - 1.0).abs() < 0.01;
        self.rows() > 1 && !self.design.is_survey && adds_to_one
    }

    pub fn names(&self) -> &[String] {
        &self.origin.names
    }

    /// Removes the column asked for with [`Columns::target`](super::Columns::target), as a table
    /// of its own with the same rows.
    pub fn take_target(&mut self) -> Option<Table> {
        self.target.take().map(|target| *target)
    }

    /// Removes the cells asked for with [`Columns::carrying`](super::Columns::carrying).
    pub fn take_carried(&mut self) -> Carried {
        (self.carried.as_mut()).map_or_else(Carried::default, std::mem::take)
    }

    /// A bound on what is allocated as the table becomes samples, apart from its levels.
    pub(super) fn coding_bytes(&self) -> f64 {
        let (rows, width) = (self.rows() as f64, self.cells.width() as f64);
        let states = match self.cells.store() {
            Store::Codes(_) => 0.0,
            Store::Numbers { .. } => width,
        };
        rows * (32.0 + states + self.design.row_bytes()) + 1500.0 * width
    }

    /// Whether any cell is text other than a number.
    pub fn has_text(&self) -> bool {
        self.tallies.iter().any(|tally| tally.texts > 0)
    }

    pub(super) fn width(&self) -> usize {
        self.cells.width()
    }

    /// Brings the tallies up to date with the cells.
    pub(super) fn count(&mut self) {
        self.tallies = Tally::of(&self.cells, self.rows(), None);
    }

    /// Replaces the values that `changes` lists for each column, and says in how many cells.
    pub(super) fn rewrite(&mut self, changes: impl Fn(&Self, usize) -> Changes) -> usize {
        let changes = Vec::from_iter((0..self.width()).map(|column| changes(self, column)));
        if changes.iter().all(Vec::is_empty) {
            return 0;
        }
        let changed = self.cells.rewrite(&changes);
        self.count();
        changed
    }

    /// Keeps the columns that are marked.
    pub(super) fn retain(&mut self, kept: &[bool]) {
        self.cells.retain(kept);
        retain(&mut self.origin.names, kept);
        retain(&mut self.origin.positions, kept);
        retain(&mut self.tallies, kept);
        retain(&mut self.about, kept);
    }

    /// An error at the first cell of a column that holds `value`, or that is missing.
    pub(super) fn error_at_first(
        &self,
        column: usize,
        value: Option<Value>,
        problem: impl Into<Message>,
    ) -> Error {
        let row = (0..self.rows()).find(|&row| self.cells.get(row, column) == value);
        self.origin.error_at(row.unwrap_or(0), column, problem)
    }

    /// The distinct values of each column in the order of levels, or `None` for a column with
    /// more than `most`.
    pub(super) fn levels(&self, most: usize) -> Vec<Option<Vec<Value<'_>>>> {
        let of_column = |(column, tally): (usize, &'_ Tally)| {
            let mut values = Vec::from_iter(self.tallies[column].values());
            if tally.has_many {
                for (_, value) in self.column(column) {
                    values.extend(Some(value).filter(|value| !values.contains(value)));
                    if values.len() > most {
                        return None;
                    }
                }
                values.sort_by(Value::order);
            }
            let scale = &self.about[column].scale;
            values.sort_by_cached_key(|&value| place(scale, value));
            (values.len() <= most).then_some(values)
        };
        self.tallies.iter().enumerate().map(of_column).collect()
    }

    /// The cells of a column that are not missing, with their rows.
    pub(super) fn column(&self, column: usize) -> impl Iterator<Item = (usize, Value<'_>)> {
        (0..self.rows()).filter_map(move |row| Some((row, self.cells.get(row, column)?)))
    }
}
