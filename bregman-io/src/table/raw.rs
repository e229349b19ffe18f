use super::cells::{Cells, JOB, Store};
use super::design::Design;
use super::value::Value;
use crate::wording::quoted;
use crate::{Error, Memory, Message, Result, bad_input};

/// A table as it was read, before its columns are taken as binary, categorical or real.
#[derive(Debug)]
pub struct Table {
    pub(super) origin: Origin,
    pub(super) cells: Cells,
    pub(super) design: Design,
    pub(super) memory: Memory,
    pub(super) target: Option<Box<Table>>,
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
        (0..self.cells.width()).any(|column| self.cells.has_text(column))
    }

    /// The distinct values of each column in the order of levels, or `None` for a column with
    /// more than `most`.
    pub(super) fn levels(&self, most: usize) -> Vec<Option<Vec<Value<'_>>>> {
        let mut levels = match self.cells.store() {
            Store::Codes(codes) => {
                let used = codes_used(codes, self.cells.width())
                    .into_iter()
                    .enumerate();
                let decode = |(column, codes): (usize, Vec<u8>)| {
                    let values = codes.iter().filter_map(|&c| self.cells.decode(column, c));
                    Some(values.collect::<Vec<_>>()).filter(|values| values.len() <= most)
                };
                used.map(decode).collect()
            }
            Store::Numbers { .. } => self.levels_by_search(most),
        };
        (levels.iter_mut().flatten()).for_each(|values| values.sort_by(Value::order));
        levels
    }

    fn levels_by_search(&self, most: usize) -> Vec<Option<Vec<Value<'_>>>> {
        let mut levels = vec![Vec::new(); self.cells.width()];
        let mut open: Vec<usize> = (0..levels.len()).collect();
        for row in 0..self.rows() {
            open.retain(|&column| {
                let seen = &mut levels[column];
                let new = self.cells.get(row, column).filter(|v| !seen.contains(v));
                seen.extend(new);
                seen.len() <= most
            });
            if open.is_empty() {
                break;
            }
        }
        let within = |values: Vec<_>| (values.len() <= most).then_some(values);
        levels.into_iter().map(within).collect()
    }

    /// The cells of a column that are not missing, with their rows.
    pub(super) fn column(&self, column: usize) -> impl Iterator<Item = (usize, Value<'_>)> {
        (0..self.rows()).filter_map(move |row| Some((row, self.cells.get(row, column)?)))
    }
}

/// The codes that occur in each column. Most columns are settled by their least and greatest,
/// which a vectorised pass finds.
fn codes_used(codes: &[u8], width: usize) -> Vec<Vec<u8>> {
    let (mut least, mut greatest) = (vec![u8::MAX; width], vec![0; width]);
    for row in codes.chunks_exact(width) {
        for ((&code, least), greatest) in row.iter().zip(&mut least).zip(&mut greatest) {
            // Adding one turns a missing cell into 0, which is no column's greatest.
            (*least, *greatest) = (code.min(*least), code.wrapping_add(1).max(*greatest));
        }
    }
    let ranges = least.into_iter().zip(greatest);
    let mut used: Vec<Vec<u8>> = ranges.map(|(least, end)| (least..end).collect()).collect();
    let unsettled: Vec<usize> = (0..width).filter(|&j| used[j].len() > 2).collect();
    let mut seen = vec![[false; 256]; unsettled.len()];
    for row in codes.chunks_exact(width) {
        for (&column, seen) in unsettled.iter().zip(&mut seen) {
            seen[usize::from(row[column])] = true;
        }
    }
    for (&column, seen) in unsettled.iter().zip(&seen) {
        used[column].retain(|&code| seen[usize::from(code)]);
    }
    used
}
