//! Fitting experts a few at a time.

use bregman_core::{Additive, Folds};
use bregman_estimators::{Boosting, Fit};
use bregman_io::message;

use crate::Result;
use crate::methods::{Setup, noise};
use crate::report::FitReport;

/// Stopping early holds out one of this many folds.
const FOLDS: usize = 5;

/// Fits `step` experts at a time.
pub fn fit<M: Additive + 'static>(
    start: M,
    step: usize,
    setup: &mut Setup,
) -> Result<(Fit<M>, FitReport)> {
    let (choices, rows, run) = (setup.choices, setup.rows, setup.run);
    // Every noise row is kept, with its weight and a few log-densities.
    let kept = choices.nu * rows.total_weight() + rows.len() as f64;
    let job = message!("boosting, which keeps its noise rows (see " nu "),");
    (run.memory).check(8.0 * kept * (2 * rows.columns() + 6) as f64, job)?;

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
