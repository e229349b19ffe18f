//! Fitting a Potts model a range of sites at a time.
//!
//! Each range is a part that any process can compute, and the parts are merged in order.

use bregman_core::{Folds, Model, Ridge, Samples, SiteLoss, Warning, Workload};
use bregman_estimators::{Solver, Stop};
use bregman_io::wording::count;
use bregman_io::{ErrorKind, Run, message, require};
use bregman_models::{PairNorms, Potts, PottsRegressions};
use rayon::prelude::*;

use super::check;
use crate::Result;
use crate::data::Data;
use crate::families::{EdgesOnly, Family, Support};
use crate::outcome::Outcome;
use crate::outcome::nodes::Nodes;
use crate::outcome::pairs::{LISTING_BYTES, Pairs};
use crate::plan::Plan;
use crate::report::FitReport;
use crate::settings::{Penalty, RuleName};

/// The name of the loop over the ranges.
pub const REGRESSING: &str = "regressing sites";

/// The fewest pairs that a site may be left with.
const FEWEST_PAIRS: usize = 8;
/// Keeps the field of a state that no row has finite.
const LEAST_FIELD_L2: f64 = 0.01;
/// The ranges whose held-out loss chooses an automatic penalty.
const TRIAL_RANGES: usize = 8;
/// A part begins with one of these, its passes, its objective and its gradient.
const STOPS: [Stop; 4] = [
    Stop::Converged,
    Stop::MaxPasses,
    Stop::Diverged,
    Stop::Stalled,
];

/// Refuses the options that need a joint fit.
fn check_options(plan: &Plan) -> Result<SiteLoss> {
    let choices = &plan.choices;
    let asks_more = choices.predictability || choices.bootstrap.or(choices.stability).is_some();
    require!(
        !(choices.is_sparse() || asks_more),
        "a Potts model by " nodewise " takes no " l1 ", " bootstrap ", " stability " or " predictability
    );
    let loss = plan.method.abilities().site_loss;
    let is_penalised = choices.l2 == Penalty::Auto || choices.l2.or_zero() > 0.0;
    require!(loss.is_some() && is_penalised, nodewise " needs a site-wise " method " and " l2 " above 0");
    loss.map_or(Ok(SiteLoss::Pseudolikelihood), |loss| loss(choices))
}

/// The most threads on which a plan fits in memory. If none, a Potts model may go by ranges, and
/// then keep only its strongest pairs.
pub fn within_memory(plan: &mut Plan, data: &Data, run: &Run) -> Result<usize> {
    if plan.is_by_ranges() {
        check_options(plan)?;
    }
    let mut refusal = match plan.threads(data, run) {
        Err(error) if matches!(error.kind(), ErrorKind::Memory { .. }) => error,
        found => return found,
    };
    let mut lean = plan.clone();
    lean.choices.nodewise.get_or_insert(RuleName::And);
    if !lean.is_by_ranges() || check_options(&lean).is_err() {
        return Err(refusal);
    }
    if !plan.choices.edges_only {
        let advice = match plan.is_by_ranges() {
            true => message!(edges_only " needs far less"),
            false => message!(nodewise " needs less, and with " edges_only " far less"),
        };
        return Err(bregman_io::Error::from(refusal)
            .reworded(|said| message!((said) "; " (advice)))
            .into());
    }
    let (joint, sites) = (refusal.message().clone(), data.samples.columns());
    let threads = loop {
        match lean.threads(data, run) {
            Ok(threads) => break threads,
            Err(error) => refusal = error,
        }
        lean.pairs_each = lean.pairs_each.min(sites) * 2 / 3;
        if lean.pairs_each < FEWEST_PAIRS {
            return Err(refusal);
        }
    };
    if !plan.is_by_ranges() {
        run.notice(
            message!((joint) ", so it is fitted a range of sites at a time, as by " nodewise),
        );
    }
    if lean.pairs_each < sites {
        let kept = count(lean.pairs_each, "pair");
        run.notice(format!(
            "all the pairs would not fit in memory, so each site keeps its strongest {kept}"
        ));
    }
    *plan = lean;
    Ok(threads)
}

/// The peak bytes of the fit, with the data.
pub fn peak(plan: &Plan, data: &Data, threads: usize, run: &Run) -> f64 {
    let mut workload = Workload::of(&data.samples);
    workload.threads = threads;
    let (prepared, one) = PottsRegressions::footprint(&workload);
    let objective = one.site_objective.unwrap_or_default();
    let solving = one.model + (objective + plan.choices.silent_solver(run).memory(&one)).peak();
    let (sites, whole) = (workload.columns(), Potts::footprint(&workload));
    // Every coupling is in two regressions.
    let ranges = (2.0 * whole.parameters / one.parameters).ceil() as usize;
    // A thread that waits for its helpers can start another regression.
    let mut fitting = (2 * threads - 1).min(ranges) as f64 * solving;
    let mut held = prepared.held;
    if plan.choices.l2 == Penalty::Auto {
        held += Folds::memory(&workload, 3) + workload.bytes() + prepared.held;
    }
    if !plan.choices.edges_only {
        let checking = f64::from(plan.is_checked)
            * <<Potts as Family>::Support as Support<Potts>>::mismatch_memory(&whole);
        held += whole.model;
        fitting = checking.max(fitting + 2.0 * (EACH * threads).min(ranges) as f64 * one.model);
    }
    let entries = sites * (sites - 1.0).min(plan.pairs_each as f64);
    let listing = LISTING_BYTES * entries.min(0.5 * sites * sites);
    let merging = PairNorms::BYTES_EACH * entries + 512.0 * (EACH * threads) as f64 * sites;
    data.bytes() + held + prepared.working.max(fitting + merging).max(listing)
}

/// The ranges that each thread has in hand. Some take twice as long as others.
const EACH: usize = 4;

pub fn fit(plan: &Plan, data: &Data, run: &Run) -> Result<Outcome> {
    let (choices, variables, rows) = (&plan.choices, &data.variables, &data.samples);
    let (loss, solver, levels) = (
        check_options(plan)?,
        choices.silent_solver(run),
        variables.states(),
    );
    let l2 = match choices.l2.fixed() {
        Some(l2) => l2,
        None => choose_l2(rows, (&loss, &solver), run)?,
    };
    let ridge = ridge(choices.field_l2, l2, rows);
    let regressions = PottsRegressions::new(rows, loss.clone())?;
    let gap = variables.sites.as_ref().and_then(|it| it.alphabet.gap());
    let regress = |range: usize| -> Result<Vec<f64>> {
        let mut regression = regressions.regression(range, ridge)?;
        let mut point = regression.start();
        let found = solver.minimize(&mut regression, &mut point)?;
        let stop = STOPS
            .iter()
            .position(|&stop| stop == found.stop)
            .unwrap_or(STOPS.len() - 1);
        let progress = found.progress;
        let mut part = vec![
            stop as f64,
            progress.passes as f64,
            progress.objective,
            progress.gradient_norm,
        ];
        part.extend(regression.norms(&point, &levels, gap)?);
        part.extend(point.iter().filter(|_| !choices.edges_only));
        Ok(part)
    };

    let ranges = Vec::from_iter(regressions.ranges());
    let mut norms = PairNorms::new(levels.len(), plan.pairs_each)?;
    let mut model = (!choices.edges_only)
        .then(|| Potts::zeros(&levels))
        .transpose()?;
    let [mut stop, mut passes, mut objective, mut gradient] = [0f64; 4];
    let compute = |range| regress(range).map_err(|error| error.to_string());
    let parts = (REGRESSING, ranges.len(), EACH);
    run.dispatching_monitor()
        .for_parts::<crate::Error>(parts, &compute, &mut |range, part| {
            let part = part.map_err(|cause| bregman_io::bad_input!("{cause}"))?;
            (stop, passes) = (stop.max(part[0]), passes.max(part[1]));
            (objective, gradient) = (objective + part[2], gradient.max(part[3]));
            let (own, point) = part[4..].split_at(ranges[range].len() * levels.len());
            for (site, own) in ranges[range].clone().zip(own.chunks(levels.len())) {
                norms.add(site, own)?;
            }
            model
                .iter_mut()
                .try_for_each(|model| regressions.add_to(model, range, point))?;
            Ok(true)
        })?;

    let stop = STOPS[stop as usize];
    let constant = regressions
        .constant_sites()
        .map(|column| Warning::ConstantColumn { column });
    let mut report = FitReport {
        method: format!("node-wise {}", loss.name()),
        converged: stop.is_converged(),
        status: stop.to_string(),
        objective: objective.is_finite().then_some(objective),
        gradient_norm: gradient.is_finite().then_some(gradient),
        passes: passes as usize,
        rows: rows.len(),
        total_weight: rows.total_weight(),
        warnings: constant
            .map(|warning| warning.with_names(variables.names()))
            .collect(),
        mismatch: None,
        details: Default::default(),
    };
    if choices.l2 == Penalty::Auto {
        report.detail("chosen_l2", l2);
    }
    if plan.pairs_each < levels.len() {
        report.detail(Pairs::EACH, plan.pairs_each);
    }
    let record = |report| {
        super::describe(
            (plan, data),
            (report, Nodes::grouped(&plan.groups)),
            Default::default(),
            run,
        )
    };
    let outcome = match model {
        None => Outcome::new(record(report)?, Box::new(EdgesOnly(levels))),
        Some(mut model) => {
            regressions.finish(&mut model)?;
            let complete = match data.gaps {
                Some(_) => plan
                    .imputation()
                    .seed(run.seed)
                    .first_filling(&model.domain(), rows)?,
                None => {
                    check::screen(&model, (plan, data), rows, &mut report, run)?;
                    rows.clone()
                }
            };
            super::outcome(model, record(report)?, (plan, data), &complete)?
        }
    };
    Ok(Outcome {
        pairs: Some(Pairs(norms.finish())),
        ..outcome
    })
}

fn ridge(field_l2: f64, l2: f64, rows: &Samples) -> Ridge {
    let total = rows.total_weight();
    Ridge::new(field_l2.max(LEAST_FIELD_L2) / total, l2 / total)
}

/// Moves from the number of sites by factors of 2, while a held-out third of the rows is predicted
/// better at some evenly spaced ranges.
fn choose_l2(rows: &Samples, (loss, solver): (&SiteLoss, &Solver), run: &Run) -> Result<f64> {
    let mut l2 = rows.columns() as f64;
    let Some((train, test)) = Folds::new(rows, 3, run.seed)
        .ok()
        .and_then(|folds| folds.splits().next())
    else {
        return Ok(l2);
    };
    let (seen, solver) = (
        PottsRegressions::new(&train, loss.clone())?,
        solver.clone().relative_tolerance(1e-4),
    );
    let (unseen, ranges, mut done) = (seen.held_out(&test)?, seen.ranges().len(), 0);
    let mut score = |l2: f64| -> Result<f64> {
        done += 1;
        run.monitor().report("choosing the penalty", done, None)?;
        let ridge = ridge(0.0, l2, &train);
        let of_range = |range| -> Result<f64> {
            let mut regression = seen.regression(range, ridge)?;
            let mut point = regression.start();
            let _ = solver.minimize(&mut regression, &mut point)?;
            Ok(unseen.regression(range, ridge)?.loss(&point)?)
        };
        let tried = (0..ranges)
            .into_par_iter()
            .step_by(ranges.div_ceil(TRIAL_RANGES));
        Ok(tried
            .map(of_range)
            .collect::<Result<Vec<_>>>()?
            .iter()
            .sum())
    };
    let mut least = score(l2)?;
    for factor in [0.5, 2.0] {
        let start = l2;
        for _ in 0..16 {
            // A gain of less than half a unit of log-likelihood may be chance.
            match score(factor * l2)? {
                next if next < least - 0.5 / test.total_weight() => {
                    (l2, least) = (factor * l2, next)
                }
                _ => break,
            }
        }
        if l2 != start {
            break;
        }
    }
    Ok(l2)
}
