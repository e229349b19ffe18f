use bregman_core::{Model, Objective, Warning, check};
use rayon::prelude::*;

use super::grid::Grid;
use super::outcome::Candidate;
use super::splits::{Part, Splits};
use super::walk::{Axis, Search, Walk, is_usable};
use crate::{Error, Stop};

/// A walk on the rows outside one fold, and the loss on those inside it.
struct Fold<M> {
    walk: Walk<M>,
    held_out: Box<dyn Objective>,
    weight: f64,
    /// What turns a penalty for all the rows into one for this walk.
    factor: f64,
}

/// Why a fold has no score at a penalty.
enum Miss {
    Cancelled(Error),
    Failed(Error),
}

impl<M: Model + Clone> Fold<M> {
    fn new(axis: Axis, model: &M, (train, test): (Part<M>, Part<M>)) -> Result<Self, Error> {
        let walk = Walk::new(&train.estimator, axis, model.clone(), &train.rows)?;
        let mut held_out = test.held_out(&walk.problem.model)?;
        held_out.allow_rough(walk.may_be_rough());
        let (seen, weight) = (train.rows.total_weight(), test.rows.total_weight());
        let factor = match axis {
            // The same threshold on the mean gradient, so that the grids start together.
            Axis::L1 => seen / (seen + weight),
            // The same prior.
            Axis::L2 => 1.0,
        };
        Ok(Self {
            walk,
            held_out,
            weight,
            factor,
        })
    }

    /// The held-out loss per unit of row weight.
    fn score(&mut self, penalty: f64) -> Result<f64, Miss> {
        let solution = self
            .walk
            .solve_to_rank(self.factor * penalty)
            .map_err(Miss::Failed)?;
        if solution.stop == Stop::Cancelled {
            return Err(Miss::Cancelled(self.walk.failure(solution)));
        } else if !is_usable(&solution) {
            return Err(Miss::Failed(self.walk.failure(solution)));
        }
        let point = &self.walk.problem.point;
        let value = self.held_out.evaluate(point, &mut vec![0.0; point.len()]);
        check::finite("the held-out loss", value).map_err(|error| Miss::Failed(error.into()))
    }
}

/// Scores a grid on folds that advance together.
///
/// A fold that fails at the strongest penalty is left out. One that fails later ends the search,
/// since scores on different rows cannot be compared. `fixed` is how many parameters the whole of
/// the data leaves undetermined: a fold with more lacks some level.
pub(super) fn search<M: Model + Clone>(
    axis: Axis,
    (model, fixed): (&M, usize),
    folds: &Splits<'_, M>,
    grid: &Grid,
) -> Result<Search, Error> {
    let start = |split| {
        let mut fold = Fold::new(axis, model, split).map_err(Miss::Failed)?;
        let score = fold.score(grid.penalties[0])?;
        Ok((fold, score))
    };
    let splits: Vec<_> = folds.pairs().collect();
    let count = splits.len();
    let (mut live, mut scores, mut cause) = (Vec::new(), Vec::new(), None);
    for started in splits.into_par_iter().map(start).collect::<Vec<_>>() {
        match started {
            Ok((fold, score)) => {
                live.push(fold);
                scores.push(score);
            }
            Err(Miss::Cancelled(error)) => return Err(error),
            Err(Miss::Failed(error)) => cause = cause.or(Some(error)),
        }
    }
    if let Some(cause) = cause.filter(|_| live.is_empty()) {
        return Err(Error::NoUsableFold {
            folds: count,
            cause: Box::new(cause),
        });
    }

    let weights: Vec<f64> = live.iter().map(|fold| fold.weight).collect();
    let total: f64 = weights.iter().sum();
    let candidate = |penalty, scores: &[f64]| Candidate {
        penalty,
        score: scores
            .iter()
            .zip(&weights)
            .map(|(score, weight)| score * weight / total)
            .sum(),
    };
    let mut candidates = vec![candidate(grid.penalties[0], &scores)];
    let mut cut_short = false;
    while !cut_short && let Some(penalty) = grid.after(&candidates) {
        let found: Vec<_> = live
            .par_iter_mut()
            .map(|fold| fold.score(penalty))
            .collect();
        scores.clear();
        for score in found {
            match score {
                Ok(score) => scores.push(score),
                Err(Miss::Cancelled(error)) => return Err(error),
                Err(Miss::Failed(_)) => cut_short = true,
            }
        }
        candidates.extend((!cut_short).then(|| candidate(penalty, &scores)));
    }

    let lacks_level = |fold: &&Fold<M>| fold.walk.problem.objective.fixed.len() > fixed;
    let (lacking, failed) = (live.iter().filter(lacks_level).count(), count - live.len());
    Ok(Search {
        candidates,
        passes: live.iter().map(|fold| fold.walk.passes).sum(),
        warning: (lacking + failed > 0).then_some(Warning::DegenerateFolds {
            lacking,
            failed,
            folds: count,
        }),
        cut_short,
    })
}
