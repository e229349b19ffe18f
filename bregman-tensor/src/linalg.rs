//! The few matrix routines that the rest is written in. None depends on the thread count.

use faer::linalg::matmul::matmul;
use faer::linalg::solvers::DenseSolveCore;
use faer::{Accum, ColRef, Mat, MatMut, MatRef, Par, Side};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rayon::prelude::*;

use crate::error::Error;

/// Multiply-adds that are worth a task of their own.
const TASK: usize = 1 << 22;

/// `out = left · right`, halving the longest side until the pieces are one task each.
pub(crate) fn multiply_into(
    mut out: MatMut<'_, f64>,
    left: MatRef<'_, f64>,
    right: MatRef<'_, f64>,
) {
    let (rows, inner, columns) = (left.nrows(), left.ncols(), right.ncols());
    let longest = rows.max(inner).max(columns);
    if longest < 256 || (rows * columns).saturating_mul(inner) <= TASK {
        return matmul(out, Accum::Replace, left, right, 1.0, Par::Seq);
    }
    let half = (longest / 2).next_multiple_of(32);
    if longest == rows {
        let ((top, bottom), (a, b)) = (out.split_at_row_mut(half), left.split_at_row(half));
        rayon::join(
            || multiply_into(top, a, right),
            || multiply_into(bottom, b, right),
        );
    } else if longest == columns {
        let ((first, last), (a, b)) = (out.split_at_col_mut(half), right.split_at_col(half));
        rayon::join(
            || multiply_into(first, left, a),
            || multiply_into(last, left, b),
        );
    } else {
        let ((a, b), (c, d)) = (left.split_at_col(half), right.split_at_row(half));
        let ((), rest) = rayon::join(|| multiply_into(out.as_mut(), a, c), || product(b, d));
        out += rest;
    }
}

pub(crate) fn product(left: MatRef<'_, f64>, right: MatRef<'_, f64>) -> Mat<f64> {
    let mut out = Mat::zeros(left.nrows(), right.ncols());
    multiply_into(out.as_mut(), left, right);
    out
}

/// `out += scale · left · right` on this thread.
pub(crate) fn add_product(
    out: MatMut<'_, f64>,
    scale: f64,
    left: MatRef<'_, f64>,
    right: MatRef<'_, f64>,
) {
    matmul(out, Accum::Add, left, right, scale, Par::Seq);
}

/// The inner products of the columns.
pub(crate) fn gram(matrix: MatRef<'_, f64>) -> Mat<f64> {
    product(matrix.transpose(), matrix)
}

pub(crate) fn hadamard(a: &Mat<f64>, b: &Mat<f64>) -> Mat<f64> {
    let mut out = a.clone();
    for j in 0..a.ncols() {
        out.col_as_slice_mut(j)
            .iter_mut()
            .zip(b.col_as_slice(j))
            .for_each(|(x, y)| *x *= y);
    }
    out
}

/// The sum of the entrywise products.
pub(crate) fn dot(a: &Mat<f64>, b: &Mat<f64>) -> f64 {
    (0..a.ncols()).map(|j| column_dot(a, b, j)).sum()
}

pub(crate) fn column_dot(a: &Mat<f64>, b: &Mat<f64>, j: usize) -> f64 {
    a.col_as_slice(j)
        .iter()
        .zip(b.col_as_slice(j))
        .map(|(x, y)| x * y)
        .sum()
}

/// `out = keep · out + scale · other`.
pub(crate) fn combine(out: &mut Mat<f64>, keep: f64, scale: f64, other: &Mat<f64>) {
    for j in 0..out.ncols() {
        for (x, y) in out
            .col_as_slice_mut(j)
            .iter_mut()
            .zip(other.col_as_slice(j))
        {
            *x = keep * *x + scale * y;
        }
    }
}

/// Each column times its own number.
pub(crate) fn scale_columns(matrix: MatRef<'_, f64>, scales: &[f64]) -> Mat<f64> {
    Mat::from_fn(matrix.nrows(), matrix.ncols(), |i, j| {
        matrix[(i, j)] * scales[j]
    })
}

/// The Euclidean norm, free of intermediate overflow.
pub(crate) fn norm(values: &[f64]) -> f64 {
    const PART: usize = 1 << 16;
    if values.len() > PART {
        let parts: Vec<f64> = values.par_chunks(PART).map(norm).collect();
        return parts.into_iter().fold(0.0, f64::hypot);
    }
    let ((eights, rest), mut sums) = (values.as_chunks::<8>(), [0.0; 8]);
    for eight in eights {
        sums.iter_mut()
            .zip(eight)
            .for_each(|(sum, x)| *sum += x * x);
    }
    let squares = sums.iter().sum::<f64>() + rest.iter().map(|x| x * x).sum::<f64>();
    // faer's guarded norm meets subnormals on ordinary input, which makes it several times slower.
    if (1e-250..f64::INFINITY).contains(&squares) {
        return squares.sqrt();
    }
    let norm = ColRef::from_slice(values).norm_l2();
    // Even that one underflows, on the least subnormals.
    if norm < f64::MIN_POSITIVE {
        values.iter().copied().fold(0.0, f64::hypot)
    } else {
        norm
    }
}

pub(crate) fn frobenius(matrix: &Mat<f64>) -> f64 {
    (0..matrix.ncols())
        .map(|j| norm(matrix.col_as_slice(j)))
        .fold(0.0, f64::hypot)
}

/// Scales the columns to length one and returns their old lengths. A zero column becomes an axis.
pub(crate) fn normalize_columns(matrix: &mut Mat<f64>) -> Vec<f64> {
    let lengths: Vec<f64> = (0..matrix.ncols())
        .map(|j| norm(matrix.col_as_slice(j)))
        .collect();
    for (j, &length) in lengths.iter().enumerate() {
        let column = matrix.col_as_slice_mut(j);
        if length == 0.0 {
            column[j % column.len()] = 1.0;
        } else {
            column.iter_mut().for_each(|x| *x /= length);
        }
    }
    lengths
}

/// Eigenvalues and eigenvectors of a symmetric matrix, largest magnitude first.
pub(crate) fn eigenpairs(matrix: MatRef<'_, f64>) -> Result<(Vec<f64>, Mat<f64>), Error> {
    let eigen = matrix
        .self_adjoint_eigen(Side::Lower)
        .map_err(|_| Error::Eigendecomposition)?;
    let (values, vectors, n) = (eigen.S(), eigen.U(), matrix.nrows());
    let mut order: Vec<usize> = (0..n).collect();
    order.sort_by(|&a, &b| values[b].abs().total_cmp(&values[a].abs()));
    let sorted = order.iter().map(|&j| values[j]).collect();
    Ok((sorted, Mat::from_fn(n, n, |i, j| vectors[(i, order[j])])))
}

/// The inverse of a positive semidefinite matrix plus `ridge · I`, with more ridge if it needs it.
/// NaN throughout if the matrix is not finite.
pub(crate) fn ridge_inverse(matrix: &Mat<f64>, ridge: f64) -> Mat<f64> {
    let n = matrix.nrows();
    let least = (0..n)
        .map(|i| matrix[(i, i)] * f64::EPSILON)
        .fold(1e-100, f64::max);
    let ridges = std::iter::successors(Some(ridge.max(least)), |ridge| Some(ridge * 100.0));
    let factor = ridges.take(8).find_map(|ridge| {
        let mut shifted = matrix.clone();
        (0..n).for_each(|i| shifted[(i, i)] += ridge);
        shifted.llt(Side::Lower).ok()
    });
    factor.map_or_else(|| Mat::full(n, n, f64::NAN), |factor| factor.inverse())
}

/// One of a seed's independent random streams.
pub(crate) fn stream(seed: u64, index: usize) -> ChaCha8Rng {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    rng.set_stream(index as u64);
    rng
}

/// Columns drawn uniformly from the unit sphere.
pub(crate) fn random_directions(rows: usize, columns: usize, rng: &mut ChaCha8Rng) -> Mat<f64> {
    let mut matrix = Mat::from_fn(rows, columns, |_, _| rng.sample(StandardNormal));
    normalize_columns(&mut matrix);
    matrix
}
