//! Between packed and dense storage.

use std::ops::Range;

use rayon::prelude::*;

use super::SymmetricTensor;
use super::layout::{for_each_index, multiplicity};
use crate::check::allocate;
use crate::dense::{Tensor, advance, dense_len, unravel};
use crate::error::Error;

/// The asymmetry that rounding to `f32` can explain, relative to the largest entry.
const ASYMMETRY: f64 = 1e-6;

/// The fibres along the last mode that one task checks.
const FIBRES: usize = 512;

impl SymmetricTensor {
    /// Packs a dense tensor that is symmetric to within 1e-6 of its largest entry.
    ///
    /// # Errors
    /// If it is not, naming the entry that breaks the symmetry most.
    pub fn from_dense(dense: &Tensor) -> Result<Self, Error> {
        let (dim, entries) = (side(dense)?, dense.as_slice());
        // With its indices descending, the packed order reads runs of neighbouring entries.
        let descending = |index: &[usize]| entries[index.iter().rfold(0, |at, i| at * dim + i)];
        let tensor = Self::from_fn(dim, dense.order(), descending)?;
        let largest = tensor.packed.iter().fold(0.0, |most, x| x.abs().max(most));
        if tensor.widest_gap(entries).0 <= ASYMMETRY * largest {
            return Ok(tensor);
        }
        let mean = Self::symmetrize(dense)?;
        let at = mean.widest_gap(entries).1;
        let index = unravel(at, dense.shape());
        Err(Error::NotSymmetric {
            value: entries[at],
            mean: mean.get(&index).unwrap_or(f64::NAN),
            index,
        })
    }

    /// The nearest symmetric tensor: the mean over all permutations of the modes.
    ///
    /// # Errors
    /// If the modes differ in length.
    pub fn symmetrize(dense: &Tensor) -> Result<Self, Error> {
        let (mut tensor, entries) = (Self::zeros(side(dense)?, dense.order())?, dense.as_slice());
        let mut sums = std::mem::take(&mut tensor.packed);
        tensor.for_each_dense(|at, position| sums[position] += entries[at]);
        let mut position = 0;
        for_each_index(tensor.dim, tensor.order, |index| {
            sums[position] /= multiplicity(index);
            position += 1;
        });
        tensor.packed = sums;
        tensor.checked().map_err(|_| Error::Overflow)
    }

    /// Writes out every permutation.
    ///
    /// # Errors
    /// If the dense tensor cannot be allocated.
    pub fn to_dense(&self) -> Result<Tensor, Error> {
        let shape = vec![self.dim; self.order];
        let mut entries = allocate(dense_len(&shape), &shape)?;
        self.for_each_dense(|at, position| entries[at] = self.packed[position]);
        Tensor::new(&shape, entries)
    }

    /// Calls `visit(dense position, packed position)` for every entry of the dense tensor.
    pub(super) fn for_each_dense(&self, visit: impl FnMut(usize, usize)) {
        self.for_each_in(0..self.fibres(), visit);
    }

    /// The largest difference from these dense entries, and the first place that has it.
    fn widest_gap(&self, entries: &[f64]) -> (f64, usize) {
        let wider = |a: (f64, usize), b: (f64, usize)| if b.0 > a.0 { b } else { a };
        let parts = (0..self.fibres())
            .into_par_iter()
            .step_by(FIBRES)
            .map(|start| {
                let mut widest = (0.0, 0);
                self.for_each_in(start..self.fibres().min(start + FIBRES), |at, position| {
                    widest = wider(widest, ((entries[at] - self.packed[position]).abs(), at));
                });
                widest
            });
        parts.reduce(|| (0.0, 0), wider)
    }

    fn fibres(&self) -> usize {
        self.dim.pow(self.order.saturating_sub(1) as u32)
    }

    fn for_each_in(&self, fibres: Range<usize>, mut visit: impl FnMut(usize, usize)) {
        let Some(leading) = self.order.checked_sub(1) else {
            return visit(0, 0);
        };
        let shape = vec![self.dim; leading];
        let (mut index, mut sorted) = (unravel(fibres.start, &shape), vec![0; leading]);
        for fibre in fibres {
            sorted.copy_from_slice(&index);
            sorted.sort_unstable();
            self.layout
                .fibre(&sorted, |i, position| visit(fibre * self.dim + i, position));
            advance(&mut index, &shape);
        }
    }
}

/// The length that all the modes share.
fn side(dense: &Tensor) -> Result<usize, Error> {
    let (shape, dim) = (dense.shape(), dense.shape().first().copied().unwrap_or(1));
    if shape.iter().any(|&n| n != dim) {
        return Err(Error::NotCubical {
            shape: shape.to_vec(),
        });
    }
    Ok(dim)
}
