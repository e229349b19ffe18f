//! Whether a fitted model is like its data, and what to do if it is not.

use bregman_core::Samples;
use bregman_estimators::Mismatch;
use bregman_io::{Run, message};

use crate::Result;
use crate::data::Data;
use crate::families::{Family, Support};
use crate::outcome::Outcome;
use crate::plan::Plan;
use crate::report::FitReport;

/// Notes in the report whether a model of a table is grossly unlike its complete `rows`.
pub fn screen<M: Family>(
    model: &M,
    (plan, data): (&Plan, &Data),
    rows: &Samples,
    report: &mut FitReport,
    run: &Run,
) -> Result<()> {
    if plan.is_checked && report.converged {
        let describe = |mismatch: Mismatch| mismatch.with_names(data.variables.names());
        report.mismatch = M::Support::mismatch(model, rows, run)?.map(describe);
    }
    Ok(())
}

/// Fits by the plan, and then by a method that sees the whole of the model if that is unlike its
/// data and the user left the method open.
pub fn mended(
    plan: &Plan,
    data: &Data,
    run: &Run,
    fit: impl Fn(&Plan) -> Result<Outcome>,
) -> Result<Outcome> {
    let first = fit(plan)?;
    let (Some(mismatch), Some(next)) = (first.meta.report.mismatch.clone(), plan.fallback()) else {
        return Ok(first);
    };
    let other = match next.method.draws_noise() {
        true => "noise-contrastive estimation",
        false => "maximum likelihood",
    };
    if let Err(error) = next.check_memory(data, run) {
        run.warn(format!("the fit cannot go on to {other}: {error}"));
        return Ok(first);
    }
    let method = plan.method;
    run.notice(message!(
        "by {method}, {mismatch}, so the fit goes on to {other}; " method="{method}"
        " keeps the first estimate"
    ));
    drop(first);
    let mut outcome = fit(&next)?;
    (outcome.meta.report).detail("instead_of", format!("{method}, by which {mismatch}"));
    Ok(outcome)
}
