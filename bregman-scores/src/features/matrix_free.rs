//! Directions without the tensor.
//!
//! From a random start, power iteration on a sample moment needs rows in proportion to d² or so.
//! A matrix slice needs them in proportion to d. So block power iteration on slices finds a small
//! subspace, the moment is decomposed there, and Gauss-Newton finishes in the whole space.

use bregman_core::kernel::linalg::{Eigen, to_vec, view};
use bregman_core::{Monitor, stream};
use bregman_tensor::faer::{Mat, MatRef, Scale};
use bregman_tensor::{CpFit, Decomposition, SymmetricOperator};
use rand_distr::{Distribution, StandardNormal};

use super::decompose::decompose;
use super::strength::weak_directions;
use crate::error::Error;
use crate::moment::MomentOperator;
use crate::warning::Warning;

/// Rounds of block power iteration, each of which applies a slice twice.
const ROUNDS: usize = 6;

/// The step of the difference that turns T(I, u, …, u) into the slice T(I, I, u, …, u).
const STEP: f64 = 1e-6;

/// A moment in the coordinates where x has the identity covariance.
struct White<'a>(MomentOperator<'a>);

impl SymmetricOperator for White<'_> {
    fn dim(&self) -> usize {
        self.0.dim()
    }

    fn order(&self) -> usize {
        self.0.order()
    }

    fn apply(&self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>, bregman_tensor::Error> {
        let axes = self.0.frame().axes();
        Ok(axes.transpose() * self.0.apply((axes * vectors).as_ref())?)
    }
}

/// The joint fit in the frame's coordinates, and whether any of it is too weak to trust.
pub(super) fn fit(
    moments: &[MomentOperator<'_>],
    rank: usize,
    seed: u64,
    monitor: &Monitor,
) -> Result<(CpFit, Option<Warning>), Error> {
    let (axes, order) = (moments[0].frame().axes(), moments[0].order());
    let basis = subspace(moments, rank, seed)?;
    let (mut cores, mut second) = (Vec::new(), Vec::new());
    for moment in moments {
        let mut orders = moment.within((axes * &basis).as_ref())?;
        second.extend(orders.get(1).cloned());
        cores.push(orders.swap_remove(order - 1));
    }
    let rough = decompose(&cores, &second, rank, seed, monitor)?;

    let white: Vec<White<'_>> = moments.iter().cloned().map(White).collect();
    let white: Vec<&dyn SymmetricOperator> = white.iter().map(|moment| moment as _).collect();
    let start = &basis * &rough.cp.factors()[1];
    let mut fit = Decomposition::new(rank)
        .tolerance(1e-6)
        .max_iterations(100)
        .refine(&white, start.as_ref())?;
    (fit.report.starts, fit.report.agreeing_starts) =
        (rough.report.starts, rough.report.agreeing_starts);
    fit.report.warnings.extend(
        rough
            .report
            .warnings
            .into_iter()
            .filter(|warning| *warning == bregman_tensor::Warning::StartsDisagreed),
    );

    let found = axes * &fit.cp.factors()[1];
    let errors: Vec<Vec<f64>> = moments
        .iter()
        .map(|moment| moment.standard_errors(found.as_ref()))
        .collect();
    let weak = weak_directions(&fit, |response, j| errors[response][j]);
    Ok((fit, weak))
}

/// The number of directions that [`subspace`] returns at most.
pub(super) fn subspace_width(dim: usize, rank: usize, responses: usize) -> usize {
    rank.saturating_mul(2).saturating_add(responses).min(dim)
}

/// An orthonormal basis of the first moments, and of the leading eigenvectors of the second moments
/// and of the slices T(I, I, u, …, u) along each first moment u.
fn subspace(moments: &[MomentOperator<'_>], rank: usize, seed: u64) -> Result<Mat<f64>, Error> {
    let (dim, order, responses) = (moments[0].dim(), moments[0].order(), moments.len());
    let white = |c: usize, order: usize| White(moments[c].with_order(order));
    let mut rng = stream(seed, "subspace starts", 0);
    let mut random =
        |columns: usize| Mat::<f64>::from_fn(dim, columns, |_, _| StandardNormal.sample(&mut rng));
    let mut spanning = Mat::zeros(dim, 0);
    for c in 0..responses {
        let first = white(c, 1).apply(Mat::zeros(dim, 1).as_ref())?;
        let first = if first.norm_l2() > 0.0 {
            first
        } else {
            random(1)
        };
        spanning.push_col((&first / first.norm_l2()).col(0));
    }
    let anchors = spanning.clone();
    let second = |c: usize, vectors: &Mat<f64>| Ok(white(c, 2).apply(vectors.as_ref())?);
    let slice = |c: usize, vectors: &Mat<f64>| {
        let width = vectors.ncols();
        let nudge = |i: usize, j: usize| {
            if j < width {
                STEP * vectors[(i, j)]
            } else {
                0.0
            }
        };
        let images = white(c, order)
            .apply(Mat::from_fn(dim, width + 1, |i, j| anchors[(i, c)] + nudge(i, j)).as_ref())?;
        Ok(Mat::from_fn(dim, width, |i, j| {
            (images[(i, j)] - images[(i, width)]) / STEP
        }))
    };
    let slices: [&Slices<'_>; 2] = [&second, &slice];
    for slices in slices.into_iter().take(order - 1) {
        let leading = leading(slices, responses, random(dim.min(rank + 2)))?;
        leading
            .col_iter()
            .take(rank)
            .for_each(|column| spanning.push_col(column));
    }
    Ok(spanning.qr().compute_thin_Q())
}

/// Applies one response's symmetric matrix to some columns.
type Slices<'a> = dyn Fn(usize, &Mat<f64>) -> Result<Mat<f64>, Error> + 'a;

/// Orthogonal iteration on the sum of the matrices' squares. The strongest columns come first.
fn leading(slices: &Slices<'_>, responses: usize, start: Mat<f64>) -> Result<Mat<f64>, Error> {
    let mut basis = start.qr().compute_thin_Q();
    for _ in 0..ROUNDS {
        let once = (0..responses)
            .map(|c| slices(c, &basis))
            .collect::<Result<Vec<_>, Error>>()?;
        let scale = once
            .iter()
            .map(Mat::norm_l2)
            .fold(f64::MIN_POSITIVE, f64::max)
            .recip();
        let mut twice = Mat::zeros(basis.nrows(), basis.ncols());
        for (c, once) in once.iter().enumerate() {
            twice += Scale(scale) * slices(c, &(Scale(scale) * once))?;
        }
        // Rotating to the Ritz vectors sorts the columns.
        let (small, width) = (to_vec((basis.transpose() * &twice).as_ref()), basis.ncols());
        let ritz = Eigen::new(&small, width).ok_or(Error::NotFinite)?;
        basis = (twice * view(&ritz.vectors, width).reverse_rows().transpose())
            .qr()
            .compute_thin_Q();
    }
    Ok(basis)
}
