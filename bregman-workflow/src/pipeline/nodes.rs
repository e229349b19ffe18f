//! Measuring how far a network's nodes can be trusted, and how well each is predicted.

use bregman_core::Samples;
use bregman_estimators::{Bootstrap, CaseDropping};
use bregman_io::wording::count;
use bregman_io::{Kind, Message, Run, Within};

use super::inference::Refit;
use crate::data::Data;
use crate::edges::Network;
use crate::families::Family;
use crate::outcome::nodes::{Nodes, PREDICTABILITY, centralities};
use crate::plan::Plan;
use crate::report::FitReport;
use crate::{Error, Result};

const FOLDS: usize = 5;
/// Below this coefficient the order of the nodes means little (Epskamp, Borsboom and Fried, 2018).
const LEAST_STABILITY: f64 = 0.25;

/// Adds the case-dropping coefficient of each centrality, and of the edges, to the report.
pub fn stability(
    subsamples: usize,
    (estimate, refit): (&Network, &Refit),
    (plan, data): (&Plan, &Data),
    report: &mut FitReport,
    run: &Run,
) -> Result<()> {
    let lists = |network: &Network| -> Result<_> {
        let mut lists = centralities(network, &plan.groups)?;
        lists.push(("edges", network.ties()));
        Ok(lists)
    };
    let (names, estimates): (Vec<_>, Vec<_>) = lists(estimate)?.into_iter().unzip();
    let again = |rows: &Samples, seed| -> Result<Vec<f64>> {
        Ok(lists(&refit(rows, seed)?)?
            .into_iter()
            .flat_map(|it| it.1)
            .collect())
    };
    let dropping = CaseDropping::new(subsamples)
        .seed(run.seed)
        .monitor(run.dispatching_monitor());
    let found = dropping
        .run(&data.samples, &estimates, again)
        .map_err(Error::from);
    let found = found.within(Message::option("stability"))?;
    for (name, stability) in names.iter().zip(&found.statistics) {
        report.detail(&format!("cs_{name}"), stability.coefficient);
    }
    if let Some(cause) = found.first_failure {
        report.warnings.push(format!(
            "{} of {} could not be fitted, and count as unstable; the first said: {cause}",
            found.failed,
            count(subsamples, "subsample")
        ));
    }
    if found.statistics[0].coefficient < LEAST_STABILITY {
        let warning = "the order of the nodes' strengths does not survive the loss of a quarter of the rows, so do not interpret it";
        report.warnings.push(warning.into());
    }
    Ok(())
}

/// Adds each variable's predictability to `nodes`. If it cannot be had, the report says why.
pub fn predictability<M: Family>(
    refit: &dyn Fn(&Samples) -> Result<M>,
    (plan, data): (&Plan, &Data),
    (report, nodes): (&mut FitReport, &mut Nodes),
    run: &Run,
) -> Result<()> {
    let (schema, Some(imputer)) = (&data.variables.schema, M::IMPUTER) else {
        return Ok(());
    };
    let is_nominal = |column| matches!(schema.kind(column), Kind::Binary | Kind::Categorical);
    let nominal = Vec::from_iter((0..schema.len()).map(is_nominal));
    let found = match (imputer.predictability)(
        &data.samples,
        &nominal,
        (FOLDS, run.seed),
        &run.monitor(),
        refit,
    ) {
        Ok(found) => found,
        Err(error) => {
            (report.warnings).push(format!(
                "no predictability, which needs fits to four fifths of the rows: {error}"
            ));
            return Ok(());
        }
    };
    let shares = found.shares();
    if let Some(resamples) = plan.choices.bootstrap {
        let bootstrap = Bootstrap::new(resamples)
            .seed(run.seed)
            .monitor(run.silent_monitor());
        nodes.add_intervals(PREDICTABILITY, &shares, &found.variation(&bootstrap)?, &[]);
    }
    nodes.predictability = shares;
    Ok(())
}
