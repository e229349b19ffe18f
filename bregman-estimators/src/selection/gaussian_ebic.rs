//! EBIC for the graphical lasso (Foygel and Drton, 2010), on the grid of R's qgraph.

use bregman_core::Model;

use super::grid::Grid;
use super::outcome::{Candidate, best};
use super::walk::{Search, Walk};
use crate::Error;
use crate::solver::GraphicalLasso;

/// The first walk takes every ninth penalty, and ends this many of its steps past the best.
const STRIDE: usize = 9;
const PATIENCE: usize = 4;
/// How exactly a penalty is solved to be scored.
const TOLERANCE: f64 = 1e-4;

struct Scored {
    place: usize,
    deviance: f64,
    edges: usize,
}

/// Scores the penalties that could be best, by deviance + edges·(ln N + 4γ ln d).
///
/// The deviance falls along the path, and edges seldom leave it. So the two ends of a stretch bound
/// the scores inside it, and most stretches need no look.
pub(super) fn search<M: Model + Clone>(
    walk: &mut Walk<M>,
    mut lasso: GraphicalLasso,
    gamma: f64,
    given: Option<Vec<f64>>,
) -> Result<Search, Error> {
    let (rows, columns) = (
        walk.problem.total_weight,
        walk.problem.model.domain().columns(),
    );
    let price = rows.ln().max(0.0) + 4.0 * gamma * (columns as f64).ln();
    let (top, stride) = (
        lasso.top().max(TOLERANCE),
        given.as_ref().map_or(STRIDE, |_| 1),
    );
    let patience = given.as_ref().map_or(PATIENCE, |_| usize::MAX);
    let penalties = given.unwrap_or_else(|| Grid::geometric(top * rows, 2, 99, 0).penalties);
    let floor = lasso.floor().map_or(f64::MIN, |floor| rows * floor);
    let least =
        |deviance: f64, edges: usize| deviance + price * (0.98 * edges as f64 - 2.0).max(0.0);
    let go_on = |done| (walk.solver.monitor).report("choosing the penalty", done, None);
    let mut solve = |place: usize| -> Result<Option<Scored>, Error> {
        lasso.solve(penalties[place] / rows, TOLERANCE, &|| go_on(place).is_ok());
        go_on(place)?;
        Ok(lasso.deviance().map(|(deviance, edges)| Scored {
            place,
            deviance: rows * deviance,
            edges,
        }))
    };
    let candidate = |scored: &Scored| Candidate {
        penalty: penalties[scored.place],
        score: scored.deviance + price * scored.edges as f64,
    };

    let (mut ends, mut candidates, mut cut_short) = (Vec::new(), Vec::new(), false);
    for place in (0..penalties.len()).step_by(stride) {
        let Some(scored) = solve(place)? else {
            cut_short = true;
            break;
        };
        candidates.push(candidate(&scored));
        let is_hopeless = least(floor, scored.edges) > candidates[best(&candidates)].score;
        ends.push(scored);
        if (is_hopeless && stride > 1) || candidates.len() - best(&candidates) > patience {
            break;
        }
    }
    for stretch in ends.windows(2) {
        let (mut edges, deviance) = (stretch[0].edges, stretch[1].deviance);
        for place in stretch[0].place + 1..stretch[1].place {
            if least(deviance, edges) > candidates[best(&candidates)].score {
                break;
            }
            if let Some(scored) = solve(place)? {
                candidates.push(candidate(&scored));
                edges = scored.edges;
            }
        }
    }
    candidates.sort_by(|a, b| b.penalty.total_cmp(&a.penalty));
    if candidates.is_empty() {
        let solution = walk.solve(penalties[0])?;
        return Err(walk.failure(solution));
    }
    let passes = candidates.len();
    walk.problem.graphical = Some(lasso);
    Ok(Search {
        candidates,
        passes,
        warning: None,
        cut_short,
    })
}
