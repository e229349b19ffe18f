//! Levenberg-Marquardt, with each step solved by preconditioned conjugate gradients.
//!
//! The Gauss-Newton matrix of a CP model acts through the factors' small Gram matrices alone, so
//! a step costs one pass over the tensor however many inner iterations it takes.

use faer::Mat;

use super::diagnose::surplus;
use super::options::Options;
use crate::cp::Cp;
use crate::error::Error;
use crate::linalg::{combine, dot};

const INNER_ITERATIONS: usize = 40;

/// The steps between two looks at whether a run only fits noise.
const PERIOD: usize = 8;
/// It does if they gained less than this many tolerances of what one component gains on noise.
const IDLE: f64 = 1e7;

/// The damping to begin with, far from a minimum and near one.
pub(super) const COLD: f64 = 1e-1;
pub(super) const WARM: f64 = 1e-5;

/// A model evaluated against a tensor that is scaled to norm one.
pub(super) struct Point<Cache> {
    pub parameters: Mat<f64>,
    /// The squared error.
    pub loss: f64,
    /// How much of `loss` may be rounding.
    pub rounding: f64,
    /// Minus half the gradient of `loss`.
    pub descent: Mat<f64>,
    pub cache: Cache,
}

pub(super) trait LeastSquares: Sync {
    type Cache;

    /// May replace the parameters by others that stand for the same model.
    fn evaluate(&self, parameters: Mat<f64>) -> Result<Point<Self::Cache>, Error>;

    /// The damped Gauss-Newton matrix times `step`.
    fn curvature(&self, at: &Point<Self::Cache>, damping: f64, step: &Mat<f64>) -> Mat<f64>;

    /// An approximate inverse of that matrix.
    fn preconditioner(
        &self,
        at: &Point<Self::Cache>,
        damping: f64,
    ) -> impl Fn(&Mat<f64>) -> Mat<f64>;

    /// What one component would gain on noise, if noise is all that is left at this loss.
    fn noise_gain(&self, _loss: f64, _rank: usize) -> Option<f64> {
        None
    }

    /// The model, with unit columns.
    fn components(&self, at: &Point<Self::Cache>) -> Cp;
}

/// Where one start ended.
#[derive(Clone)]
pub(super) struct Run {
    pub cp: Cp,
    pub loss: f64,
    pub rounding: f64,
    pub iterations: usize,
    pub converged: bool,
    /// Whether it ended because its spare components were only fitting noise.
    pub idle: bool,
}

pub(super) fn minimize<P: LeastSquares>(
    problem: &P,
    start: Mat<f64>,
    mut damping: f64,
    options: &Options,
) -> Result<Run, Error> {
    let mut at = problem.evaluate(start)?;
    let (mut iterations, mut growth, mut converged) = (0, 2.0, false);
    let (mut earlier, mut idle) = (f64::INFINITY, false);
    while iterations < options.iterations && !converged {
        options.monitor.report("decomposing", iterations)?;
        if iterations.is_multiple_of(PERIOD) {
            let gained = std::mem::replace(&mut earlier, at.loss) - at.loss;
            idle = is_idle(problem, &at, gained / (IDLE * options.tolerance));
            if idle {
                break;
            }
        }
        let mut step = solve(problem, &at, damping);
        let predicted = dot(&step, &at.descent);
        if !predicted.is_finite() {
            break;
        }
        converged = predicted <= options.tolerance * at.loss.abs() + at.rounding;
        // On an exact fit the gradient still has digits to give after the loss has none.
        if converged && predicted <= 1e-4 * at.loss.abs() {
            break;
        }
        iterations += 1;
        combine(&mut step, 1.0, 1.0, &at.parameters);
        let trial = problem.evaluate(step)?;
        let gain = (at.loss - trial.loss) / predicted;
        if gain > 0.0 || (converged && trial.loss <= at.loss + at.rounding) {
            let shrink = (1.0 - (2.0 * gain.clamp(0.0, 1.0) - 1.0).powi(3)).max(0.2);
            (at, damping, growth) = (trial, (damping * shrink).max(1e-14), 2.0);
        } else {
            (damping, growth) = (damping * growth, growth * 2.0);
        }
    }
    Ok(Run {
        cp: problem.components(&at),
        loss: at.loss,
        rounding: at.rounding,
        iterations,
        converged: converged || idle,
        idle,
    })
}

/// Whether `pace` is under the gain from noise, with two components and a quarter of all to spare.
///
/// A local minimum at the right rank can look surplus too, but leaves more than noise.
fn is_idle<P: LeastSquares>(problem: &P, at: &Point<P::Cache>, pace: f64) -> bool {
    let cp = problem.components(at);
    let gain = problem.noise_gain(at.loss, cp.rank());
    gain.is_some_and(|gain| pace < gain && surplus(&cp, gain).len() >= cp.rank().div_ceil(4).max(2))
}

fn solve<P: LeastSquares>(problem: &P, at: &Point<P::Cache>, damping: f64) -> Mat<f64> {
    let precondition = problem.preconditioner(at, damping);
    let mut residual = at.descent.clone();
    let mut step = Mat::zeros(residual.nrows(), residual.ncols());
    let mut direction = precondition(&residual);
    let mut size = dot(&residual, &direction);
    // The nearer the minimum, the more exact the step, which keeps convergence superlinear.
    let goal = size * size.sqrt().clamp(1e-8, 1e-2);
    for _ in 0..INNER_ITERATIONS {
        let image = problem.curvature(at, damping, &direction);
        let curvature = dot(&direction, &image);
        if curvature <= 0.0 {
            break;
        }
        combine(&mut step, 1.0, size / curvature, &direction);
        combine(&mut residual, 1.0, -size / curvature, &image);
        let next = precondition(&residual);
        let previous = std::mem::replace(&mut size, dot(&residual, &next));
        if size <= goal {
            break;
        }
        combine(&mut direction, size / previous, 1.0, &next);
    }
    step
}
