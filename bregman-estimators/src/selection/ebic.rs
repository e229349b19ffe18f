use bregman_core::{Model, Samples};

use super::dispersion;
use super::grid::Grid;
use super::outcome::{Candidate, best};
use super::walk::{Search, Walk, is_usable};
use crate::fitting::Estimator;
use crate::{Error, Stop};

/// The dispersion is measured again when the loss has changed by this share.
const STALE: f64 = 0.05;

/// Scores a grid by 2·(summed loss)/φ + parameters·ln N + 2γ·groups·ln(all groups).
///
/// The dispersion φ can grow as the model sharpens, as in score matching, where the loss falls
/// without bound. So each fall of the loss is divided by the φ of its own part of the path.
/// The walk is left at the best point.
pub(super) fn search<M: Model + Clone>(
    estimator: &Estimator<M>,
    walk: &mut Walk<M>,
    data: &Samples,
    gamma: f64,
    grid: &Grid,
) -> Result<Search, Error> {
    let (lasso, total) = (walk.problem.lasso(), data.total_weight());
    let per_parameter = total.ln().max(0.0);
    let per_group = 2.0 * gamma * (lasso.groups.len().max(1) as f64).ln();
    let (mut candidates, mut best_point) = (Vec::new(), walk.problem.point.clone());
    let (mut dispersion, mut measured_at) = (1.0, None);
    let (mut deviance, mut last_loss, mut cut_short) = (0.0, 0.0, false);
    while let Some(penalty) = grid.after(&candidates) {
        let solution = walk.solve(penalty)?;
        let first = candidates.is_empty();
        cut_short = !is_usable(&solution) || (!first && walk.problem.is_improper());
        if solution.stop == Stop::Cancelled || (cut_short && first) {
            return Err(walk.failure(solution));
        } else if cut_short {
            break;
        }
        let loss = walk.problem.loss();
        if measured_at.is_none_or(|then: f64| (loss - then).abs() > STALE * then.abs()) {
            let measured = dispersion::estimate(estimator, &mut walk.problem, data);
            (dispersion, measured_at) = (measured.unwrap_or(dispersion), Some(loss));
        }
        deviance += 2.0 * total * (loss - last_loss) / dispersion;
        last_loss = loss;
        let (groups, parameters) = lasso.support(&walk.problem.point);
        let score = deviance + parameters as f64 * per_parameter + groups as f64 * per_group;
        candidates.push(Candidate { penalty, score });
        if best(&candidates) + 1 == candidates.len() {
            best_point.copy_from_slice(&walk.problem.point);
        }
    }
    walk.problem.point = best_point;
    Ok(Search {
        candidates,
        passes: 0,
        warning: None,
        cut_short,
    })
}
