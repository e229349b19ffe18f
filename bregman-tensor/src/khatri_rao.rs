//! The Khatri-Rao product of some factors, a few rows at a time, and its adjoint.

use std::ops::Range;

use faer::{Mat, MatRef};

use crate::dense::{advance, unravel};

/// Some consecutive modes of a CP model.
///
/// `factors` holds all the model's factors transposed and side by side, so that a factor's row is
/// one contiguous column. The blocks below are laid out likewise: `rank` numbers for each row.
pub(crate) struct KhatriRao<'a> {
    factors: &'a Mat<f64>,
    shape: &'a [usize],
    offsets: Vec<usize>,
}

/// The first column of each mode in the side-by-side layout.
pub(crate) fn offsets(shape: &[usize]) -> Vec<usize> {
    (0..shape.len())
        .map(|mode| shape[..mode].iter().sum())
        .collect()
}

/// Factors transposed and put side by side.
pub(crate) fn side_by_side(factors: &[Mat<f64>]) -> Mat<f64> {
    let shape: Vec<usize> = factors.iter().map(Mat::nrows).collect();
    let mut joined = Mat::zeros(factors[0].ncols(), shape.iter().sum());
    for (factor, offset) in factors.iter().zip(offsets(&shape)) {
        joined
            .subcols_mut(offset, factor.nrows())
            .copy_from(factor.transpose());
    }
    joined
}

/// The split of the modes that makes the unfolding squarest, with the longer side first on a tie.
pub(crate) fn balanced_split(shape: &[usize]) -> usize {
    let size = |modes: &[usize]| modes.iter().map(|&n| n as f64).product::<f64>();
    let sides = |&split: &usize| size(&shape[..split]) + size(&shape[split..]);
    (1..shape.len())
        .rev()
        .min_by(|a, b| sides(a).total_cmp(&sides(b)))
        .unwrap_or(1)
}

impl<'a> KhatriRao<'a> {
    pub(crate) fn new(factors: &'a Mat<f64>, shape: &'a [usize], modes: Range<usize>) -> Self {
        let offsets = offsets(shape)[modes.clone()].to_vec();
        Self {
            factors,
            shape: &shape[modes],
            offsets,
        }
    }

    /// The whole product.
    pub(crate) fn to_vec(&self) -> Vec<f64> {
        let mut rows = vec![1.0; self.shape.iter().product::<usize>() * self.factors.nrows()];
        if !self.shape.is_empty() {
            self.fill(0, &mut rows);
        }
        rows
    }

    /// A block as a matrix with one row for each component.
    pub(crate) fn view<'b>(&self, block: &'b [f64]) -> MatRef<'b, f64> {
        let rank = self.factors.nrows();
        MatRef::from_column_major_slice(block, rank, block.len() / rank)
    }

    /// Writes the rows from `start` on.
    pub(crate) fn fill(&self, start: usize, block: &mut [f64]) {
        let rank = self.factors.nrows();
        let mut head = vec![0.0; rank];
        self.for_each_run(start, block.len() / rank, |outer, first, rows| {
            head.fill(1.0);
            outer
                .iter()
                .for_each(|&column| self.multiply(&mut head, column));
            let run = block[rows.start * rank..rows.end * rank].chunks_exact_mut(rank);
            for (column, row) in (first..).zip(run) {
                for ((out, h), f) in row
                    .iter_mut()
                    .zip(&head)
                    .zip(self.factors.col_as_slice(column))
                {
                    *out = h * f;
                }
            }
        });
    }

    /// Adds to `out` the gradient, in the factors, of ⟨`block`, the rows from `start` on⟩.
    pub(crate) fn add_adjoint(&self, start: usize, block: &[f64], out: &mut Mat<f64>) {
        let rank = self.factors.nrows();
        let (mut head, mut tail) = (vec![0.0; rank], vec![0.0; rank]);
        self.for_each_run(start, block.len() / rank, |outer, first, rows| {
            head.fill(1.0);
            tail.fill(0.0);
            outer
                .iter()
                .for_each(|&column| self.multiply(&mut head, column));
            let run = block[rows.start * rank..rows.end * rank].chunks_exact(rank);
            for (column, row) in (first..).zip(run) {
                add_products(out.col_as_slice_mut(column), &head, row);
                add_products(&mut tail, self.factors.col_as_slice(column), row);
            }
            for &column in outer {
                head.fill(1.0);
                let others = outer.iter().filter(|&&other| other != column);
                others.for_each(|&other| self.multiply(&mut head, other));
                add_products(out.col_as_slice_mut(column), &head, &tail);
            }
        });
    }

    fn multiply(&self, values: &mut [f64], column: usize) {
        values
            .iter_mut()
            .zip(self.factors.col_as_slice(column))
            .for_each(|(x, f)| *x *= f);
    }

    /// Splits `count` rows into runs in which only the last mode's index changes, and gives each
    /// run's columns in the other modes, its first column in the last mode, and its rows.
    fn for_each_run(
        &self,
        start: usize,
        count: usize,
        mut visit: impl FnMut(&[usize], usize, Range<usize>),
    ) {
        let last = self.shape.len() - 1;
        let (mut index, mut outer, mut done) = (unravel(start, self.shape), vec![0; last], 0);
        while done < count {
            let length = (self.shape[last] - index[last]).min(count - done);
            for (mode, column) in outer.iter_mut().enumerate() {
                *column = self.offsets[mode] + index[mode];
            }
            visit(
                &outer,
                self.offsets[last] + index[last],
                done..done + length,
            );
            done += length;
            index[last] = self.shape[last] - 1;
            advance(&mut index, self.shape);
        }
    }
}

fn add_products(out: &mut [f64], a: &[f64], b: &[f64]) {
    for ((out, a), b) in out.iter_mut().zip(a).zip(b) {
        *out += a * b;
    }
}
