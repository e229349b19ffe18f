//! Measuring how far a network's edges can be trusted.

use bregman_core::Samples;
use bregman_core::kernel::pairs;
use bregman_estimators::{Bootstrap, EdgeTests, Estimator, Fit, Imputation, Resampled, Untested};
use bregman_io::wording::{count, quoted, some_of};
use bregman_io::{Message, Run, Within, message};

use crate::data::Data;
use crate::edges::Network;
use crate::families::Family;
use crate::outcome::nodes::{Nodes, centralities, distances};
use crate::outcome::{EdgeErrors, Stability};
use crate::report::FitReport;
use crate::{Error, Result};

/// More resamples than anyone would draw.
const HOPELESS: usize = 100_000;

/// Refuses weights from which errors, intervals and rankings would be wrong.
pub fn check_weights(rows: &Samples) -> Result<()> {
    let explain = |error: bregman_core::Error| {
        let advice = message!("{error}; give survey weights with " sampling_weights);
        bregman_io::Error::from(error).reworded(|_| advice)
    };
    Ok(rows.check_counts().map_err(explain)?)
}

/// The tests of the edges.
///
/// A fit that has none is still worth having, so the reason joins the report's warnings.
pub fn errors<M: Family>(
    estimator: &Estimator<M>,
    fit: &Fit<M>,
    (data, imputation): (&Data, Option<&Imputation>),
    report: &mut FitReport,
) -> Result<Option<EdgeErrors>> {
    let names = data.variables.names();
    let Some(test_edges) = M::TEST_EDGES else {
        return Ok(None);
    };
    let tests = match test_edges(estimator, fit, &data.samples, imputation) {
        Err(refusal) if !fit.converged() => {
            report.warnings.push(refusal.to_string());
            return Ok(None);
        }
        found => found.within(Message::option("errors"))?,
    };
    report.warnings.extend(untested(&tests, names));
    Ok(Some(EdgeErrors::new(names.len(), &tests.edges)))
}

/// A warning for each reason why some edges have no test.
fn untested(tests: &EdgeTests, names: &[String]) -> Vec<String> {
    let mut reasons = Vec::new();
    for &(_, reason) in &tests.untested {
        // The fit has named the constant columns.
        if reason != Untested::ConstantColumn && !reasons.contains(&reason) {
            reasons.push(reason);
        }
    }
    let warning = |reason: Untested| {
        let edges = Vec::from_iter(tests.untested.iter().filter(|edge| edge.1 == reason));
        let named = (edges.iter())
            .map(|((i, j), _)| format!("{} with {}", quoted(&names[*i]), quoted(&names[*j])));
        let (many, named) = (count(edges.len(), "edge"), some_of(named));
        format!("no standard error for {many}, where {reason}: {named}")
    };
    reasons.into_iter().map(warning).collect()
}

/// Fits other rows with a seed, as the plan says.
pub type Refit<'a> = dyn Fn(&Samples, u64) -> Result<Network> + Sync + 'a;

/// How the edges vary over resamples, if the fit is an estimate.
///
/// What happened to the resamples joins the report, and the centralities' intervals join `nodes`.
pub fn bootstrap(
    resamples: usize,
    (estimate, refit): (&Network, &Refit),
    data: &Data,
    (report, nodes): (&mut FitReport, &mut Nodes),
    run: &Run,
) -> Result<Option<Stability>> {
    if !report.converged {
        (report.warnings).push("no bootstrap was run, since the fit is not an estimate".into());
        return Ok(None);
    }
    let bootstrap = Bootstrap::new(resamples)
        .seed(run.seed)
        .gaps(data.gaps.is_some())
        .monitor(run.dispatching_monitor());
    let weights = |rows: &Samples, seed| -> Result<Vec<f64>> {
        let network = refit(rows, seed)?;
        let of_nodes = centralities(&network, &nodes.groups)?
            .into_iter()
            .chain(distances([&network, estimate], &nodes.groups)?)
            .flat_map(|it| it.1);
        Ok(network.weights().into_iter().chain(of_nodes).collect())
    };
    let found = bootstrap.run(&data.samples, weights).map_err(Error::from);
    let mut found = found.within(Message::option("bootstrap"))?;
    describe(&found, data.variables.names(), report);
    let n = data.samples.columns();
    let of_nodes = found.statistics.split_off(pairs::count(n));
    if data.variables.sites.is_none() {
        let (own, apart) = of_nodes.split_at(of_nodes.len() / 2);
        let each = own.chunks(n).zip(apart.chunks(n));
        for ((name, values), (own, apart)) in
            centralities(estimate, &nodes.groups)?.into_iter().zip(each)
        {
            nodes.add_intervals(name, &values, own, apart);
        }
    }
    for ((i, j), edge) in pairs::all(n).zip(&mut found.statistics) {
        if [i, j]
            .iter()
            .any(|end| found.degenerate.binary_search(end).is_ok())
        {
            (edge.lower, edge.upper) = (f64::NAN, f64::NAN);
        }
    }
    Ok(Some(Stability::new(n, &found.statistics)))
}

fn describe(found: &Resampled, names: &[String], report: &mut FitReport) {
    report.detail("resamples_fitted", found.fitted);
    report.detail("resamples_failed", found.failed);
    report.detail("resamples_lacking_a_level", found.lacking);
    let drawn = count(found.fitted + found.failed, "resample");
    if let Some(cause) = &found.first_failure {
        report.warnings.push(format!(
            "{} of {drawn} could not be fitted and were left out, so the intervals may be too \
             narrow; the first said: {cause}",
            found.failed
        ));
    }
    if found.fitted < found.needed && found.needed > HOPELESS {
        let warning =
            "no bootstrap intervals, since there are too few independent rows or clusters";
        report.warnings.push(warning.into());
    } else if found.fitted < found.needed {
        report.warnings.push(format!(
            "no bootstrap intervals, which need at least {} fitted resamples, not {}",
            found.needed, found.fitted
        ));
    }
    if !found.degenerate.is_empty() {
        let named = |&k: &usize| format!("{} in {}", quoted(&names[k]), found.constant[k]);
        report.warnings.push(format!(
            "no bootstrap intervals for the edges of {}, constant in too many of the {drawn}: {}",
            count(found.degenerate.len(), "column"),
            some_of(found.degenerate.iter().map(named)),
        ));
    }
}
