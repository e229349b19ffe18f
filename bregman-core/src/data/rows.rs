use std::ops::Range;
use std::slice::ChunksExact;

use crate::Domain;

/// A borrowed block of rows in row-major order: states if the domain is discrete, else reals.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rows<'a> {
    columns: usize,
    states: &'a [u8],
    reals: &'a [f64],
}

/// The rows `range` of `cells`, cut short at their end.
fn slice<'a, T>(cells: &'a [T], columns: usize, range: &Range<usize>) -> &'a [T] {
    let end = range.end.saturating_mul(columns).min(cells.len());
    &cells[range.start.saturating_mul(columns).min(end)..end]
}

impl<'a> Rows<'a> {
    /// The number of rows.
    pub fn len(&self) -> usize {
        (self.states.len() + self.reals.len()) / self.columns
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The length of a row.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// All the cells of a discrete block; empty for a continuous one.
    pub fn states(&self) -> &'a [u8] {
        self.states
    }

    /// All the cells of a continuous block; empty for a discrete one.
    pub fn reals(&self) -> &'a [f64] {
        self.reals
    }

    /// The rows of a discrete block, one at a time.
    pub fn state_rows(&self) -> ChunksExact<'a, u8> {
        self.states.chunks_exact(self.columns)
    }

    /// The rows of a continuous block, one at a time.
    pub fn real_rows(&self) -> ChunksExact<'a, f64> {
        self.reals.chunks_exact(self.columns)
    }

    /// Those of the rows `range` that exist.
    pub fn block(&self, range: Range<usize>) -> Self {
        Self {
            columns: self.columns,
            states: slice(self.states, self.columns, &range),
            reals: slice(self.reals, self.columns, &range),
        }
    }

    /// The cells of one row as bytes, which are equal just when the rows are.
    pub(super) fn bytes(&self, row: usize) -> &'a [u8] {
        let row = self.block(row..row + 1);
        if row.reals.is_empty() {
            row.states
        } else {
            bytemuck::cast_slice(row.reals)
        }
    }
}

/// An owned block of rows, for samplers and perturbations to write into. Cells are not checked.
#[derive(Debug, Clone, PartialEq)]
pub struct RowBuffer {
    columns: usize,
    discrete: bool,
    states: Vec<u8>,
    reals: Vec<f64>,
}

impl RowBuffer {
    /// A block of `rows` rows of zeros.
    ///
    /// # Panics
    /// As a `Vec` does, if they are too many to allocate.
    pub fn zeros(domain: &Domain, rows: usize) -> Self {
        // Unlike `resize`, `vec!` leaves large buffers untouched until they are written.
        let cells = rows.saturating_mul(domain.columns().max(1));
        if domain.is_discrete() {
            Self::from_cells(domain, vec![0; cells], Vec::new())
        } else {
            Self::from_cells(domain, Vec::new(), vec![0.0; cells])
        }
    }

    pub(super) fn from_cells(domain: &Domain, states: Vec<u8>, reals: Vec<f64>) -> Self {
        Self {
            columns: domain.columns().max(1),
            discrete: domain.is_discrete(),
            states,
            reals,
        }
    }

    /// Keeps the first `rows` rows, adding rows of zeros if there are fewer.
    pub fn resize(&mut self, rows: usize) {
        if self.discrete {
            self.states.resize(rows * self.columns, 0);
        } else {
            self.reals.resize(rows * self.columns, 0.0);
        }
    }

    /// Appends rows of the same domain.
    pub fn extend(&mut self, rows: Rows<'_>) {
        self.states.extend_from_slice(rows.states);
        self.reals.extend_from_slice(rows.reals);
    }

    /// Replaces the contents by rows of the same domain.
    pub fn assign(&mut self, rows: Rows<'_>) {
        self.resize(0);
        self.extend(rows);
    }

    /// A view of all the rows.
    pub fn rows(&self) -> Rows<'_> {
        Rows {
            columns: self.columns,
            states: &self.states,
            reals: &self.reals,
        }
    }

    /// All the cells of a discrete block; empty for a continuous one.
    pub fn states_mut(&mut self) -> &mut [u8] {
        &mut self.states
    }

    /// All the cells of a continuous block; empty for a discrete one.
    pub fn reals_mut(&mut self) -> &mut [f64] {
        &mut self.reals
    }
}
