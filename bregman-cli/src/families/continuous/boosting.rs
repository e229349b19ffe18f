//! `--boost`: fitting experts a few at a time.

use anyhow::{Result, ensure};
use bregman_core::{Additive, Folds, Samples};
use bregman_estimators::{Boosting, Fit};

use super::estimator;
use crate::context::{Context, UsageError};
use crate::model::{FitOptions, FitReport, MethodName, Penalty};

/// `--early-stop` holds out one of this many folds.
const FOLDS: usize = 5;

/// Fits `step` experts at a time, and writes the options' defaults back.
pub fn fit<M: Additive + 'static>(
    start: M,
    step: usize,
    (data, names): (&Samples, &[String]),
    options: &mut FitOptions,
    context: &Context,
) -> Result<(Fit<M>, FitReport)> {
    options.method.get_or_insert(MethodName::Nce);
    options.check()?;
    let refusal = || {
        UsageError("--boost takes no --l1, --gamma or --folds, and only a number for --l2".into())
    };
    let l2 = options
        .l2
        .get_or_insert(Penalty::NONE)
        .fixed()
        .ok_or_else(refusal)?;
    ensure!(
        options.l1.is_none() && options.gamma.is_none() && options.folds.is_none(),
        refusal()
    );
    let nu = options.nu_or_default();
    // Every noise row is kept, with its weight and a few log-densities.
    let bytes = 8.0 * (nu * data.total_weight() + data.len() as f64) * (2 * names.len() + 6) as f64;
    context
        .memory
        .check(bytes, "boosting, which keeps its noise rows (see --nu),")?;

    let (training, held_out) = if options.early_stop {
        let (training, held_out) = Folds::new(data, FOLDS, context.seed)?.hold_out();
        (training, Some(held_out))
    } else {
        (data.clone(), None)
    };
    let boosting = Boosting::new(estimator::noise(options, &training, names, context.seed)?)
        .generator(options.generator_or("logistic"))
        .nu(nu)
        .step(step)
        .refit(options.refit)
        .l2(l2)
        .solver(options.solver(context))
        .seed(context.seed);
    let boosting = held_out.into_iter().fold(boosting, Boosting::held_out);
    let boosted = boosting.fit(start, &training)?;
    let mut report = FitReport::new(boosted.fit(), data, names);
    report
        .details
        .insert("stages".into(), boosted.stages().len().into());
    Ok((boosted.into_fit(), report))
}
