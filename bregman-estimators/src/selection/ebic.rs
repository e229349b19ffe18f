use std::ops::Range;

use bregman_core::kernel::simd::dot;
use bregman_core::{Domain, Layout, Model, Role, Samples};

use super::dispersion;
use super::grid::Grid;
use super::outcome::{Candidate, best};
use super::walk::{Search, Walk, is_usable};
use crate::fitting::{Estimator, Problem};
use crate::{Error, Stop};

/// The dispersion is measured again when the loss has changed by this share.
const STALE: f64 = 0.05;

/// A search ends once a step buys under half of its price, with the score above the best by the
/// price of this many parameters. The fits past that are the densest, and cost the most.
const HOPELESS: f64 = 100.0;

/// What EBIC charges for the groups that are not zero.
struct Prices {
    rows: f64,
    columns: usize,
    /// Each column's number of states, if the rows are discrete.
    levels: Vec<usize>,
    per_group: f64,
}

impl Prices {
    /// Each group pays ln N a parameter and its share of the search, times (N/(N − d − 2))² for a
    /// column with d neighbours. One factor is the small-sample correction of Hurvich and Tsai
    /// (Biometrika 76, 1989): a regression on nearly as many columns as rows fits noise perfectly.
    /// The other undoes the shrinking of its residuals, from which φ is measured.
    fn of(&self, layout: &Layout, point: &[f64]) -> f64 {
        let [mut neighbours, mut prices] = [(); 2].map(|()| vec![0.0; self.columns]);
        for group in layout.groups().filter(|group| group.role.is_penalised()) {
            let entries = &point[group.range];
            let mut size = entries.iter().filter(|&&x| x != 0.0).count();
            if size == 0 {
                continue;
            }
            // The fields absorb one row and one column of a block that has every pair of states.
            if let Role::Coupling(i, j) = group.role
                && let (Some(&a), Some(&b)) = (self.levels.get(i), self.levels.get(j))
                && entries.len() == a * b
            {
                size = size.min((a - 1) * (b - 1));
            }
            let size = size as f64;
            let price = size * self.rows.ln().max(0.0) + self.per_group;
            let mut charge = |column: usize, predictors: f64, share: f64| {
                neighbours[column] += predictors;
                prices[column] += share * price;
            };
            if let Role::Coupling(i, j) = group.role {
                // A block of q × q parameters adds q predictors to each of its columns.
                charge(i, size.sqrt(), 0.5);
                charge(j, size.sqrt(), 0.5);
            } else {
                let share = (self.columns as f64).recip();
                (0..self.columns).for_each(|column| charge(column, share * size, share));
            }
        }
        let charged = prices.iter().zip(neighbours).filter(|(_, d)| *d > 0.0);
        charged
            .map(|(price, d)| price * (self.rows / (self.rows - d - 2.0).max(0.0)).powi(2))
            .sum()
    }
}

/// Holds at zero every group that would not pay its own price, even if it were not shrunken.
///
/// EBIC scores the shrunken fit, so it lets in faint edges to shrink the strong ones less. Freed of
/// the penalty λ, a group of norm w would save N·(λ + h·w)²/(φ·h), for the curvature h. The
/// statistics must be standardised, so that one h serves all.
fn prune<M: Model + Clone>(
    problem: &mut Problem<M>,
    prices: &Prices,
    (penalty, dispersion): (f64, f64),
) {
    let (point, lambda) = (problem.point.clone(), penalty / prices.rows);
    let norm = |group: &Range<usize>| dot(&point[group.clone()], &point[group.clone()]).sqrt();
    let mut groups = problem.lasso().groups;
    groups.sort_by(|a, b| norm(a).total_cmp(&norm(b)));
    let active = &groups[groups.partition_point(|group| norm(group) == 0.0)..];
    // Without the weaker half the loss rises by λ·w + h·w²/2 for each, and a little for their overlap.
    let (weaker, loss) = (&active[..active.len().div_ceil(2)], problem.loss());
    (weaker.iter()).for_each(|group| problem.point[group.clone()].fill(0.0));
    let [sum, squares] = [1, 2].map(|k| weaker.iter().map(|it| norm(it).powi(k)).sum::<f64>());
    let curvature = 2.0 * (problem.loss() - loss - lambda * sum) / squares;
    problem.point.copy_from_slice(&point);
    if !(curvature.is_normal() && curvature > 0.0) {
        return;
    }
    let mut fixed = problem.objective.fixed.to_vec();
    for group in groups {
        let gain = prices.rows * (lambda + curvature * norm(&group)).powi(2);
        let price = group.len() as f64 * prices.rows.ln().max(0.0) + prices.per_group;
        if norm(&group) == 0.0 || gain < price * dispersion * curvature {
            problem.point[group.clone()].fill(0.0);
            fixed.extend(group);
        }
    }
    (problem.objective.fixed, problem.descent) = (fixed.into(), None);
}

/// Scores a grid by 2·(summed loss)/φ plus the [`Prices`] of what is not zero.
///
/// The dispersion φ can grow as the model sharpens, as in score matching, where the loss falls
/// without bound. So each fall of the loss is divided by the φ of its own part of the path.
/// It never counts as less than at the start: a fit to noise makes the rows' gradients small, and
/// would be rewarded for it twice. The walk is left at the best point.
pub(super) fn search<M: Model + Clone>(
    estimator: &Estimator<M>,
    walk: &mut Walk<M>,
    data: &Samples,
    gamma: f64,
    grid: &Grid,
) -> Result<Search, Error> {
    let (lasso, total) = (walk.problem.lasso(), data.total_weight());
    let prices = Prices {
        rows: total,
        columns: data.columns(),
        levels: data.domain().levels(),
        per_group: 2.0 * gamma * (lasso.groups.len().max(1) as f64).ln(),
    };
    let (mut candidates, mut best_point) = (Vec::new(), walk.problem.point.clone());
    let (mut dispersion, mut least, mut measured_at) = (1.0, None, None);
    let (mut deviance, mut last_loss, mut cut_short) = (0.0, 0.0, false);
    let mut at_best = (0.0, dispersion);
    while let Some(penalty) = grid.after(&candidates) {
        // The winner is solved again in full.
        let solution = walk.solve_to_rank(penalty)?;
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
            let measured: f64 = measured.unwrap_or(dispersion);
            dispersion = measured.max(*least.get_or_insert(measured));
            measured_at = Some(loss);
        }
        let gain = 2.0 * total * (last_loss - loss) / dispersion;
        deviance -= gain;
        last_loss = loss;
        let score = deviance + prices.of(&walk.problem.objective.layout, &walk.problem.point);
        // Some column has as many neighbours as the rows can tell apart.
        if !score.is_finite() && !first {
            break;
        }
        let rise = (candidates.last()).map_or(0.0, |last: &Candidate| score - last.score);
        candidates.push(Candidate { penalty, score });
        let excess = score - candidates[best(&candidates)].score;
        if !grid.is_given()
            && rise > gain
            && excess > HOPELESS * (total.ln().max(1.0) + prices.per_group)
        {
            break;
        }
        if best(&candidates) + 1 == candidates.len() {
            best_point.copy_from_slice(&walk.problem.point);
            at_best = (penalty, dispersion);
        }
    }
    walk.problem.point = best_point;
    if matches!(data.domain(), Domain::Mixed(_)) {
        prune(&mut walk.problem, &prices, at_best);
    }
    Ok(Search {
        candidates,
        passes: 0,
        warning: None,
        cut_short,
    })
}
