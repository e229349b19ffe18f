//! Measuring how far a network's edges can be trusted.

use std::ops::ControlFlow;

use bregman_core::Samples;
use bregman_estimators::{Bootstrap, Estimator, Fit};
use bregman_io::wording::{count, quoted, some_of};
use bregman_io::{Message, Run, Within};

use crate::data::Data;
use crate::families::Family;
use crate::outcome::{EdgeErrors, Stability};
use crate::report::FitReport;
use crate::{Error, Result};

/// The standard errors of the edges.
///
/// A fit that has none is still worth having, so the reason joins the report's warnings.
pub fn errors<M: Family>(
    estimator: &Estimator<M>,
    fit: &Fit<M>,
    data: &Data,
    report: &mut FitReport,
) -> Result<Option<EdgeErrors>> {
    let names = data.variables.names();
    let uncertainty = match estimator.uncertainty(fit, &data.samples) {
        Err(refusal) if !fit.converged() => {
            report.warnings.push(refusal.to_string());
            return Ok(None);
        }
        found => found
            .map_err(Error::from)
            .within(Message::option("errors"))?,
    };
    if let unsupported @ [_, ..] = uncertainty.unsupported() {
        let pair =
            |&(i, j): &(usize, usize)| format!("{} with {}", quoted(&names[i]), quoted(&names[j]));
        report.warnings.push(format!(
            "no standard error for {}, where some combination of two columns' values never \
             occurs: {}",
            count(unsupported.len(), "edge"),
            some_of(unsupported.iter().map(pair)),
        ));
    }
    let weights = |model: &M| model.network(&data.variables).weights();
    let estimates = uncertainty.derived(fit.model(), weights)?;
    Ok(Some(EdgeErrors::new(names.len(), &estimates)))
}

/// How the edges vary over resamples, if the fit is an estimate. `refit` takes rows and a seed.
///
/// What happened to the resamples joins the report.
pub fn bootstrap<M: Family>(
    resamples: usize,
    refit: impl Fn(&Samples, u64) -> Result<Fit<M>> + Sync,
    data: &Data,
    report: &mut FitReport,
    run: &Run,
) -> Result<Option<Stability>> {
    if !report.converged {
        (report.warnings).push("no bootstrap was run, since the fit is not an estimate".into());
        return Ok(None);
    }
    let monitor = run.monitor();
    let bootstrap = Bootstrap::new(resamples)
        .seed(run.seed)
        .on_progress(move |done| {
            let reported = monitor.report("resampling", done, Some(resamples));
            reported.map_or(ControlFlow::Break(()), ControlFlow::Continue)
        });
    let weights = |rows: &Samples, seed| -> Result<Vec<f64>> {
        let model = refit(rows, seed)?.into_converged()?;
        Ok(model.network(&data.variables).weights())
    };
    let found = bootstrap.run(&data.samples, weights).map_err(Error::from);
    let found = found.within(Message::option("bootstrap"))?;
    report.detail("resamples_fitted", found.fitted);
    report.detail("resamples_failed", found.failed);
    report.detail("resamples_lacking_a_level", found.lacking);
    report.warnings.extend(found.first_failure.map(|cause| {
        format!(
            "{} of {} could not be fitted and were left out, so the intervals may be too narrow; \
             the first said: {cause}",
            found.failed,
            count(resamples, "resample")
        )
    }));
    Ok(Some(Stability::new(
        data.samples.columns(),
        &found.statistics,
    )))
}
