//! Rows without a label that hold the sums of the others.

use std::ops::Range;

use crate::table::raw::Table;
use crate::{Result, Run, bail};

/// Fewer rows than this can add up by chance.
const ROWS_TO_TELL: usize = 6;
/// The most rows of sums, means and the like at the foot of a table.
const FOOT: usize = 4;

/// A row that may hold the sums of some others.
struct Guess {
    row: usize,
    of: Range<usize>,
    /// The columns that show it, and their summed relative error.
    telling: usize,
    error: f64,
}

impl Table {
    /// Leaves out a foot with a row of sums. One at the head is refused.
    pub(super) fn leave_out_sums(&mut self, run: &Run) -> Result<()> {
        let Some(Guess { row, of, .. }) = self.find_sums() else {
            return Ok(());
        };
        let (source, line) = (self.source(), self.origin.lines.line(row));
        if row < of.start {
            bail!("{source}: line {line} holds the sums of the rows below it; delete it");
        }
        let foot = Vec::from_iter(of.end..self.rows());
        let rest = if foot.len() > 1 {
            ", and the rest of the foot"
        } else {
            ""
        };
        run.notice(format!(
            "{source}: left out line {line}, which holds the sums of the others{rest}"
        ));
        self.design.remove_rows(&foot);
        self.truncate(of.end);
        (self.target.iter_mut()).for_each(|target| target.truncate(of.end));
        Ok(())
    }

    /// The row whose every number is the sum or the mean of its column, and two of them sums.
    fn find_sums(&self) -> Option<Guess> {
        let rows = self.rows();
        let ends = rows.saturating_sub(FOOT).max(ROWS_TO_TELL)..rows;
        let feet = ends.flat_map(|end| (end..rows).map(move |row| (row, 0..end)));
        let guess = |(row, of)| Guess {
            row,
            of,
            telling: 0,
            error: 0.0,
        };
        let mut guesses = Vec::from_iter(feet.chain([(0, 1..rows)]).map(guess));
        // Every guess takes in these rows, so they are added up once.
        let body = 1..rows.saturating_sub(FOOT).max(1);
        for column in 0..self.width() {
            let number = |row| self.cells.get(row, column)?.number();
            let add = |[sum, cells, terms]: [f64; 3], row| match number(row) {
                Some(x) => [sum + x, cells + 1.0, terms + f64::from(x != 0.0)],
                None => [sum, cells, terms],
            };
            let shared = body.clone().fold([0.0; 3], add);
            guesses.retain_mut(|guess| {
                let Some(found) = number(guess.row) else {
                    return true;
                };
                let others = (guess.of.start..body.start).chain(body.end..guess.of.end);
                let [sum, cells, terms] = others.fold(shared, add);
                let is_sum = (sum - found).abs() <= 1e-3 * found.abs();
                if is_sum && terms >= ROWS_TO_TELL as f64 && found != 0.0 {
                    guess.telling += 1;
                    guess.error += (sum / found - 1.0).abs();
                }
                is_sum || (sum / cells - found).abs() <= 0.02 * found.abs()
            });
            guesses.first()?;
        }
        // Of guesses that fit alike, the later keeps more rows.
        let told = guesses.into_iter().rev().filter(|guess| guess.telling >= 2);
        told.min_by(|a, b| a.error.total_cmp(&b.error))
    }

    fn truncate(&mut self, rows: usize) {
        self.origin.lines.truncate(rows);
        self.cells.truncate(rows);
    }
}
