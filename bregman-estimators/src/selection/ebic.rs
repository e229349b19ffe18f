use bregman_core::{Model, Samples};

use super::dispersion;
use super::outcome::{Candidate, best};
use super::walk::{Grid, Search, Walk, is_usable};
use crate::Error;
use crate::fitting::Estimator;
use crate::solver::Stop;

/// Scores a grid by 2·(summed loss)/φ + parameters·ln N + 2γ·groups·ln(all groups).
///
/// The dispersion φ is measured at the sparsest model, and again at the best that this finds,
/// where the model describes the data. The walk is left at the last point that was best.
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
    // Twice the summed loss and the cost of the support, at each penalty.
    let mut terms: Vec<(f64, f64)> = Vec::new();
    let scored = |terms: &[(f64, f64)], dispersion: f64| -> Vec<Candidate> {
        let candidate = |(&penalty, (misfit, cost)): (&f64, &(f64, f64))| Candidate {
            penalty,
            score: misfit / dispersion + cost,
        };
        grid.penalties.iter().zip(terms).map(candidate).collect()
    };
    let (mut dispersion, mut cut_short) = (1.0, false);
    let mut best_point = walk.problem.point.clone();
    for last_round in [false, true] {
        while !cut_short && let Some(penalty) = grid.after(&scored(&terms, dispersion)) {
            let solution = walk.solve(penalty)?;
            cut_short = !is_usable(&solution);
            if solution.stop == Stop::Cancelled || (cut_short && terms.is_empty()) {
                return Err(walk.failure(solution));
            } else if cut_short {
                break;
            }
            if terms.is_empty() {
                dispersion =
                    dispersion::estimate(estimator, &mut walk.problem, data).unwrap_or(1.0);
            }
            let (groups, parameters) = lasso.support(&walk.problem.point);
            let cost = parameters as f64 * per_parameter + groups as f64 * per_group;
            terms.push((2.0 * total * walk.problem.loss(), cost));
            if best(&scored(&terms, dispersion)) + 1 == terms.len() {
                best_point.copy_from_slice(&walk.problem.point);
            }
        }
        if !last_round {
            std::mem::swap(&mut walk.problem.point, &mut best_point);
            dispersion =
                dispersion::estimate(estimator, &mut walk.problem, data).unwrap_or(dispersion);
            std::mem::swap(&mut walk.problem.point, &mut best_point);
        }
    }
    walk.problem.point = best_point;
    Ok(Search {
        candidates: scored(&terms, dispersion),
        passes: 0,
        warning: None,
        cut_short,
    })
}
