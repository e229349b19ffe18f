use faer::{MatMut, MatRef};
use rayon::prelude::*;

use crate::check::{allocate, finite_matrix, require, same};
use crate::error::Error;
use crate::linalg::{multiply_into, norm};

/// A tensor of any order with finite entries, stored row-major (the last index runs fastest).
///
/// ```
/// use bregman_tensor::Tensor;
///
/// let t = Tensor::from_fn(&[2, 3, 2], |index| index.iter().sum::<usize>() as f64)?;
/// // T(I, v, w)
/// let form = t.contract(&[None, Some(&[1.0, 0.0, 1.0]), Some(&[0.0, 2.0])])?;
/// assert_eq!(form.as_slice(), [8.0, 12.0]);
/// # Ok::<(), bregman_tensor::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Tensor {
    shape: Vec<usize>,
    entries: Vec<f64>,
    norm: f64,
}

impl Tensor {
    /// Takes row-major entries, without copying them. An empty shape is a scalar.
    ///
    /// # Errors
    /// If a mode has length 0, the count is not the shape's, or an entry is not finite.
    pub fn new(shape: &[usize], entries: Vec<f64>) -> Result<Self, Error> {
        let shape = shape.to_vec();
        if shape.contains(&0) {
            return Err(Error::Empty { shape });
        }
        let Some(len) = dense_len(&shape) else {
            return Err(Error::TooLarge { shape });
        };
        same("the number of entries", len, entries.len())?;
        let norm = norm(&entries);
        if norm.is_finite() {
            return Ok(Self {
                shape,
                entries,
                norm,
            });
        }
        Err(match entries.iter().position(|value| !value.is_finite()) {
            Some(at) => Error::NotFinite {
                index: unravel(at, &shape),
                value: entries[at],
            },
            None => Error::Overflow,
        })
    }

    /// Calls `entry` on every index, in row-major order.
    ///
    /// # Errors
    /// As [`Tensor::new`], or if the tensor cannot be allocated.
    pub fn from_fn(shape: &[usize], mut entry: impl FnMut(&[usize]) -> f64) -> Result<Self, Error> {
        let mut entries = allocate(dense_len(shape), shape)?;
        let mut index = vec![0; shape.len()];
        for value in &mut entries {
            *value = entry(&index);
            advance(&mut index, shape);
        }
        Self::new(shape, entries)
    }

    /// The length of each mode.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The number of modes.
    pub fn order(&self) -> usize {
        self.shape.len()
    }

    /// The entries, row-major.
    pub fn as_slice(&self) -> &[f64] {
        &self.entries
    }

    /// Gives the entries back.
    pub fn into_vec(self) -> Vec<f64> {
        self.entries
    }

    /// One entry, or `None` outside the shape.
    pub fn get(&self, index: &[usize]) -> Option<f64> {
        let modes = || index.iter().zip(&self.shape);
        (index.len() == self.order() && modes().all(|(i, n)| i < n))
            .then(|| self.entries[modes().fold(0, |at, (i, n)| at * n + i)])
    }

    /// The Frobenius norm.
    pub fn norm(&self) -> f64 {
        self.norm
    }

    /// The multilinear form with `matrix` in one mode and the identity in the others: that mode's
    /// length goes from the matrix's rows to its columns.
    ///
    /// # Errors
    /// If there is no such mode, or the matrix does not fit it or is not finite.
    pub fn transform(&self, mode: usize, matrix: MatRef<'_, f64>) -> Result<Self, Error> {
        require(
            mode < self.order(),
            "the mode",
            mode as f64,
            "below the tensor's order",
        )?;
        let (from, to) = matrix.shape();
        same("the length to contract", self.shape[mode], from)?;
        finite_matrix(matrix)?;
        let mut shape = self.shape.clone();
        shape[mode] = to;
        let mut entries = allocate(dense_len(&shape), &shape)?;
        let inner: usize = shape[mode + 1..].iter().product();
        if inner == 1 {
            let rows = self.entries.len() / from;
            let out = MatMut::from_row_major_slice_mut(&mut entries, rows, to);
            multiply_into(out, self.unfolded(mode), matrix);
        } else if to > 0 {
            let slabs = self.entries.par_chunks(from * inner);
            slabs
                .zip(entries.par_chunks_mut(to * inner))
                .for_each(|(slab, out)| {
                    let out = MatMut::from_column_major_slice_mut(out, inner, to);
                    multiply_into(
                        out,
                        MatRef::from_column_major_slice(slab, inner, from),
                        matrix,
                    );
                });
        }
        Self::new(&shape, entries)
    }

    /// The multilinear form with a vector in some modes and the identity (`None`) in the others,
    /// which are the modes of the result.
    ///
    /// # Errors
    /// Unless there is one item for each mode, and each vector is finite and fits its mode.
    pub fn contract(&self, vectors: &[Option<&[f64]>]) -> Result<Self, Error> {
        same("the number of arguments", self.order(), vectors.len())?;
        let mut form: Option<Self> = None;
        for (mode, vector) in vectors.iter().enumerate().rev() {
            if let Some(vector) = vector {
                let column = MatRef::from_column_major_slice(vector, vector.len(), 1);
                let mut next = form.as_ref().unwrap_or(self).transform(mode, column)?;
                next.shape.remove(mode);
                form = Some(next);
            }
        }
        Ok(form.unwrap_or_else(|| self.clone()))
    }

    /// The matrix whose rows are the modes before `split`, and whose columns are the rest.
    pub(crate) fn unfolded(&self, split: usize) -> MatRef<'_, f64> {
        let rows = self.shape[..split].iter().product();
        MatRef::from_row_major_slice(&self.entries, rows, self.entries.len() / rows)
    }
}

pub(crate) fn dense_len(shape: &[usize]) -> Option<usize> {
    shape.iter().try_fold(1_usize, |len, &n| len.checked_mul(n))
}

/// The index at a row-major position.
pub(crate) fn unravel(mut position: usize, shape: &[usize]) -> Vec<usize> {
    let mut index = vec![0; shape.len()];
    for (i, n) in index.iter_mut().zip(shape).rev() {
        (*i, position) = (position % n, position / n);
    }
    index
}

/// Steps to the next index in row-major order.
pub(crate) fn advance(index: &mut [usize], shape: &[usize]) {
    for (i, &n) in index.iter_mut().zip(shape).rev() {
        *i += 1;
        if *i < n {
            return;
        }
        *i = 0;
    }
}
