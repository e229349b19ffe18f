//! Each regression's choice of its own L1 strength, by its loss on held-out rows.

use bregman_core::kernel::simd::add_scaled;
use bregman_core::shared::sites::SiteRows;
use bregman_core::{Folds, Warning};
use rayon::prelude::*;

use super::design::Margins;
use super::ensemble::{Converge, Ensemble, Setting};
use crate::Stop;
use crate::selection::{Candidate, Grid, best};

/// Folds are solved until each gradient is this small against its standard error.
const PRECISION: f64 = 0.02;

struct Fold {
    ensemble: Ensemble,
    held_out: SiteRows,
    held_out_weight: f64,
    /// For each regression, a gradient that is small enough.
    tolerances: Vec<f64>,
    lacks_level: bool,
}

/// What the folds found.
pub(super) struct Choice {
    /// Each regression's best strength.
    pub strengths: Vec<f64>,
    pub stop: Stop,
    pub passes: usize,
    pub warning: Option<Warning>,
}

/// Walks down `grids`, one for each regression, all in the same passes.
pub(super) fn choose(
    folds: &Folds,
    margins: &Margins,
    grids: &[Grid],
    setting: &Setting<'_>,
) -> Choice {
    let n = grids.len();
    let start = |(train, test)| {
        let own = Margins::new(&train);
        let error = |site| own.deviation(site) / train.total_weight().sqrt();
        Fold {
            ensemble: Ensemble::new(&train, &own, setting),
            held_out: SiteRows::new(&test),
            held_out_weight: test.total_weight(),
            tolerances: (0..n)
                .map(|site| (PRECISION * error(site)).max(setting.solver.tolerance))
                .collect(),
            lacks_level: (0..n).any(|column| margins.varies(column) && !own.varies(column)),
        }
    };
    let mut folds: Vec<Fold> = folds.splits().map(start).collect();
    let (mut scored, mut stop) = (vec![Vec::new(); n], Stop::Converged);
    while stop.is_converged() {
        let next: Vec<Option<f64>> = (0..n)
            .map(|site| grids[site].after(&scored[site]))
            .collect();
        if next.iter().all(Option::is_none) {
            break;
        }
        let advance = |fold: &mut Fold| {
            // A regression whose search is over stays where it is.
            let plan = |site: usize| Converge {
                strength: next[site].unwrap_or_default(),
                tolerance: next[site].map_or(f64::INFINITY, |_| fold.tolerances[site]),
            };
            let stop = fold
                .ensemble
                .run(&mut Vec::from_iter((0..n).map(plan)), setting);
            (
                stop,
                fold.held_out_weight,
                fold.ensemble.losses_on(&fold.held_out, setting.loss),
            )
        };
        let mut scores = vec![0.0; n];
        for (ended, weight, losses) in folds.par_iter_mut().map(advance).collect::<Vec<_>>() {
            add_scaled(&mut scores, weight, &losses);
            stop = if stop.is_converged() { ended } else { stop };
        }
        for ((scored, penalty), score) in scored.iter_mut().zip(next).zip(scores) {
            // A loss that is not a number is the worst, whatever its sign.
            let score = score.min(f64::INFINITY);
            scored.extend(penalty.map(|penalty| Candidate { penalty, score }));
        }
    }
    let lacking = folds.iter().filter(|fold| fold.lacks_level).count();
    Choice {
        strengths: scored
            .iter()
            .map(|scored| scored[best(scored)].penalty)
            .collect(),
        stop,
        passes: folds.iter().map(|fold| fold.ensemble.passes).sum(),
        warning: (lacking > 0).then_some(Warning::DegenerateFolds {
            lacking,
            failed: 0,
            folds: folds.len(),
        }),
    }
}
