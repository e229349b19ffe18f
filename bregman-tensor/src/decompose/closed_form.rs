//! The cases that need no search: zero tensors, vectors and matrices.

use faer::{Mat, MatRef};

use super::search::Found;
use super::solver::Run;
use super::subspace::NEGLIGIBLE;
use crate::cp::Cp;
use crate::error::Error;
use crate::linalg::{eigenpairs, gram, product};

/// A model that is the best by construction. Its loss is left for the caller to measure.
pub(super) fn solved(weights: Vec<f64>, factors: Vec<Mat<f64>>) -> Found {
    let cp = Cp {
        weights,
        factors,
        symmetric: false,
    }
    .normalized();
    Found::one(Run {
        idle: false,
        cp,
        loss: 0.0,
        rounding: 0.0,
        iterations: 0,
        converged: true,
    })
}

pub(super) fn zero(shape: &[usize]) -> Found {
    solved(vec![0.0], shape.iter().map(|&n| Mat::zeros(n, 1)).collect())
}

/// The leading singular triples of `matrix / norm`.
pub(super) fn singular(matrix: MatRef<'_, f64>, norm: f64, rank: usize) -> Result<Found, Error> {
    let wide = matrix.nrows() < matrix.ncols();
    let tall = if wide { matrix.transpose() } else { matrix };
    let (energies, vectors) = eigenpairs(gram(tall).as_ref())?;
    let kept = energies
        .iter()
        .take(rank)
        .filter(|&&energy| energy > NEGLIGIBLE * energies[0])
        .count();
    let short = vectors.subcols(0, kept).to_owned();
    let long = product(tall, short.as_ref());
    Ok(solved(
        vec![norm.recip(); kept],
        if wide {
            vec![short, long]
        } else {
            vec![long, short]
        },
    ))
}

/// The eigenpairs of largest magnitude of the symmetric `matrix / norm`, as a stack of one.
pub(super) fn spectral(matrix: MatRef<'_, f64>, norm: f64, rank: usize) -> Result<Found, Error> {
    let (values, vectors) = eigenpairs(matrix)?;
    let scaled = values.iter().take(rank).map(|value| value / norm);
    let weights: Vec<f64> = scaled.filter(|weight| weight.abs() > NEGLIGIBLE).collect();
    let directions = vectors.subcols(0, weights.len()).to_owned();
    let ones = Mat::full(1, weights.len(), 1.0);
    Ok(solved(weights, vec![ones, directions.clone(), directions]))
}
