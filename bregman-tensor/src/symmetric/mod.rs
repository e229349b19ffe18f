mod convert;
mod layout;

use std::sync::OnceLock;

use faer::{Mat, MatMut, MatRef};
use rayon::prelude::*;

use crate::check::{MAX_ORDER, allocate, finite_matrix, positive, same, symmetric_order};
use crate::dense::{Tensor, dense_len};
use crate::error::Error;
use crate::linalg::{add_product, frobenius, multiply_into, norm, product, scale_columns};
use crate::operator::SymmetricOperator;
use layout::{Layout, for_each_index, multiplicity, packed_len};

/// A tensor that no permutation of its indices changes, with each distinct entry stored once.
///
/// The packed order lists the sorted indices with the first running fastest:
/// `[0,0,0]`, `[0,0,1]`, `[0,1,1]`, `[1,1,1]`, `[0,0,2]`, …
///
/// ```
/// use bregman_tensor::SymmetricTensor;
///
/// let u = [1.0, 2.0];
/// let cube = SymmetricTensor::from_fn(2, 3, |index| index.iter().map(|&i| u[i]).product())?;
/// assert_eq!(cube.packed(), [1.0, 2.0, 4.0, 8.0]);
/// assert_eq!(cube.get(&[1, 0, 1]), Some(4.0));
/// # Ok::<(), bregman_tensor::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct SymmetricTensor {
    dim: usize,
    order: usize,
    packed: Vec<f64>,
    layout: Layout,
    unfolding: OnceLock<Unfolding>,
}

/// One mode against the sorted indices of the others. Each column is scaled by the root of its
/// multiplicity, which gives it the singular values of the dense unfolding at a fraction of the size.
#[derive(Clone, Debug)]
struct Unfolding {
    entries: Vec<f64>,
    scales: Vec<f64>,
}

impl PartialEq for SymmetricTensor {
    fn eq(&self, other: &Self) -> bool {
        (self.dim, self.order, &self.packed) == (other.dim, other.order, &other.packed)
    }
}

impl SymmetricTensor {
    /// The number of distinct entries, or `None` if it overflows.
    pub fn packed_len(dim: usize, order: usize) -> Option<usize> {
        packed_len(dim, order)
    }

    /// The zero tensor. Order 0 is a scalar.
    ///
    /// # Errors
    /// If `dim` is 0, `order` is above 32, or the tensor cannot be allocated.
    pub fn zeros(dim: usize, order: usize) -> Result<Self, Error> {
        positive("the tensor's dimension", dim)?;
        symmetric_order(order)?;
        let packed = allocate(packed_len(dim, order), &vec![dim; order])?;
        let layout = Layout::new(if order == 0 { 0 } else { dim }, order);
        Ok(Self {
            dim,
            order,
            packed,
            layout,
            unfolding: OnceLock::new(),
        })
    }

    /// Takes the distinct entries, in packed order.
    ///
    /// # Errors
    /// As [`SymmetricTensor::from_fn`], or if their number is wrong.
    pub fn from_packed(dim: usize, order: usize, packed: &[f64]) -> Result<Self, Error> {
        let mut tensor = Self::zeros(dim, order)?;
        same("the number of entries", tensor.packed.len(), packed.len())?;
        tensor.packed.copy_from_slice(packed);
        tensor.checked()
    }

    /// Calls `entry` on every ascending index, in packed order.
    ///
    /// # Errors
    /// As [`SymmetricTensor::zeros`], or if an entry is not finite.
    pub fn from_fn(
        dim: usize,
        order: usize,
        mut entry: impl FnMut(&[usize]) -> f64,
    ) -> Result<Self, Error> {
        let mut tensor = Self::zeros(dim, order)?;
        tensor.packed.clear();
        for_each_index(dim, order, |index| tensor.packed.push(entry(index)));
        tensor.checked()
    }

    /// The length of every mode.
    pub fn dim(&self) -> usize {
        self.dim
    }

    /// The number of modes.
    pub fn order(&self) -> usize {
        self.order
    }

    /// The distinct entries, in packed order.
    pub fn packed(&self) -> &[f64] {
        &self.packed
    }

    /// Where an index, in any order, is in [`packed`](Self::packed); `None` outside the shape.
    pub fn position(&self, index: &[usize]) -> Option<usize> {
        if index.len() != self.order || index.iter().any(|&i| i >= self.dim) {
            return None;
        }
        if index.is_sorted() {
            return Some(self.layout.position(index));
        }
        let sorted = &mut [0; MAX_ORDER][..self.order];
        sorted.copy_from_slice(index);
        sorted.sort_unstable();
        Some(self.layout.position(sorted))
    }

    /// One entry, or `None` outside the shape.
    pub fn get(&self, index: &[usize]) -> Option<f64> {
        self.position(index).map(|position| self.packed[position])
    }

    /// The Frobenius norm of the dense tensor.
    pub fn norm(&self) -> f64 {
        match self.order {
            0 => self.packed[0].abs(),
            _ => norm(&self.unfolding().entries),
        }
    }

    /// `self + scale · other`.
    ///
    /// # Errors
    /// If the shapes differ, or the result is not finite.
    pub fn add_scaled(&self, scale: f64, other: &Self) -> Result<Self, Error> {
        same("the dimension of the tensor to add", self.dim, other.dim)?;
        same("the order of the tensor to add", self.order, other.order)?;
        let sum: Vec<f64> = self
            .packed
            .iter()
            .zip(&other.packed)
            .map(|(a, b)| a + scale * b)
            .collect();
        Self::from_packed(self.dim, self.order, &sum)
    }

    /// T(W, …, W): the tensor in the coordinates that the columns of `matrix` give.
    ///
    /// # Errors
    /// If the matrix does not have [`dim`](Self::dim) rows, or is not finite.
    pub fn transform(&self, matrix: MatRef<'_, f64>) -> Result<Self, Error> {
        same("the length to contract", self.dim, matrix.nrows())?;
        finite_matrix(matrix)?;
        let to = matrix.ncols();
        if self.order == 0 || to == 0 {
            return Self::from_packed(to, self.order, &self.packed);
        }
        // The first mode goes through the packed unfolding, so the dense tensor starts out smaller.
        let Unfolding { scales, .. } = self.unfolding();
        let mut first = vec![0.0; to * scales.len()];
        let out = MatMut::from_column_major_slice_mut(&mut first, to, scales.len());
        multiply_into(out, matrix.transpose(), self.unfolded());
        let mut shape = vec![self.dim; self.order];
        shape[self.order - 1] = to;
        let mut entries = allocate(dense_len(&shape), &shape)?;
        Self::zeros(self.dim, self.order - 1)?.for_each_dense(|at, position| {
            for (entry, value) in entries[at * to..][..to]
                .iter_mut()
                .zip(&first[position * to..])
            {
                *entry = value / scales[position];
            }
        });
        let dense = Tensor::new(&shape, entries).map_err(|_| Error::Overflow)?;
        let dense =
            (0..self.order - 1).try_fold(dense, |dense, mode| dense.transform(mode, matrix))?;
        Self::symmetrize(&dense)
    }

    /// A matrix with `dim` rows, and the left singular pairs of the dense unfolding.
    pub(crate) fn unfolded(&self) -> MatRef<'_, f64> {
        let Unfolding { entries, scales } = self.unfolding();
        MatRef::from_column_major_slice(entries, self.dim, scales.len())
    }

    /// The norm of T − Σ λ u ⊗ … ⊗ u, entry by entry, so that a small one keeps its digits.
    pub(crate) fn distance(&self, weights: &[f64], vectors: MatRef<'_, f64>) -> f64 {
        let (left, right) = (scale_columns(vectors, weights), self.monomials(vectors));
        let columns = right.ncols();
        let parts = (0..columns).into_par_iter().step_by(256).map(|start| {
            let width = 256.min(columns - start);
            let mut part = self.unfolded().subcols(start, width).to_owned();
            add_product(
                part.as_mut(),
                -1.0,
                left.as_ref(),
                right.subcols(start, width),
            );
            frobenius(&part)
        });
        parts.collect::<Vec<_>>().into_iter().fold(0.0, f64::hypot)
    }

    /// A row for each column u of `vectors`: its products over the unfolding's indices, scaled alike.
    fn monomials(&self, vectors: MatRef<'_, f64>) -> Mat<f64> {
        let entries = vectors.transpose().to_owned();
        let mut products = Mat::full(vectors.ncols(), 1, 1.0);
        for length in 1..self.order {
            let mut longer = Mat::zeros(vectors.ncols(), self.layout.count(length, self.dim));
            for last in 0..self.dim {
                let run = self.layout.count(length, last)..self.layout.count(length, last + 1);
                for (shorter, column) in run.enumerate() {
                    let factors = products
                        .col_as_slice(shorter)
                        .iter()
                        .zip(entries.col_as_slice(last));
                    for (out, (a, b)) in longer.col_as_slice_mut(column).iter_mut().zip(factors) {
                        *out = a * b;
                    }
                }
            }
            products = longer;
        }
        for (column, scale) in self.unfolding().scales.iter().enumerate() {
            products
                .col_as_slice_mut(column)
                .iter_mut()
                .for_each(|x| *x *= scale);
        }
        products
    }

    fn unfolding(&self) -> &Unfolding {
        self.unfolding.get_or_init(|| {
            let columns = packed_len(self.dim, self.order - 1).unwrap_or_default();
            let (mut entries, mut scales) = (vec![0.0; self.dim * columns], Vec::new());
            for_each_index(self.dim, self.order - 1, |rest| {
                let (column, scale) = (
                    &mut entries[scales.len() * self.dim..],
                    multiplicity(rest).sqrt(),
                );
                self.layout.fibre(rest, |i, position| {
                    column[i] = scale * self.packed[position]
                });
                scales.push(scale);
            });
            Unfolding { entries, scales }
        })
    }

    fn checked(self) -> Result<Self, Error> {
        let Some(bad) = self.packed.iter().position(|value| !value.is_finite()) else {
            return Ok(self);
        };
        let mut index = Vec::new();
        for_each_index(self.dim, self.order, |sorted| {
            if self.layout.position(sorted) == bad {
                index = sorted.to_vec();
            }
        });
        Err(Error::NotFinite {
            index,
            value: self.packed[bad],
        })
    }
}

impl SymmetricOperator for SymmetricTensor {
    fn dim(&self) -> usize {
        self.dim
    }

    fn order(&self) -> usize {
        self.order
    }

    /// One matrix product for all the columns.
    fn apply(&self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>, Error> {
        positive("the tensor's order", self.order)?;
        same("the length to contract", self.dim, vectors.nrows())?;
        Ok(product(
            self.unfolded(),
            self.monomials(vectors).transpose(),
        ))
    }
}
