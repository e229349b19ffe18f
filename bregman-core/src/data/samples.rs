use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};
use rayon::prelude::*;

use super::design::Design;
use super::{RowBuffer, Rows};
use crate::{Domain, Error, Support, Variable, check};

/// Weighted rows that are known to lie in their domain. Clones share the cells.
///
/// A weight is a count: a row of weight 2 means the same as that row written twice. Survey data
/// take [sampling weights](Self::with_sampling_weights) and [clusters](Self::with_clusters) instead,
/// which every method here preserves.
///
/// ```
/// use bregman_core::Samples;
///
/// let votes = Samples::binary(2, vec![0, 1, 1, 1, 0, 1])?;
/// assert_eq!(votes.merged().weights(), [2.0, 1.0]);
/// # Ok::<(), bregman_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Samples {
    domain: Domain,
    cells: Arc<RowBuffer>,
    weights: Arc<Vec<f64>>,
    total_weight: f64,
    /// The units, with the share of each row's weight that they hold. Without them, a row of
    /// weight w is w units.
    pub(super) shares: Option<Arc<Design>>,
    /// Whether the weights claim to be counts.
    pub(super) counted: bool,
}

impl Samples {
    /// Rows of the states 0 and 1, in row-major order.
    pub fn binary(columns: usize, states: Vec<u8>) -> Result<Self, Error> {
        Self::from_cells(Domain::Binary(columns), states, Vec::new())
    }

    /// Rows in which column `i` has a state below `levels[i]`, in row-major order.
    pub fn categorical(levels: Vec<usize>, states: Vec<u8>) -> Result<Self, Error> {
        Self::from_cells(Domain::Categorical(levels), states, Vec::new())
    }

    /// Rows of finite numbers, in row-major order.
    pub fn real(columns: usize, values: Vec<f64>) -> Result<Self, Error> {
        Self::from_cells(Domain::Real(columns), Vec::new(), values)
    }

    /// Rows of finite numbers that are not negative, in row-major order.
    pub fn non_negative(columns: usize, values: Vec<f64>) -> Result<Self, Error> {
        Self::from_cells(Domain::NonNegative(columns), Vec::new(), values)
    }

    /// Rows in which each column holds what its [`Variable`] says, in row-major order.
    pub fn mixed(variables: Vec<Variable>, values: Vec<f64>) -> Result<Self, Error> {
        Self::from_cells(Domain::Mixed(variables), Vec::new(), values)
    }

    fn from_cells(domain: Domain, states: Vec<u8>, reals: Vec<f64>) -> Result<Self, Error> {
        let cells = RowBuffer::from_cells(&domain, states, reals);
        Self::new(domain, cells)
    }

    /// The rows of a buffer, each of weight 1.
    ///
    /// # Errors
    /// Like every constructor, if there are no rows or columns, a row is incomplete, or a cell is
    /// outside the domain.
    pub fn new(domain: Domain, mut cells: RowBuffer) -> Result<Self, Error> {
        check_cells(&domain, cells.rows())?;
        if let Domain::Continuous(supports) = &domain {
            let cells = cells.reals_mut().iter_mut().zip(supports.iter().cycle());
            cells.for_each(|(x, support)| *x = support.fold(*x));
        }
        let rows = cells.rows().len();
        Ok(Self::trusted(domain, cells, vec![1.0; rows]))
    }

    fn trusted(domain: Domain, cells: RowBuffer, weights: Vec<f64>) -> Self {
        let total_weight = weights.iter().sum();
        Self {
            domain,
            cells: Arc::new(cells),
            weights: Arc::new(weights),
            total_weight,
            shares: None,
            counted: true,
        }
    }

    /// The same rows with these weights, which must be finite, not negative, and not all zero.
    ///
    /// They are counts, unless the rows were given weights of another kind before. Clusters stay.
    pub fn with_weights(self, weights: Vec<f64>) -> Result<Self, Error> {
        check::length("row weights", self.len(), weights.len())?;
        let usable = |weight: f64| weight.is_finite() && weight >= 0.0;
        check::entries("row weights", &weights, "finite and not negative", usable)?;
        let total_weight = check::positive("the total row weight", weights.iter().sum())?;
        Ok(Self {
            weights: Arc::new(weights),
            total_weight,
            ..self
        })
    }

    /// These rows with the weights and clusters of `other`, of whose rows they are a function.
    ///
    /// # Errors
    /// Unless both have the same number of rows.
    pub fn weighted_like(self, other: &Self) -> Result<Self, Error> {
        check::length("rows", other.len(), self.len())?;
        Ok(Self {
            domain: self.domain,
            cells: self.cells,
            ..other.clone()
        })
    }

    /// The set that the rows lie in.
    pub fn domain(&self) -> &Domain {
        &self.domain
    }

    /// The number of rows, whatever their weights. It is never zero.
    #[expect(clippy::len_without_is_empty, reason = "samples are never empty")]
    pub fn len(&self) -> usize {
        self.weights.len()
    }

    /// The length of a row.
    pub fn columns(&self) -> usize {
        self.domain.columns()
    }

    /// All the rows.
    pub fn rows(&self) -> Rows<'_> {
        self.cells.rows()
    }

    /// The weight of each row.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// The sum of the weights.
    pub fn total_weight(&self) -> f64 {
        self.total_weight
    }

    /// The weighted mean of one value per row. Rows of weight zero do not count, even if infinite.
    pub fn mean(&self, values: &[f64]) -> Result<f64, Error> {
        check::length("values", self.len(), values.len())?;
        let counted = self
            .weights
            .iter()
            .zip(values)
            .filter(|(weight, _)| **weight > 0.0);
        Ok(counted
            .map(|(weight, value)| weight / self.total_weight * value)
            .sum())
    }

    /// Where each distinct row of positive weight first occurs, and its summed weight.
    pub fn distinct(&self) -> (Vec<usize>, Vec<f64>) {
        self.find_distinct(|_, _| {})
    }

    /// As [`distinct`](Self::distinct), and tells `found` each row's place among them.
    fn find_distinct(&self, mut found: impl FnMut(usize, usize)) -> (Vec<usize>, Vec<f64>) {
        let rows = self.rows();
        let mut slots = HashMap::with_capacity(self.len().min(1 << 14));
        let (mut firsts, mut weights) = (Vec::new(), Vec::new());
        for (row, &weight) in self
            .weights
            .iter()
            .enumerate()
            .filter(|(_, weight)| **weight > 0.0)
        {
            let slot = *slots.entry(rows.bytes(row)).or_insert_with(|| {
                firsts.push(row);
                weights.push(0.0);
                firsts.len() - 1
            });
            weights[slot] += weight;
            found(row, slot);
        }
        (firsts, weights)
    }

    /// The [distinct](Self::distinct) rows with their summed weights, in order of first occurrence.
    ///
    /// The [design](Self::design) is kept, so a merged row may belong to several clusters.
    pub fn merged(&self) -> Self {
        let mut places = vec![0; self.shares.as_ref().map_or(0, |_| self.len())];
        let (firsts, weights) = self.find_distinct(|row, slot| {
            if let Some(place) = places.get_mut(row) {
                *place = slot;
            }
        });
        if firsts.len() == self.len() {
            return self.clone();
        }
        let member = |row: usize, share: f64| {
            let place = places[row];
            (place, share * self.weights[row] / weights[place])
        };
        let shares = self.shares.as_ref().map(|shares| shares.map(member));
        self.copy_rows(&firsts, weights, shares)
    }

    /// The rows of positive weight that `wanted` accepts by position, with their weights and clusters.
    ///
    /// # Errors
    /// If there are none.
    pub fn select(&self, wanted: impl Fn(usize) -> bool) -> Result<Self, Error> {
        let member = |row, weight| (row, if wanted(row) { weight } else { 0.0 });
        let design = self.design().map(member);
        if design.units().len() == 0 {
            return Err(Error::Empty { what: "rows" });
        }
        Ok(self.of_design(&design, self.shares.is_some()))
    }

    /// A copy of some rows, with new weights and units.
    pub(super) fn copy_rows(
        &self,
        rows: &[usize],
        weights: Vec<f64>,
        shares: Option<Design>,
    ) -> Self {
        let mut cells = RowBuffer::zeros(&self.domain, rows.len());
        cells.resize(0);
        for &row in rows {
            cells.extend(self.rows().block(row..row + 1));
        }
        Self {
            shares: shares.map(Arc::new),
            counted: self.counted,
            ..Self::trusted(self.domain.clone(), cells, weights)
        }
    }
}

fn check_cells(domain: &Domain, rows: Rows<'_>) -> Result<(), Error> {
    let columns = domain.columns();
    let cells = if domain.is_discrete() {
        rows.states().len()
    } else {
        rows.reals().len()
    };
    if columns == 0 || cells == 0 {
        return Err(Error::Empty {
            what: if columns == 0 { "columns" } else { "rows" },
        });
    }
    check::length("columns", columns, rows.columns())?;
    if cells % columns != 0 {
        return Err(Error::Ragged { cells, columns });
    }
    let bad_cell = |at: usize, value: f64, expected: String| {
        Err(Error::Cell {
            row: at / columns,
            column: at % columns,
            value,
            expected,
        })
    };
    let (states, reals) = (rows.states(), rows.reals());
    match domain {
        Domain::Binary(_) => match first_failure(states, |state| state < 2) {
            Some(at) => bad_cell(at, states[at].into(), "0 or 1".into()),
            None => Ok(()),
        },
        Domain::Categorical(levels) => {
            check::levels(levels)?;
            let mut cells = states.iter().zip(levels.iter().cycle());
            match cells.position(|(&state, &count)| usize::from(state) >= count) {
                Some(at) => bad_cell(
                    at,
                    states[at].into(),
                    format!("below {}", levels[at % columns]),
                ),
                None => Ok(()),
            }
        }
        Domain::Real(_) => match first_failure(reals, f64::is_finite) {
            Some(at) => bad_cell(at, reals[at], Support::Real.to_string()),
            None => Ok(()),
        },
        Domain::NonNegative(_) => match first_failure(reals, |x| (0.0..f64::INFINITY).contains(&x))
        {
            Some(at) => bad_cell(at, reals[at], Support::NonNegative.to_string()),
            None => Ok(()),
        },
        Domain::Mixed(variables) => {
            check::variables(variables)?;
            let mut cells = reals.iter().zip(variables.iter().cycle());
            let Some(at) = cells.position(|(&x, variable)| !variable.admits(x)) else {
                return Ok(());
            };
            let expected = match variables[at % columns].states() {
                0 => Support::Real.to_string(),
                states => format!("a whole number below {states}"),
            };
            bad_cell(at, reals[at], expected)
        }
        Domain::Continuous(supports) => {
            check::continuous("rows", domain)?;
            let mut cells = reals.iter().zip(supports.iter().cycle());
            match cells.position(|(&x, support)| !support.contains(x)) {
                Some(at) => bad_cell(at, reals[at], supports[at % columns].to_string()),
                None => Ok(()),
            }
        }
    }
}

/// Tests whole chunks in parallel and without an early exit, which lets the scan vectorise.
fn first_failure<T: Copy + Sync>(cells: &[T], passes: impl Fn(T) -> bool + Sync) -> Option<usize> {
    const CHUNK: usize = 1 << 18;
    let all_pass = |chunk: &[T]| chunk.iter().fold(true, |all, &cell| all & passes(cell));
    let start = CHUNK
        * cells
            .par_chunks(CHUNK)
            .position_first(|chunk| !all_pass(chunk))?;
    Some(start + cells[start..].iter().position(|&cell| !passes(cell))?)
}
