//! Each regression's choice of its own L1 strength, by its loss on held-out rows.

use bregman_core::kernel::simd::add_scaled;
use bregman_core::shared::sites::SiteRows;
use bregman_core::{Folds, Warning};
use rayon::prelude::*;

use super::design::Margins;
use super::ensemble::{Converge, Ensemble, Setting};
use crate::Stop;

/// How many strengths may follow a regression's best before its search ends.
const PATIENCE: usize = 8;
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
    /// For each regression, its place in its grid.
    pub positions: Vec<usize>,
    pub stop: Stop,
    pub passes: usize,
    pub warning: Option<Warning>,
}

/// Walks down `grids`, one for each regression. Unless `exhaustive`, it stops past the best.
pub(super) fn choose(
    folds: &Folds,
    margins: &Margins,
    (grids, exhaustive): (&[Vec<f64>], bool),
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
    let (mut positions, mut least) = (vec![0; n], vec![f64::INFINITY; n]);
    let mut stop = Stop::Converged;
    for (step, _) in grids[0].iter().enumerate() {
        let hopeful = |site: usize| exhaustive || step - positions[site] <= PATIENCE;
        let live: Vec<bool> = (0..n).map(hopeful).collect();
        if !live.contains(&true) || !stop.is_converged() {
            break;
        }
        let advance = |fold: &mut Fold| {
            let plan = |site: usize| Converge {
                strength: grids[site][step],
                tolerance: if live[site] {
                    fold.tolerances[site]
                } else {
                    f64::INFINITY
                },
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
        for site in (0..n).filter(|&site| live[site]) {
            if scores[site] < least[site] {
                (positions[site], least[site]) = (step, scores[site]);
            }
        }
    }
    let lacking = folds.iter().filter(|fold| fold.lacks_level).count();
    Choice {
        positions,
        stop,
        passes: folds.iter().map(|fold| fold.ensemble.passes).sum(),
        warning: (lacking > 0).then_some(Warning::DegenerateFolds {
            lacking,
            failed: 0,
            folds: folds.len(),
        }),
    }
}
