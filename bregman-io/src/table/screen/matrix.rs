//! Covariance and correlation matrices.

use bregman_core::rand::RngExt;
use bregman_core::stream;
use rand_distr::StandardNormal;

use crate::table::cells::Cells;
use crate::table::raw::{RowLines, Table};
use crate::table::value::Value;
use crate::{Result, Run, Within, bail, ensure, message, require};

/// How far the two sides of a matrix may differ by rounding, as a correlation.
const ROUNDING: f64 = 1e-3;

impl Table {
    /// The entry for two of the columns in use, from whichever side of the diagonal has it.
    fn entry(&self, a: usize, b: usize) -> Result<f64, (usize, usize, &'static str)> {
        let rows = &self.origin.positions;
        let cell = |a: usize, b: usize| self.cells.get(rows[a], b).and_then(Value::number);
        let variance = |a: usize| {
            cell(a, a)
                .filter(|&x| x > 0.0)
                .ok_or((a, a, "a variance must be a number above 0"))
        };
        let unit = (variance(a)? * variance(b)?).sqrt();
        let (Some(x), y) = (cell(a, b).or(cell(b, a)), cell(b, a)) else {
            return Err((a, b, "a covariance must be a number"));
        };
        match y {
            Some(y) if (x - y).abs() > ROUNDING * unit => {
                Err((a, b, "the matrix is not symmetric"))
            }
            _ if x.abs() > (1.0 + ROUNDING) * unit => Err((a, b, "the correlation is beyond 1")),
            _ => Ok(x),
        }
    }

    /// Whether there is a row for each column of the file.
    fn is_square(&self) -> bool {
        self.rows() == self.file_width
    }

    /// Refuses a matrix that would be fitted as if its rows were observations.
    pub(super) fn refuse_matrix(&self) -> Result<()> {
        let width = self.width();
        let pairs = || (0..width).flat_map(|a| (0..=a).map(move |b| (a, b)));
        // A few rows of bits are symmetric by chance.
        let is_bit = |(a, b)| matches!(self.entry(a, b), Ok(0.0 | 1.0));
        // Papers put means and deviations below it.
        let foot = if width < 4 { 0 } else { 3 };
        let is_matrix = (self.file_width..=self.file_width + foot).contains(&self.rows())
            && width >= 2
            && pairs().all(|(a, b)| self.entry(a, b).is_ok())
            && !pairs().all(is_bit);
        let form = match self.is_square() && is_matrix {
            true => "",
            false => "give it a diagonal and no other rows, and ",
        };
        ensure!(
            !is_matrix && !self.is_bare_triangle(),
            (self.source()) " is a covariance or correlation matrix, not rows of data; {form}pass "
            covariance " with the number of rows that it came from"
        );
        Ok(())
    }

    /// Whether the cells are correlations below an empty diagonal. Its first row, being empty, may
    /// have been skipped.
    fn is_bare_triangle(&self) -> bool {
        let (width, rows) = (self.width(), self.rows());
        let fits = |row: usize, column: usize| {
            let is_below = column + rows < row + width;
            let cell = self.cells.get(row, column).and_then(Value::number);
            cell.map_or(!is_below, |x| is_below && x.abs() < 1.0)
        };
        width >= 4
            && (width - 1..=width).contains(&rows)
            && (0..rows).all(|row| (0..width).all(|column| fits(row, column)))
    }

    /// Replaces a matrix by normal rows of mean 0 that have exactly that covariance.
    pub(super) fn draw_from_matrix(&mut self, rows: usize, run: &Run) -> Result<()> {
        let (source, width) = (self.source().to_owned(), self.width());
        let (found, columns) = (self.rows(), self.file_width);
        ensure!(self.is_square(), "{source} has {found} rows of {columns} columns, but " covariance " needs a square matrix");
        require!(rows > width, covariance " must be above the number of variables, {width}");
        let cells = (rows + width) as f64 * width as f64;
        run.memory
            .check(
                16.0 * cells + 40.0 * rows as f64,
                format!("drawing {rows} rows"),
            )
            .within(&source)?;
        let factor = self.cholesky()?;

        // Columns that are orthogonal to each other and to a constant, with a mean square of 1.
        let (mut rng, monitor) = (stream(run.seed, "rows of a covariance", 0), run.monitor());
        let mut basis = vec![vec![1.0; rows]];
        let mut values = vec![0.0; rows * width];
        for (column, weights) in factor.iter().enumerate() {
            monitor.report("drawing rows", column, Some(width))?;
            let mut new = Vec::from_iter((0..rows).map(|_| rng.sample::<f64, _>(StandardNormal)));
            for old in &basis {
                let shared = dot(old, &new) / rows as f64;
                new.iter_mut().zip(old).for_each(|(x, y)| *x -= shared * y);
            }
            let size = (dot(&new, &new) / rows as f64).sqrt();
            basis.push(new.into_iter().map(|x| x / size).collect());
            let mut sum = vec![0.0; rows];
            for (weight, unit) in weights.iter().zip(&basis[1..]) {
                sum.iter_mut().zip(unit).for_each(|(x, y)| *x += weight * y);
            }
            (values[column..].iter_mut().step_by(width).zip(sum)).for_each(|(cell, x)| *cell = x);
        }
        self.cells = Cells::from_numbers(values, width, false);
        self.origin.lines = RowLines::of_array(rows);
        self.count();
        run.notice(message!(
            "{source}: fitting {rows} normal rows with exactly this covariance, so errors and \
             chosen penalties assume normal data"
        ));
        Ok(())
    }

    /// The rows of the lower triangle L, where the matrix is L Lᵀ.
    fn cholesky(&self) -> Result<Vec<Vec<f64>>> {
        let mut factor: Vec<Vec<f64>> = Vec::new();
        for a in 0..self.width() {
            let entry = |b| {
                let place = |(a, b, problem): (usize, usize, &str)| {
                    self.origin.error_at(self.origin.positions[a], b, problem)
                };
                self.entry(a, b).map_err(place)
            };
            let mut row = Vec::with_capacity(a + 1);
            for (b, above) in factor.iter().enumerate() {
                row.push((entry(b)? - dot(&row, above)) / above[b]);
            }
            let rest = entry(a)? - dot(&row, &row);
            if rest <= 1e-12 * entry(a)? {
                let (source, column) = (self.source(), self.origin.column(a));
                bail!(
                    "{source}: the matrix is not positive definite, from {column} on, as may follow \
                     from rounding or from pairwise deletion; mend it, or leave columns out with " drop
                );
            }
            row.push(rest.sqrt());
            factor.push(row);
        }
        Ok(factor)
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(x, y)| x * y).sum()
}
