//! Fitting experts a few at a time.

use bregman_core::{Additive, Folds, Footprint};
use bregman_estimators::{Boosting, Fit, Solver};
use bregman_noise::Bernoulli;

use crate::Result;
use crate::methods::{Setup, noise};
use crate::report::FitReport;
use crate::settings::Choices;

/// Stopping early holds out one of this many folds.
const FOLDS: usize = 5;

/// The peak bytes of [`fit`], given the footprint of any number of experts.
pub fn memory(step: usize, choices: &Choices, footprint: impl Fn(usize) -> Footprint) -> f64 {
    let whole = footprint(choices.experts);
    let stage = footprint(if choices.refit {
        choices.experts
    } else {
        step.min(choices.experts)
    });
    let split = if choices.early_stop {
        whole.workload.bytes()
    } else {
        0.0
    };
    // The estimate does not look at the noise.
    let solver = Solver::new().max_passes(choices.max_passes);
    split
        + Boosting::new(Bernoulli::fair(1))
            .nu(choices.nu)
            .solver(solver)
            .memory(&whole, &stage)
}

/// Fits `step` experts at a time.
pub fn fit<M: Additive + 'static>(
    start: M,
    step: usize,
    setup: &mut Setup,
) -> Result<(Fit<M>, FitReport)> {
    let (choices, rows, run) = (setup.choices, setup.rows, setup.run);

    let (training, held_out) = if choices.early_stop {
        let (training, held_out) = Folds::new(rows, FOLDS, run.seed)?.hold_out();
        (training, Some(held_out))
    } else {
        (rows.clone(), None)
    };
    let boosting = Boosting::new(noise::fit(&training, setup)?)
        .generator(choices.generator.generator.clone())
        .nu(choices.nu)
        .step(step)
        .refit(choices.refit)
        .l2(choices.l2.or_zero())
        .solver(choices.solver(run))
        .seed(run.seed);
    let boosting = held_out.into_iter().fold(boosting, Boosting::held_out);
    let boosted = boosting.fit(start, &training)?;
    let mut report = FitReport::new(boosted.fit(), &training, setup.names);
    if rows.total_weight() == rows.len() as f64 {
        // The folds have merged equal rows, each of which was fitted.
        report.rows = training.total_weight().round() as usize;
    }
    report.detail("stages", boosted.stages().len());
    Ok((boosted.into_fit(), report))
}
