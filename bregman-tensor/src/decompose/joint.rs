//! Symmetric CP of one tensor, or of several that share their directions. Models here are stacked:
//! their first mode runs over the tensors.

use faer::{Mat, MatRef};
use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rayon::prelude::*;

use super::closed_form;
use super::diagnose::Freedom;
use super::options::{Options, REMEASURE, SAFE_NORMS};
use super::report::Outcome;
use super::search::{EXACT, Found, ROUND, search};
use super::solver::{COLD, WARM, minimize};
use super::subspace::{diagonalize, leading_subspace, lengthened};
use super::symmetric_loss::SymmetricLoss;
use crate::cp::Cp;
use crate::error::Error;
use crate::linalg::{normalize_columns, product, random_directions, stream};
use crate::operator::{SymmetricOperator, images};
use crate::power::PowerIteration;
use crate::symmetric::SymmetricTensor;

pub(super) fn fit(
    options: &Options,
    tensors: &[SymmetricTensor],
    guesses: &[Mat<f64>],
) -> Result<Outcome, Error> {
    let (dim, order, norm) = (tensors[0].dim(), tensors[0].order(), total_norm(tensors));
    if norm == 0.0 {
        let found = closed_form::zero(&[vec![tensors.len()], vec![dim; order]].concat());
        return Ok(Outcome {
            found,
            norm,
            relative_error: Some(0.0),
            noise_gain: 0.0,
        });
    }
    if !norm.is_finite() {
        return Err(Error::Overflow);
    }
    if !SAFE_NORMS.contains(&norm) {
        let scaled = tensors.iter().map(|tensor| {
            let packed: Vec<f64> = tensor.packed().iter().map(|x| x / norm).collect();
            SymmetricTensor::from_packed(dim, order, &packed)
        });
        let outcome = fit(
            options,
            &scaled.collect::<Result<Vec<_>, Error>>()?,
            guesses,
        )?;
        return Ok(Outcome {
            norm: norm * outcome.norm,
            ..outcome
        });
    }
    let found = match (order, tensors) {
        (1, _) => {
            let rows = Mat::from_fn(tensors.len(), dim, |c, i| tensors[c].packed()[i]);
            closed_form::singular(rows.as_ref(), norm, options.rank)?
        }
        (2, [matrix]) => closed_form::spectral(matrix.unfolded(), norm, options.rank)?,
        _ => compress_and_search(options, tensors, norm, guesses)?,
    };
    let mut error = found.best.loss.max(0.0).sqrt();
    if found.best.loss < REMEASURE + 1e9 * found.best.rounding {
        error = distance(&found.best.cp, tensors, norm) / norm;
    }
    let freedom = Freedom::symmetric(tensors.len(), dim, tensors[0].packed().len());
    let noise_gain = freedom.noise_gain(error * error, found.best.cp.rank());
    Ok(Outcome {
        found,
        norm,
        relative_error: Some(error),
        noise_gain,
    })
}

/// Descends from `start`. The operators' norm is unknown, so their size along it sets the scale.
pub(super) fn refine(
    options: &Options,
    tensors: &[&dyn SymmetricOperator],
    start: MatRef<'_, f64>,
) -> Result<Outcome, Error> {
    let mut start = start.to_owned();
    normalize_columns(&mut start);
    let size = |total: f64, &tensor| Ok(total.hypot(images(tensor, &start)?.norm_l2()));
    let size = tensors.iter().try_fold(0.0, size)?;
    let norm = if size > 0.0 { size } else { 1.0 };
    let loss = SymmetricLoss {
        tensors: tensors.to_vec(),
        norm,
        baseline: 0.0,
    };
    let found = Found::one(minimize(&loss, start, COLD, options)?);
    Ok(Outcome {
        found,
        norm,
        relative_error: None,
        noise_gain: 0.0,
    })
}

fn total_norm(tensors: &[SymmetricTensor]) -> f64 {
    tensors
        .iter()
        .map(SymmetricTensor::norm)
        .fold(0.0, f64::hypot)
}

fn loss_of(tensors: &[SymmetricTensor], norm: f64) -> SymmetricLoss<'_> {
    let tensors = tensors
        .iter()
        .map(|tensor| tensor as &dyn SymmetricOperator)
        .collect();
    SymmetricLoss {
        tensors,
        norm,
        baseline: 1.0,
    }
}

fn distance(cp: &Cp, tensors: &[SymmetricTensor], norm: f64) -> f64 {
    let each = tensors.iter().enumerate().map(|(c, tensor)| {
        let weights: Vec<f64> = (0..cp.rank())
            .map(|r| norm * cp.weights[r] * cp.factors[0][(c, r)])
            .collect();
        tensor.distance(&weights, cp.factors[1].as_ref())
    });
    each.fold(0.0, f64::hypot)
}

fn compress_and_search(
    options: &Options,
    tensors: &[SymmetricTensor],
    norm: f64,
    guesses: &[Mat<f64>],
) -> Result<Found, Error> {
    let unfoldings: Vec<_> = tensors.iter().map(SymmetricTensor::unfolded).collect();
    let basis = leading_subspace(&unfoldings, options, &mut stream(options.seed, 0))?;
    let cores = tensors
        .iter()
        .map(|tensor| tensor.transform(basis.as_ref()))
        .collect::<Result<Vec<_>, Error>>()?;
    let core_norm = total_norm(&cores);
    // That many powers span every symmetric tensor.
    let rank = options.rank.min(cores[0].packed().len());
    let lossless = 1.0 - (core_norm / norm).powi(2) <= EXACT;
    let (small, full) = (loss_of(&cores, core_norm), loss_of(tensors, norm));
    let mut found = search(
        rank,
        lossless.then_some(basis.ncols()),
        options.max_starts,
        |rank, number| {
            let (start, damping) = start(&cores, rank, number, options)?;
            minimize(&small, start, damping, options)
        },
    )?;

    let (searched, expanded) = (
        found.best.iterations,
        product(basis.as_ref(), found.best.cp.factors[1].as_ref()),
    );
    found.best = minimize(&full, expanded, WARM, options)?;
    found.best.iterations += searched;
    if found.best.loss <= 10.0 * EXACT {
        return Ok(found);
    }
    let runs = guesses
        .par_iter()
        .map(|guess| minimize(&full, guess.clone(), COLD, options));
    Ok(runs
        .collect::<Result<Vec<_>, Error>>()?
        .into_iter()
        .map(Found::one)
        .fold(found, Found::merge))
}

/// Eigenvectors of random slices where the rank allows, then power iteration and random directions
/// by turns; with the damping that suits each.
fn start(
    cores: &[SymmetricTensor],
    rank: usize,
    number: usize,
    options: &Options,
) -> Result<(Mat<f64>, f64), Error> {
    let (dim, rng) = (cores[0].dim(), &mut stream(options.seed, 1 + number));
    if number < ROUND && rank <= dim {
        let (first, second) = (
            random_slice(cores, rank, rng)?,
            random_slice(cores, rank, rng)?,
        );
        if let Some([directions, _]) = diagonalize(first.as_ref(), second.as_ref()) {
            return Ok((lengthened(&directions, dim), WARM.sqrt()));
        }
    }
    if number % 2 == 1 {
        return Ok((random_directions(dim, rank, rng), COLD));
    }
    let mut power = PowerIteration::new(rank)
        .starts(4)
        .steps(10)
        .seed(rng.random());
    power.monitor = options.monitor.clone();
    Ok((
        power
            .deflated(&random_mix(cores, rng)?)?
            .factors
            .swap_remove(0),
        COLD,
    ))
}

fn random_mix(tensors: &[SymmetricTensor], rng: &mut ChaCha8Rng) -> Result<SymmetricTensor, Error> {
    let shares = random_directions(tensors.len(), 1, rng);
    let zero = SymmetricTensor::zeros(tensors[0].dim(), tensors[0].order())?;
    tensors
        .iter()
        .zip(shares.col_as_slice(0))
        .try_fold(zero, |mix, (tensor, &share)| mix.add_scaled(share, tensor))
}

/// The leading square of T(I, I, v, …, v), for a random v and a random mix T of the tensors.
fn random_slice(
    tensors: &[SymmetricTensor],
    size: usize,
    rng: &mut ChaCha8Rng,
) -> Result<Mat<f64>, Error> {
    let (mix, vector) = (
        random_mix(tensors, rng)?,
        random_directions(tensors[0].dim(), 1, rng),
    );
    let arguments: Vec<_> = (0..mix.order())
        .map(|mode| (mode >= 2).then(|| vector.col_as_slice(0)))
        .collect();
    Ok(mix
        .to_dense()?
        .contract(&arguments)?
        .unfolded(1)
        .submatrix(0, 0, size, size)
        .to_owned())
}
