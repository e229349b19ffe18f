use bregman_core::Samples;

use super::design::Design;
use super::dictionary::MISSING;
use super::options::Missing;
use super::order::known;
use super::raw::{Origin, RowLines};
use crate::schema::RareLevel;
use crate::wording::count;
use crate::{Error, Kind, Message, Result, Run, Schema, Within, bail, ensure, message};

/// A level is rare if it has fewer rows than this, and under a twentieth of all.
const RARE_ROWS: usize = 5;

/// A state or a real number.
pub trait Entry: Copy + PartialEq {
    fn is_missing(self) -> bool;
}

impl Entry for u8 {
    fn is_missing(self) -> bool {
        self == MISSING
    }
}

impl Entry for f64 {
    fn is_missing(self) -> bool {
        self.is_nan()
    }
}

/// Rows of states (`u8`) or numbers (`f64`), ready for the libraries once they are complete.
#[derive(Debug)]
pub struct Dataset<T> {
    pub schema: Schema,
    /// Row-major. A missing cell is [`MISSING`] or NaN.
    pub values: Vec<T>,
    pub(super) design: Design,
    pub(super) origin: Origin,
    /// False if a search for missing cells would find none.
    pub(super) may_be_incomplete: bool,
}

impl Dataset<u8> {
    /// Forgets the levels that occurred only in rows since removed. Those left may have a known order.
    pub fn without_unused_levels(self) -> Self {
        self.keep_used_levels(true)
    }

    /// The same for the classes of a target, which stay in character order.
    pub fn without_unused_classes(self) -> Self {
        self.keep_used_levels(false)
    }

    fn keep_used_levels(mut self, reorders: bool) -> Self {
        let width = self.columns();
        let mut used = vec![[false; 256]; width];
        for row in self.values.chunks_exact(width) {
            (row.iter().zip(&mut used)).for_each(|(&state, used)| used[usize::from(state)] = true);
        }
        for (column, used) in used.iter().enumerate() {
            let labels = self.schema.levels(column).to_vec();
            let mut kept = Vec::from_iter((0..labels.len()).filter(|&state| used[state]));
            if kept.len() == labels.len() {
                continue;
            }
            if reorders
                && self.schema.kind(column) != Kind::Ordinal
                && let Some(order) =
                    known(&Vec::from_iter(kept.iter().map(|&at| labels[at].as_str())))
            {
                kept.sort_by_key(|&state| order.iter().position(|word| *word == labels[state]));
                if kept.len() > 2 {
                    self.schema.kinds.resize(width, Kind::Categorical);
                    self.schema.kinds[column] = Kind::Ordinal;
                }
            }
            let mut states = [MISSING; 256];
            for (new, &old) in kept.iter().enumerate() {
                states[old] = new as u8;
            }
            for state in self.values.iter_mut().skip(column).step_by(width) {
                *state = states[usize::from(*state)];
            }
            self.schema.levels[column] = kept.iter().map(|&at| labels[at].clone()).collect();
        }
        self
    }

    /// Lists the levels that few rows have, unless a row may stand for many.
    fn find_rare_levels(&mut self) {
        if !self.design.weights.is_empty() && !self.design.is_survey {
            return;
        }
        let Schema { names, levels, .. } = &self.schema;
        let mut counts = Vec::from_iter(levels.iter().map(|labels| vec![0; labels.len()]));
        let mut open = Vec::from_iter(0..levels.len());
        for row in self.values.chunks_exact(levels.len()) {
            open.retain(|&column| {
                let counts = &mut counts[column];
                if let Some(count) = counts.get_mut(usize::from(row[column])) {
                    *count += 1;
                }
                counts.iter().any(|&rows| rows < RARE_ROWS)
            });
            if open.is_empty() {
                break;
            }
        }
        let mut rare = Vec::new();
        for column in open {
            for (level, &rows) in levels[column].iter().zip(&counts[column]) {
                if (1..RARE_ROWS).contains(&rows) && 20 * rows < self.rows() {
                    let (name, level) = (names[column].clone(), level.clone());
                    rare.push(RareLevel { name, level, rows });
                }
            }
        }
        self.schema.rare_levels = rare;
    }

    /// Binary samples if every column has two levels, and otherwise categorical ones.
    pub fn into_discrete_samples(mut self) -> Result<(Schema, Samples)> {
        self.find_rare_levels();
        let levels: Vec<usize> = self.schema.levels.iter().map(Vec::len).collect();
        if levels.iter().all(|&count| count == 2) {
            return self.into_samples(Samples::binary);
        }
        self.into_samples(|_, states| Samples::categorical(levels, states))
    }

    /// Rows in which each column has one more state, the last, for a missing cell.
    pub fn into_samples_with_gaps(mut self) -> Result<(Schema, Samples)> {
        self.find_rare_levels();
        let levels: Vec<usize> = self.schema.levels.iter().map(Vec::len).collect();
        for (state, &count) in self.values.iter_mut().zip(levels.iter().cycle()) {
            if state.is_missing() {
                *state = count as u8;
            }
        }
        let levels = levels.iter().map(|count| count + 1).collect();
        self.into_samples(|_, states| Samples::categorical(levels, states))
    }
}

impl<T: Entry> Dataset<T> {
    /// Hands complete rows to a constructor such as [`Samples::real`], and adds their design.
    pub fn into_samples(
        self,
        new: impl FnOnce(usize, Vec<T>) -> Result<Samples, bregman_core::Error>,
    ) -> Result<(Schema, Samples)> {
        let samples = new(self.schema.names.len(), self.values);
        let samples = samples
            .map_err(Error::from)
            .and_then(|samples| self.design.apply(samples));
        Ok((self.schema, samples.within(self.origin.source)?))
    }

    /// The file's name.
    pub fn source(&self) -> &str {
        &self.origin.source
    }

    pub fn rows(&self) -> usize {
        self.origin.lines.rows()
    }

    pub fn columns(&self) -> usize {
        self.schema.names.len()
    }

    /// The line of the file that a row came from; for an array, its row from 1.
    pub fn line(&self, row: usize) -> usize {
        self.origin.lines.line(row)
    }

    /// The same for every row, in a few bytes.
    pub fn row_lines(&self) -> RowLines {
        self.origin.lines.clone()
    }

    /// The line of every row.
    pub fn lines(&self) -> Vec<usize> {
        (0..self.rows()).map(|row| self.line(row)).collect()
    }

    /// An error that starts with the file, line and column of a cell.
    pub fn error_at(&self, row: usize, column: usize, problem: impl Into<Message>) -> Error {
        self.origin.error_at(row, column, problem)
    }

    /// The rows with a missing cell, in order.
    pub fn incomplete_rows(&self) -> Vec<usize> {
        if !self.may_be_incomplete {
            return Vec::new();
        }
        let incomplete = |row: &[T]| row.iter().fold(false, |any, cell| any | cell.is_missing());
        let rows = self.values.chunks_exact(self.columns()).enumerate();
        rows.filter(|(_, row)| incomplete(row))
            .map(|(index, _)| index)
            .collect()
    }

    /// Removes rows, given in rising order, in place.
    pub fn remove_rows(&mut self, rows: &[usize]) {
        if rows.is_empty() {
            return;
        }
        let (width, mut lines) = (self.columns(), RowLines::new(self.origin.lines.unit));
        for row in (0..self.rows()).filter(|row| rows.binary_search(row).is_err()) {
            let kept = lines.rows();
            (self.values).copy_within(row * width..(row + 1) * width, kept * width);

            lines.push(self.line(row));
        }
        self.values.truncate(lines.rows() * width);
        self.design.remove_rows(rows);
        self.origin.lines = lines;
    }

    pub fn missing_cells(&self) -> usize {
        self.values.iter().filter(|cell| cell.is_missing()).count()
    }

    fn remove_weightless(&mut self) -> Result<()> {
        let weights = &self.design.weights;
        let weightless: Vec<_> = (0..weights.len()).filter(|&i| weights[i] == 0.0).collect();
        ensure!(
            weights.is_empty() || weightless.len() < weights.len(),
            "{}: every weight is 0",
            self.source()
        );
        self.remove_rows(&weightless);
        Ok(())
    }

    /// Removes the rows that say nothing: those of weight zero, and those with no cell present.
    pub fn informative(mut self, run: &Run) -> Result<Self> {
        self.remove_weightless()?;
        if let Some(blank) = (0..self.columns()).find(|&j| self.column(j).all(T::is_missing)) {
            let (source, column) = (self.source(), self.origin.column(blank));
            bail!("{source}: {column} has no value in any row that counts; " drop " leaves it out");
        }
        let mut empty = self.incomplete_rows();
        let cells = |row: usize| &self.values[row * self.columns()..][..self.columns()];
        empty.retain(|&row| cells(row).iter().all(|cell| cell.is_missing()));
        if !empty.is_empty() {
            let rows = count(empty.len(), "row");
            run.notice(format_args!(
                "{}: skipped {rows} with every cell missing",
                self.source()
            ));
            self.remove_rows(&empty);
        }
        Ok(self)
    }

    /// Removes rows of weight zero, and drops or refuses those with missing cells.
    pub fn complete(mut self, missing: Option<Missing>, run: &Run) -> Result<Self> {
        self.remove_weightless()?;
        let incomplete = self.incomplete_rows();
        if let Some(&row) = incomplete.first() {
            let cells = &self.values[row * self.columns()..];
            let column = cells.iter().position(|cell| cell.is_missing()).unwrap_or(0);
            if missing.is_some_and(|missing| missing != Missing::Drop) {
                let limit = match missing {
                    Some(Missing::Impute) => ", and only `fit` and `compare` impute, for networks",
                    _ => "",
                };
                let problem =
                    message!("the cell is missing{limit}; " missing="drop" " leaves such rows out");
                return Err(self.error_at(row, column, problem));
            }
            self.allow_loss(&incomplete, missing)?;
            run.notice(format_args!(
                "{}: dropped {} of {} ({:.1}%) for missing cells, the first at {}",
                self.source(),
                incomplete.len(),
                count(self.rows(), "row"),
                100.0 * incomplete.len() as f64 / self.rows() as f64,
                self.origin.cell(row, column),
            ));
            self.remove_rows(&incomplete);
        }
        self.may_be_incomplete = false;
        Ok(self)
    }

    /// Refuses to lose all the rows, or over a fifth of them unless dropping was asked for.
    pub fn allow_loss(&self, lost: &[usize], missing: Option<Missing>) -> Result<()> {
        let weight = |row: usize| self.design.weights.get(row).copied().unwrap_or(1.0);
        let all: f64 = (0..self.rows()).map(weight).sum();
        let share = lost.iter().copied().map(weight).sum::<f64>() / all;
        if lost.len() < self.rows() && Missing::may_drop(missing, share) {
            return Ok(());
        }
        let gaps = |column: usize| self.column(column).filter(|cell| cell.is_missing()).count();
        let worst = (0..self.columns()).max_by_key(|&j| gaps(j)).unwrap_or(0);
        let (source, column) = (self.source(), self.origin.column(worst));
        let (gaps, rows) = (gaps(worst), count(self.rows(), "row"));
        let advice =
            message!("{column} is missing in {gaps} of {rows}, and " drop " leaves it out");
        if lost.len() == self.rows() {
            bail!("{source}: every row has a missing cell; "(advice));
        }
        let percent = 100.0 * share;
        bail!(
            "{source}: {percent:.1}% of the rows have a missing cell, and cannot be used here; "
            missing="drop" " goes on without them; " (advice)
        )
    }

    fn column(&self, column: usize) -> impl Iterator<Item = T> {
        self.values
            .iter()
            .skip(column)
            .step_by(self.columns())
            .copied()
    }
}
