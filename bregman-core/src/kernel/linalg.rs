//! Dense linear algebra on row-major slices.
//!
//! faer's generic code compiles in the crate that calls it, so these wrappers compile it once.
//! They run on the calling thread, unless they say otherwise.

pub use faer;
use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::solvers::{DenseSolveCore, Llt, Solve};
use faer::{Accum, MatMut, MatRef, Par, Side};
use rayon::prelude::*;

/// A row-major slice as a matrix with this many columns.
pub fn view<T>(cells: &[T], columns: usize) -> MatRef<'_, T> {
    MatRef::from_row_major_slice(cells, cells.len() / columns.max(1), columns)
}

/// A mutable row-major slice as a matrix with this many columns.
pub fn view_mut<T>(cells: &mut [T], columns: usize) -> MatMut<'_, T> {
    let rows = cells.len() / columns.max(1);
    MatMut::from_row_major_slice_mut(cells, rows, columns)
}

/// The cells of a matrix in row-major order.
pub fn to_vec(matrix: MatRef<'_, f64>) -> Vec<f64> {
    let mut cells = Vec::with_capacity(matrix.nrows() * matrix.ncols());
    matrix.row_iter().for_each(|row| cells.extend(row.iter()));
    cells
}

/// Sets `out` to a·b.
pub fn multiply(out: MatMut<'_, f64>, a: MatRef<'_, f64>, b: MatRef<'_, f64>) {
    matmul(out, Accum::Replace, a, b, 1.0, Par::Seq);
}

/// Adds scale·a·b to `out`.
pub fn add_product(out: MatMut<'_, f64>, scale: f64, a: MatRef<'_, f64>, b: MatRef<'_, f64>) {
    matmul(out, Accum::Add, a, b, scale, Par::Seq);
}

/// The same in single precision.
pub fn add_single_product(
    out: MatMut<'_, f32>,
    scale: f32,
    a: MatRef<'_, f32>,
    b: MatRef<'_, f32>,
) {
    matmul(out, Accum::Add, a, b, scale, Par::Seq);
}

/// Adds a·b, which must be symmetric, to the symmetric `out`, in parallel and at half the cost.
pub fn add_symmetric_product(out: &mut [f64], a: MatRef<'_, f64>, b: MatRef<'_, f64>) {
    const PANEL: usize = 128;
    let n = a.nrows();
    let panels = out.par_chunks_mut(PANEL * n).enumerate();
    panels.with_max_len(1).for_each(|(panel, cells)| {
        let (start, rows) = (panel * PANEL, cells.len() / n);
        let lower = view_mut(cells, n).subcols_mut(0, start + rows);
        add_product(
            lower,
            1.0,
            a.subrows(start, rows),
            b.subcols(0, start + rows),
        );
    });
    for i in 0..n {
        (0..i).for_each(|j| out[j * n + i] = out[i * n + j]);
    }
}

/// Adds a·aᵀ to the lower triangle of `out`, for half the cost of the whole product.
pub fn add_gram(out: MatMut<'_, f64>, a: MatRef<'_, f64>) {
    let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
    triangular::matmul(
        out,
        lower,
        Accum::Add,
        a,
        full,
        a.transpose(),
        full,
        1.0,
        Par::Seq,
    );
}

/// The eigendecomposition of a symmetric matrix.
#[derive(Debug, Clone)]
pub struct Eigen {
    /// The eigenvalues, smallest first.
    pub values: Vec<f64>,
    /// The unit eigenvectors, one a row.
    pub vectors: Vec<f64>,
}

impl Eigen {
    /// The peak bytes of decomposing an n×n matrix, with the result.
    pub fn memory(n: f64) -> f64 {
        8.0 * n * (6.0 * n + 200.0)
    }

    /// Decomposes an n×n matrix; `None` if it is not finite.
    pub fn new(matrix: &[f64], n: usize) -> Option<Self> {
        if !matrix.iter().all(|cell| cell.is_finite()) {
            return None;
        }
        let eigen = view(matrix, n).self_adjoint_eigen(Side::Lower).ok()?;
        let values = eigen.S().column_vector().iter().copied().collect();
        Some(Self {
            values,
            vectors: to_vec(eigen.U().transpose()),
        })
    }
}

/// A power of a symmetric n×n matrix, with eigenvalues raised to `floor` times the largest.
pub fn matrix_power(matrix: &[f64], n: usize, power: f64, floor: f64) -> Option<Vec<f64>> {
    let Eigen { values, vectors } = Eigen::new(matrix, n)?;
    let least = values
        .last()
        .map(|top| floor * top)
        .filter(|least| *least > 0.0)?;
    let mut scaled = vectors.clone();
    for (vector, value) in scaled.chunks_mut(n).zip(values) {
        let factor = value.max(least).powf(power);
        vector.iter_mut().for_each(|entry| *entry *= factor);
    }
    let mut result = vec![0.0; n * n];
    multiply(
        view_mut(&mut result, n),
        view(&vectors, n).transpose(),
        view(&scaled, n),
    );
    Some(result)
}

/// The inverse of a square matrix and the logarithm of its absolute determinant, if it has them.
pub fn inverse(matrix: MatRef<'_, f64>) -> Option<(Vec<f64>, f64)> {
    let factors = matrix.partial_piv_lu();
    let pivots = factors.U().diagonal().column_vector().iter();
    let log_determinant: f64 = pivots.map(|pivot| pivot.abs().ln()).sum();
    (log_determinant.is_finite()).then(|| (to_vec(factors.inverse().as_ref()), log_determinant))
}

/// The factorisation L·Lᵀ of a positive definite matrix.
#[derive(Debug, Clone)]
pub struct Cholesky(Llt<f64>);

impl Cholesky {
    /// Factorises an n×n matrix from its lower triangle; `None` if it is not positive definite.
    pub fn new(matrix: &[f64], n: usize) -> Option<Self> {
        let factors = Self(view(matrix, n).llt(Side::Lower).ok()?);
        factors.log_determinant().is_finite().then_some(factors)
    }

    /// The factor L.
    pub fn lower(&self) -> MatRef<'_, f64> {
        self.0.L()
    }

    /// The logarithm of the matrix's determinant.
    pub fn log_determinant(&self) -> f64 {
        let lower = self.lower();
        (0..lower.nrows()).map(|i| 2.0 * lower[(i, i)].ln()).sum()
    }

    /// Multiplies each of the vectors, laid end to end, by the matrix's inverse.
    pub fn solve(&self, vectors: &mut [f64]) {
        self.0
            .solve_in_place(view_mut(vectors, self.lower().nrows()).transpose_mut());
    }

    /// The matrix's inverse.
    pub fn inverse(&self) -> Vec<f64> {
        to_vec(self.0.inverse().as_ref())
    }
}
