//! General CP: compress, search the small core, then polish on the tensor itself.

use faer::{Mat, MatMut, MatRef};
use rand::rngs::ChaCha8Rng;

use super::closed_form;
use super::diagnose::Freedom;
use super::general_loss::GeneralLoss;
use super::options::{Options, REMEASURE, SAFE_NORMS};
use super::report::Outcome;
use super::search::{EXACT, Found, ROUND, search};
use super::solver::{COLD, WARM, minimize};
use super::subspace::{diagonalize, leading_subspace, lengthened};
use crate::dense::Tensor;
use crate::error::Error;
use crate::khatri_rao::side_by_side;
use crate::linalg::{multiply_into, product, random_directions, stream};

pub(super) fn fit(options: &Options, tensor: &Tensor) -> Result<Outcome, Error> {
    let (shape, norm) = (tensor.shape(), tensor.norm());
    if norm == 0.0 {
        return Ok(Outcome {
            found: closed_form::zero(shape),
            norm,
            relative_error: Some(0.0),
            noise_gain: 0.0,
        });
    }
    if !SAFE_NORMS.contains(&norm) {
        let scaled = Tensor::new(shape, tensor.as_slice().iter().map(|x| x / norm).collect())?;
        let outcome = fit(options, &scaled)?;
        return Ok(Outcome {
            norm: norm * outcome.norm,
            ..outcome
        });
    }
    let found = match shape.len() {
        1 => closed_form::solved(vec![norm.recip()], vec![tensor.unfolded(1).to_owned()]),
        2 => closed_form::singular(tensor.unfolded(1), norm, options.rank)?,
        _ => compress_and_search(options, tensor)?,
    };
    let mut error = found.best.loss.max(0.0).sqrt();
    if found.best.loss < REMEASURE + 1e9 * found.best.rounding {
        let mut cp = found.best.cp.clone();
        cp.weights.iter_mut().for_each(|weight| *weight *= norm);
        error = cp.distance(tensor)? / norm;
    }
    let noise_gain = Freedom::general(shape).noise_gain(error * error, found.best.cp.rank());
    Ok(Outcome {
        found,
        norm,
        relative_error: Some(error),
        noise_gain,
    })
}

fn compress_and_search(options: &Options, tensor: &Tensor) -> Result<Found, Error> {
    let (core, bases) = compress(tensor, options)?;
    let longest = core.shape().iter().copied().max().unwrap_or(1);
    // One component for each of the core's longest fibres is always enough.
    let rank = options.rank.min(core.as_slice().len() / longest);
    let lossless = 1.0 - (core.norm() / tensor.norm()).powi(2) <= EXACT;
    let loss = GeneralLoss::new(&core).with_noise_of(tensor, &core);
    let mut found = search(
        rank,
        lossless.then_some(longest),
        options.max_starts,
        |rank, number| {
            let rng = &mut stream(options.seed, 1 + number);
            let algebraic = if number < ROUND {
                algebraic_start(&core, &loss, rank, rng)?
            } else {
                None
            };
            match algebraic {
                Some(start) => minimize(&loss, start, WARM.sqrt(), options),
                None => minimize(&loss, random_start(core.shape(), rank, rng), COLD, options),
            }
        },
    )?;

    let mut cp = found.best.cp;
    for (factor, basis) in cp.factors.iter_mut().zip(&bases) {
        *factor = product(basis.as_ref(), factor.as_ref());
    }
    let searched = found.best.iterations;
    found.best = minimize(
        &GeneralLoss::new(tensor).with_noise_of(tensor, &core),
        cp.weighted_side_by_side(),
        WARM,
        options,
    )?;
    found.best.iterations += searched;
    Ok(found)
}

/// The sequentially truncated higher-order SVD: a small core, and an orthonormal basis for each mode.
///
/// Each step projects the last mode and writes it first, so every step reads contiguous rows.
fn compress(tensor: &Tensor, options: &Options) -> Result<(Tensor, Vec<Mat<f64>>), Error> {
    let (mut core, mut bases, rng) = (Vec::new(), Vec::new(), &mut stream(options.seed, 0));
    for &length in tensor.shape().iter().rev() {
        let entries = if bases.is_empty() {
            tensor.as_slice()
        } else {
            &core
        };
        let rest = entries.len() / length;
        let fibres = MatRef::from_column_major_slice(entries, length, rest);
        let basis = leading_subspace(&[fibres], options, rng)?;
        let mut projected = vec![0.0; basis.ncols() * rest];
        let out = MatMut::from_row_major_slice_mut(&mut projected, basis.ncols(), rest);
        multiply_into(out, basis.transpose(), fibres);
        core = projected;
        bases.insert(0, basis);
    }
    let shape: Vec<usize> = bases.iter().map(Mat::ncols).collect();
    Ok((Tensor::new(&shape, core)?, bases))
}

fn random_start(shape: &[usize], rank: usize, rng: &mut ChaCha8Rng) -> Mat<f64> {
    let mut factors: Vec<Mat<f64>> = shape
        .iter()
        .map(|&n| random_directions(n, rank, rng))
        .collect();
    factors[0] *= 0.5 / (rank as f64).sqrt();
    side_by_side(&factors)
}

/// Two factors from a pair of random slices, and the others by least squares. It is exact without
/// noise, and `None` unless two modes are as long as the rank.
fn algebraic_start(
    core: &Tensor,
    loss: &GeneralLoss<'_>,
    rank: usize,
    rng: &mut ChaCha8Rng,
) -> Result<Option<Mat<f64>>, Error> {
    let shape = core.shape();
    let mut modes: Vec<usize> = (0..shape.len()).collect();
    modes.sort_by_key(|&mode| shape[mode]);
    let (others, longest) = modes.split_at(shape.len() - 2);
    let (p, q) = (longest[0].min(longest[1]), longest[0].max(longest[1]));
    if shape[longest[0]] < rank {
        return Ok(None);
    }
    let mut slice = || {
        let mixes: Vec<Mat<f64>> = shape
            .iter()
            .map(|&n| random_directions(n, 1, rng))
            .collect();
        let vector = |mode: usize| others.contains(&mode).then(|| mixes[mode].col_as_slice(0));
        core.contract(&(0..shape.len()).map(vector).collect::<Vec<_>>())
    };
    let (first, second) = (slice()?, slice()?);
    let [first, second] =
        [&first, &second].map(|slice| slice.unfolded(1).submatrix(0, 0, rank, rank));
    let Some([left, right]) = diagonalize(first, second) else {
        return Ok(None);
    };
    let mut factors: Vec<Mat<f64>> = shape
        .iter()
        .map(|&n| random_directions(n, rank, rng))
        .collect();
    (factors[p], factors[q]) = (lengthened(&left, shape[p]), lengthened(&right, shape[q]));
    let mut start = side_by_side(&factors);
    for &mode in others.iter().chain(others).chain(&[q, p]).chain(others) {
        loss.solve_mode(&mut start, mode);
    }
    Ok(start.is_all_finite().then_some(start))
}
