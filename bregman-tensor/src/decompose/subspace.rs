//! The leading subspace of a mode, and the eigenvectors that start a search within it.

use faer::linalg::solvers::Solve;
use faer::{Mat, MatRef};
use rand::rngs::ChaCha8Rng;

use super::options::Options;
use crate::error::Error;
use crate::linalg::{combine, eigenpairs, gram, normalize_columns, product, random_directions};

/// Directions kept beyond the rank, since noise mixes the weakest true ones with the next.
pub(super) const SPARE: usize = 4;

/// A direction with less than this share of the squared norm is rounding.
pub(super) const NEGLIGIBLE: f64 = 1e-14;

const MAX_PASSES: i32 = 8;

/// The leading left singular vectors of `blocks` put side by side, strongest first: at most
/// `rank + SPARE`, and none that is negligible.
pub(super) fn leading_subspace(
    blocks: &[MatRef<'_, f64>],
    options: &Options,
    rng: &mut ChaCha8Rng,
) -> Result<Mat<f64>, Error> {
    let length = blocks[0].nrows();
    let rank = options.rank.min(length);
    let width = rank + SPARE;
    let significant = |energies: &[f64]| {
        energies
            .iter()
            .take(width)
            .filter(|&&energy| energy > NEGLIGIBLE * energies[0])
            .count()
            .max(1)
    };
    if length <= 3 * width {
        let (energies, vectors) =
            eigenpairs(sum(blocks, |block| gram(block.transpose())).as_ref())?;
        return Ok(vectors.subcols(0, significant(&energies)).to_owned());
    }
    // Subspace iteration. A clear gap below the rank ends it at the second pass.
    let mut basis = random_directions(length, width, rng);
    let mut pass = 0;
    loop {
        options.monitor.report("compressing", pass as usize)?;
        let image = sum(blocks, |block| gram_times(block, basis.as_ref()));
        if pass > 0 {
            let (energies, rotation) =
                eigenpairs(product(basis.transpose(), image.as_ref()).as_ref())?;
            let kept = significant(&energies);
            let gap = energies[width - 1].abs() / energies[rank.min(kept) - 1];
            if pass == MAX_PASSES || gap.powi(pass + 1) < 1e-2 {
                let sorted = product(image.as_ref(), rotation.subcols(0, kept));
                return Ok(sorted.qr().compute_thin_Q());
            }
        }
        (basis, pass) = (image.qr().compute_thin_Q(), pass + 1);
    }
}

fn sum(blocks: &[MatRef<'_, f64>], term: impl Fn(MatRef<'_, f64>) -> Mat<f64>) -> Mat<f64> {
    let mut total = term(blocks[0]);
    blocks[1..]
        .iter()
        .for_each(|&block| combine(&mut total, 1.0, 1.0, &term(block)));
    total
}

/// X Xᵀ B, in pieces of X that stay in cache between the two products.
fn gram_times(matrix: MatRef<'_, f64>, basis: MatRef<'_, f64>) -> Mat<f64> {
    if matrix.ncols() <= 256 || matrix.nrows() * matrix.ncols() <= 1 << 16 {
        return product(matrix, product(basis.transpose(), matrix).transpose());
    }
    let (first, last) = matrix.split_at_col(matrix.ncols() / 2);
    let (mut total, rest) = rayon::join(|| gram_times(first, basis), || gram_times(last, basis));
    combine(&mut total, 1.0, 1.0, &rest);
    total
}

/// Given two square slices A D Bᵀ with different diagonals D, returns A and B up to the scale and
/// order of their columns (Jennrich's algorithm). `None` if the slices are singular.
pub(super) fn diagonalize(
    first: MatRef<'_, f64>,
    second: MatRef<'_, f64>,
) -> Option<[Mat<f64>; 2]> {
    let ratio = second.transpose().qr().solve(first.transpose());
    let eigen = ratio
        .is_all_finite()
        .then(|| ratio.transpose().eigen().ok())??;
    // Noise can merge two eigenvalues into a complex pair, whose two parts still span the right plane.
    let mut left = Mat::from_fn(first.nrows(), first.nrows(), |i, r| {
        let entry = eigen.U()[(i, r)];
        if eigen.S()[r].im < 0.0 {
            entry.im
        } else {
            entry.re
        }
    });
    normalize_columns(&mut left);
    let mut right = left.qr().solve(second).transpose().to_owned();
    normalize_columns(&mut right);
    (left.is_all_finite() && right.is_all_finite()).then_some([left, right])
}

/// The same columns with zeros below, `rows` long.
pub(super) fn lengthened(matrix: &Mat<f64>, rows: usize) -> Mat<f64> {
    Mat::from_fn(rows, matrix.ncols(), |i, r| {
        if i < matrix.nrows() {
            matrix[(i, r)]
        } else {
            0.0
        }
    })
}
