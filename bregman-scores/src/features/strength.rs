//! Whether sampling noise could have given a direction.

use bregman_core::kernel::linalg::Cholesky;
use bregman_tensor::CpFit;

use crate::warning::Warning;

/// A direction is weak unless its squared weight is this many times d times its sampling variance.
/// The best direction of pure noise reaches about 3.
const STRENGTH: f64 = 4.0;

/// The components of a joint fit, beyond those already called surplus, whose weight is within the
/// reach of noise. `error(response, j)` is the standard error of that moment along direction j.
pub(super) fn weak_directions(fit: &CpFit, error: impl Fn(usize, usize) -> f64) -> Option<Warning> {
    let (cp, warnings) = (&fit.cp, &fit.report.warnings);
    let (loadings, directions, order) = (
        &cp.factors()[0],
        &cp.factors()[1],
        cp.factors().len() as i32 - 1,
    );
    let surplus = |j: &usize| {
        warnings
            .iter()
            .any(|warning| matches!(warning, bregman_tensor::Warning::Surplus(spare) if spare.contains(j)))
    };
    let kept: Vec<usize> = (0..cp.rank()).filter(|j| !surplus(j)).collect();
    if kept.is_empty() {
        return None;
    }
    // Components that overlap make each other's weights less certain.
    let overlap =
        |i: usize, j: usize| (directions.col(i).transpose() * directions.col(j)).powi(order);
    let overlaps: Vec<f64> = kept
        .iter()
        .flat_map(|&i| kept.iter().map(move |&j| overlap(i, j)))
        .collect();
    let inverse = Cholesky::new(&overlaps, kept.len()).map(|factors| factors.inverse());
    let strong = |at: usize, inverse: &Vec<f64>| {
        let j = kept[at];
        let errors =
            (0..loadings.nrows()).map(|response| error(response, j) * loadings[(response, j)]);
        let reach = STRENGTH * directions.nrows() as f64 * inverse[at * (kept.len() + 1)];
        cp.weights()[j].abs() > reach.sqrt() * errors.fold(0.0, f64::hypot)
    };
    let weak: Vec<usize> = (0..kept.len())
        .filter(|&at| !inverse.as_ref().is_some_and(|inverse| strong(at, inverse)))
        .map(|at| kept[at])
        .collect();
    (!weak.is_empty()).then_some(Warning::WeakDirections(weak))
}
