//! Where a table's cells are missing, and what the others show of each column.

use bregman_core::kernel::pairs;
use bregman_core::{Domain, RowBuffer, Rows, Samples, check};
use rayon::prelude::*;

use crate::Error;

/// The real cell that marks a gap.
pub(super) const GAP: f64 = f64::MAX;
/// How many of a column's cells stand for its distribution.
const DONORS: usize = 1024;

/// A row with gaps.
#[derive(Debug)]
pub(crate) struct Incomplete {
    /// Its place in the table.
    pub row: usize,
    /// The columns of its gaps.
    pub sites: Vec<usize>,
}

/// The cells of one column that are present.
#[derive(Debug, Default)]
pub(super) struct Column {
    /// The weight of their rows.
    pub weight: f64,
    /// An evenly spaced sample of them.
    pub donors: Vec<f64>,
    /// The states that a gap may take, if the column is discrete.
    pub states: Vec<u8>,
    /// Their variance.
    pub variance: f64,
    /// Whether the model decides its gaps. Those of a constant column keep its value.
    pub is_open: bool,
}

/// A table with gaps.
#[derive(Debug)]
pub(crate) struct Gaps {
    /// The domain of the filled rows.
    pub domain: Domain,
    /// The rows that have some cell. Equal ones are merged, unless they are of different units.
    pub data: Samples,
    pub complete: Vec<usize>,
    pub incomplete: Vec<Incomplete>,
    /// The total weight of the rows.
    pub weight: f64,
    /// How many independent observations each row stands for.
    pub(super) observations: Vec<f64>,
    pub(super) columns: Vec<Column>,
    levels: Vec<usize>,
}

impl Gaps {
    /// Rows to fit a model of this domain to.
    pub fn new(domain: Domain, data: &Samples) -> Result<Self, Error> {
        let gaps = Self::read(domain, data)?;
        let present: Vec<f64> = gaps.columns.iter().map(|column| column.weight).collect();
        let name = "columns' counts of cells present";
        check::entries(name, &present, "positive", |sum| sum > 0.0)?;
        Ok(gaps)
    }

    /// Rows that a model was not fitted to, so that it alone decides every gap.
    pub fn held_out(domain: Domain, data: &Samples) -> Result<Self, Error> {
        Ok(Self::read(domain, data)?.opened())
    }

    /// The same, but every row keeps its place.
    pub fn row_by_row(domain: Domain, data: Samples) -> Result<Self, Error> {
        check_rows(&domain, &data)?;
        Ok(Self::of(domain, data).opened())
    }

    fn opened(mut self) -> Self {
        for (site, column) in self.columns.iter_mut().enumerate() {
            let states = self.domain.states(site);
            column.states = (0..states).map(|state| state as u8).collect();
            column.is_open = true;
        }
        self
    }

    fn read(domain: Domain, data: &Samples) -> Result<Self, Error> {
        check_rows(&domain, data)?;
        let (d, levels) = (data.columns(), domain.levels());
        let has_cell = |row: usize| (0..d).any(|site| cell(data, &levels, row, site).is_some());
        let data = data.select(has_cell)?;
        let data = if data.weights_are_copies() {
            data.merged()
        } else {
            data
        };
        Ok(Self::of(domain, data))
    }

    fn of(domain: Domain, data: Samples) -> Self {
        let (d, levels) = (data.columns(), domain.levels());
        let mut observations = vec![0.0; data.len()];
        for unit in data.design().units() {
            (unit.rows.iter()).for_each(|&(row, _)| observations[row] += unit.copies);
        }
        let mut gaps = Self {
            domain,
            weight: data.total_weight(),
            observations: Vec::from_iter(observations.iter().map(|count| count.floor().max(1.0))),
            data,
            complete: Vec::new(),
            incomplete: Vec::new(),
            columns: Vec::new(),
            levels,
        };
        for row in 0..gaps.data.len() {
            let missing = |&site: &usize| gaps.cell(row, site).is_none();
            let sites: Vec<usize> = (0..d).filter(missing).collect();
            match sites.is_empty() {
                true => gaps.complete.push(row),
                false => gaps.incomplete.push(Incomplete { row, sites }),
            }
        }
        let columns = (0..d).into_par_iter().map(|site| gaps.column(site));
        gaps.columns = columns.collect();
        gaps
    }

    /// A cell, unless it is missing.
    pub(super) fn cell(&self, row: usize, site: usize) -> Option<f64> {
        cell(&self.data, &self.levels, row, site)
    }

    fn column(&self, site: usize) -> Column {
        let weighted = |(row, &weight)| Some((self.cell(row, site)?, weight));
        let weights = self.data.weights().iter().enumerate();
        let cells: Vec<(f64, f64)> = weights.filter_map(weighted).collect();
        let Some(&(first, _)) = cells.first() else {
            return Column {
                donors: vec![0.0],
                ..Column::default()
            };
        };
        let weight: f64 = cells.iter().map(|(_, weight)| weight).sum();
        let mean_of = |value: &dyn Fn(f64) -> f64| -> f64 {
            cells.iter().map(|&(x, w)| w / weight * value(x)).sum()
        };
        let mean = mean_of(&|x| x);
        let (mut donors, mut passed) = (Vec::with_capacity(DONORS), 0.0);
        let mut seen = vec![false; self.domain.states(site)];
        for &(x, own) in &cells {
            passed += own / weight;
            donors.resize((passed * DONORS as f64).round() as usize, x);
            if let Some(seen) = seen.get_mut(x as usize) {
                *seen = true;
            }
        }
        Column {
            weight,
            donors,
            states: Vec::from_iter((0..seen.len()).filter(|&k| seen[k]).map(|k| k as u8)),
            variance: mean_of(&|x| (x - mean).powi(2)),
            is_open: cells.iter().any(|&(x, _)| x != first),
        }
    }

    /// A row, with its gaps.
    pub(super) fn row(&self, row: usize) -> Rows<'_> {
        self.data.rows().block(row..row + 1)
    }

    /// The gaps of a row that the model decides.
    pub(super) fn open(&self, row: &Incomplete) -> Vec<usize> {
        let sites = row.sites.iter().copied();
        sites.filter(|&site| self.columns[site].is_open).collect()
    }

    /// Appends a row with the gap in each column replaced by `value(column)`.
    pub(super) fn append(
        &self,
        row: &Incomplete,
        out: &mut RowBuffer,
        mut value: impl FnMut(usize) -> f64,
    ) {
        let start = out.rows().len() * self.columns.len();
        out.extend(self.row(row.row));
        for &site in &row.sites {
            let column = &self.columns[site];
            let value = match column.is_open {
                true => value(site),
                false => column.donors[0],
            };
            match self.domain.is_discrete() {
                true => out.states_mut()[start + site] = value as u8,
                false => out.reals_mut()[start + site] = value,
            }
        }
    }

    /// How often each pair of open columns is seen together.
    pub(super) fn overlap(&self) -> Overlap {
        let d = self.columns.len();
        // Rows are counted as well as weighed, since only counts cancel exactly.
        let (mut alone, mut both) = (vec![0; d], vec![(0, 0.0); pairs::count(d)]);
        for Incomplete { row, sites } in &self.incomplete {
            for (k, &i) in sites.iter().enumerate() {
                alone[i] += 1;
                for &j in &sites[k + 1..] {
                    let (rows, weight) = &mut both[pairs::index(d, i, j)];
                    *rows += 1;
                    *weight += self.data.weights()[*row];
                }
            }
        }
        let rows = self.data.len();
        let (mut least, mut apart) = (self.weight, Vec::new());
        for ((i, j), (lacking, weight)) in pairs::all(d).zip(both) {
            let (first, second) = (&self.columns[i], &self.columns[j]);
            if !(first.is_open && second.is_open) {
                continue;
            } else if rows + lacking == alone[i] + alone[j] {
                apart.push((i, j));
                least = least.min(first.weight).min(second.weight);
            } else {
                least = least.min(first.weight + second.weight + weight - self.weight);
            }
        }
        Overlap {
            least_share: (least / self.weight).clamp(1e-4, 1.0),
            apart,
        }
    }

    /// Whether two open columns are seen together, but never in some pair of their states.
    pub(super) fn has_empty_cell(&self, i: usize, j: usize) -> bool {
        let (first, second) = (&self.columns[i], &self.columns[j]);
        if !(self.domain.is_discrete() && first.is_open && second.is_open) {
            return false;
        }
        let all = first.states.len() * second.states.len();
        let (mut seen, mut found) = (vec![false; self.levels[i] * self.levels[j]], 0);
        for row in self.data.rows().state_rows() {
            let (a, b) = (usize::from(row[i]), usize::from(row[j]));
            if a < self.levels[i] && b < self.levels[j] {
                found += usize::from(!std::mem::replace(&mut seen[a * self.levels[j] + b], true));
                if found == all {
                    return false;
                }
            }
        }
        found > 0
    }
}

/// The domain of rows that may have gaps.
pub(crate) fn marked(domain: &Domain) -> Domain {
    match domain.is_discrete() {
        true => Domain::Categorical(domain.levels().iter().map(|count| count + 1).collect()),
        false => domain.clone(),
    }
}

fn check_rows(domain: &Domain, data: &Samples) -> Result<(), Error> {
    if !domain.admits(data.domain()) {
        check::domain("rows with gaps", &marked(domain), data.domain())?;
    }
    Ok(())
}

/// A cell of rows whose columns have these numbers of states, unless it is missing.
#[inline]
pub(crate) fn cell(data: &Samples, levels: &[usize], row: usize, site: usize) -> Option<f64> {
    let rows = data.rows();
    let at = row * rows.columns() + site;
    match levels.get(site) {
        Some(&count) => Some(f64::from(rows.states()[at])).filter(|&x| x < count as f64),
        None => Some(rows.reals()[at]).filter(|&x| x != GAP),
    }
}

/// How much the rows show of the pairs of columns.
#[derive(Debug)]
pub(super) struct Overlap {
    /// The least share of the rows that has both of two columns, among the pairs that any row has.
    pub least_share: f64,
    /// The pairs that no row has.
    pub apart: Vec<(usize, usize)>,
}
