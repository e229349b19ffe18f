//! Restarts, and the choice among them.

use rayon::prelude::*;

use super::diagnose::diverging;
use super::solver::Run;
use crate::error::Error;

/// A squared relative error that is rounding, in `f32` data too.
pub(super) const EXACT: f64 = 1e-13;

/// Starts that run side by side before agreement is checked.
pub(super) const ROUND: usize = 4;

/// The best run, and how it was found.
pub(super) struct Found {
    pub best: Run,
    pub starts: usize,
    pub agreeing: usize,
}

impl Found {
    pub(super) fn one(best: Run) -> Self {
        Self {
            best,
            starts: 1,
            agreeing: 1,
        }
    }

    /// Keeps the better, and counts the starts of both.
    pub(super) fn merge(self, other: Self) -> Self {
        let (winner, loser) = if merit(&other.best) < merit(&self.best) {
            (other, self)
        } else {
            (self, other)
        };
        let (ours, theirs) = (&winner.best.cp, &loser.best.cp);
        let agree = ours
            .matching(theirs)
            .is_ok_and(|matching| matching.worst() > 0.99);
        Self {
            starts: winner.starts + loser.starts,
            agreeing: winner.agreeing + if agree { loser.agreeing } else { 0 },
            best: winner.best,
        }
    }

    fn is_exact(&self) -> bool {
        self.best.loss + self.best.rounding <= 10.0 * EXACT && diverging(&self.best.cp).is_empty()
    }
}

/// Lower is better. A run that has no minimum to show must be clearly ahead to win.
fn merit(run: &Run) -> f64 {
    let sound = run.converged && diverging(&run.cp).is_empty();
    let loss = run.loss.max(EXACT) + run.rounding;
    if sound { loss } else { loss * 1.002 }
}

/// Calls `run(rank, start)` in rounds until two starts agree on the best model.
///
/// `floor` is a lower bound on the tensor's rank, given if an exact fit is possible. An exact fit
/// with spare components is arbitrary, so then the result has the least rank found to be exact.
pub(super) fn search(
    rank: usize,
    floor: Option<usize>,
    max_starts: usize,
    run: impl Fn(usize, usize) -> Result<Run, Error> + Sync,
) -> Result<Found, Error> {
    let Some(mut low) = floor.filter(|&floor| floor < rank) else {
        return restart(rank, max_starts, &run);
    };
    let probe = |rank| restart(rank, max_starts.min(ROUND), &run);
    let least = probe(low)?;
    if least.is_exact() {
        return Ok(least);
    }
    let (mut found, mut high) = (restart(rank, max_starts, &run)?, rank);
    // The next rank down comes first: when the rank asked for is right, that settles it.
    let mut next = high - 1;
    while found.is_exact() && next > low {
        let fewer = probe(next)?;
        if fewer.is_exact() {
            (found, high) = (fewer, next);
        } else {
            low = next;
        }
        next = low.midpoint(high);
    }
    Ok(found)
}

fn restart(
    rank: usize,
    max_starts: usize,
    run: &(impl Fn(usize, usize) -> Result<Run, Error> + Sync),
) -> Result<Found, Error> {
    let mut found: Option<Found> = None;
    for first in (0..max_starts).step_by(ROUND) {
        let round = (first..max_starts.min(first + ROUND)).into_par_iter();
        let mut runs = round
            .map(|start| run(rank, start))
            .collect::<Result<Vec<Run>, Error>>()?;
        runs.retain(|run| run.loss.is_finite());
        runs.sort_by(|a, b| merit(a).total_cmp(&merit(b)));
        // Components that fit noise never agree, and more starts would only fit more of it.
        let is_settled = runs.len() == ROUND && runs.iter().all(|run| run.idle);
        found = found
            .into_iter()
            .chain(runs.into_iter().map(Found::one))
            .reduce(Found::merge);
        if is_settled
            || found.as_ref().is_some_and(|found| {
                found.is_exact() || (found.agreeing > 1 && found.best.converged)
            })
        {
            break;
        }
    }
    found.ok_or(Error::Overflow)
}
