//! An estimator with the penalties that the options ask for, or with the search for them.

use anyhow::{Result, ensure};
use bregman_core::{Model, Samples, SiteLoss};
use bregman_estimators::{Bootstrap, Error, Estimator, Fit, NodeWise, Rule, Solver, Tuning};

use super::names::MethodName;
use super::options::FitOptions;
use super::penalty::{Penalty, RuleName};
use super::record::FitReport;
use crate::context::{Context, UsageError};

const GAMMA: f64 = 0.25;
const FOLDS: usize = 5;

#[derive(Debug, Clone)]
enum Search {
    L1(Tuning),
    L2(Tuning),
}

/// Everything that turns rows into a fit.
#[derive(Debug, Clone)]
pub struct Recipe<M> {
    estimator: Estimator<M>,
    nodewise: Option<NodeWise>,
    search: Option<Search>,
    /// The penalty that the search found, with its name in the report.
    chosen: Option<(&'static str, f64)>,
    options: FitOptions,
}

impl<M: Model + Clone> Recipe<M> {
    /// Gives `estimator` its penalties and solver. Defaults are written back to `options`.
    ///
    /// `default_l2` is the family's own, which applies only without `--l1`.
    pub fn new(
        estimator: Estimator<M>,
        options: &mut FitOptions,
        default_l2: Penalty,
    ) -> Result<Self> {
        let l1 = options.l1.unwrap_or(Penalty::NONE);
        let l2 = *(options.l2).get_or_insert(options.l1.map_or(default_l2, |_| Penalty::NONE));
        let mut tuning = |penalty| match penalty {
            Penalty::Fixed(_) => None,
            Penalty::Ebic => Some(Tuning::ebic(*options.gamma.get_or_insert(GAMMA))),
            Penalty::CrossValidated => Some(Tuning::cross_validation(
                *options.folds.get_or_insert(FOLDS),
            )),
        };
        let search = tuning(l1)
            .map(Search::L1)
            .or_else(|| tuning(l2).map(Search::L2));
        check(options, l1, l2)?;
        Ok(Self {
            estimator: estimator.l1(number(options.l1)).l2(number(options.l2)),
            nodewise: None,
            search,
            chosen: None,
            options: options.clone(),
        })
    }

    /// Fits each variable's regression apart, by this loss, if `--nodewise` asks for that.
    pub fn nodewise_by(self, loss: Option<SiteLoss>) -> Self {
        let nodewise = self.options.nodewise.zip(loss).map(|(rule, loss)| {
            let nodewise = NodeWise::new(match rule {
                RuleName::And => Rule::And,
                RuleName::Or => Rule::Or,
            });
            nodewise
                .loss(loss)
                .l1(number(self.options.l1))
                .l2(number(self.options.l2))
        });
        Self { nodewise, ..self }
    }

    /// Searches and fits, with a progress bar, and keeps the penalty that was chosen.
    pub fn fit(&mut self, start: M, data: &Samples, context: &Context) -> Result<Fit<M>, Error> {
        let (fit, penalty) = self.run(start, data, self.options.solver(context), context.seed)?;
        if let Some(penalty) = penalty {
            let estimator = self.estimator.clone();
            (self.estimator, self.chosen) = match self.search {
                Some(Search::L1(_)) => (estimator.l1(penalty), Some(("chosen_l1", penalty))),
                _ => (estimator.l2(penalty), Some(("chosen_l2", penalty))),
            };
        }
        Ok(fit)
    }

    /// Does the same silently, on other rows.
    pub fn repeat(&self, start: M, rows: &Samples, seed: u64) -> Result<Fit<M>, Error> {
        Ok(self.run(start, rows, self.options.quiet_solver(), seed)?.0)
    }

    /// Whether a joint fit still has its penalty to choose.
    pub fn chooses_one_penalty(&self) -> bool {
        self.nodewise.is_none() && self.search.is_some()
    }

    /// Chooses the penalty on `data` once and for all, for later fits to imputed rows.
    ///
    /// Node-wise fits have no single penalty, and apply EBIC each time.
    pub fn settle(&mut self, start: M, data: &Samples, context: &Context) -> Result<()> {
        if self.nodewise.is_some() {
            let refusal = "--nodewise with --l1 cv would hold out copies of imputed rows; use --l1 \
                           ebic or a number, or leave out --nodewise";
            ensure!(
                self.options.l1 != Some(Penalty::CrossValidated),
                UsageError(refusal.into())
            );
        } else if self.search.is_some() {
            drop(self.fit(start, data, context)?);
            self.search = None;
        }
        Ok(())
    }

    /// The joint estimator, with the penalty that was chosen.
    pub fn estimator(&self) -> &Estimator<M> {
        &self.estimator
    }

    /// Adds the penalty that was chosen to a report.
    pub fn describe(&self, report: &mut FitReport) {
        (report.details).extend(
            self.chosen
                .map(|(name, penalty)| (name.into(), penalty.into())),
        );
    }

    fn run(
        &self,
        start: M,
        rows: &Samples,
        solver: Solver,
        seed: u64,
    ) -> Result<(Fit<M>, Option<f64>), Error> {
        if let Some(nodewise) = self.nodewise.clone() {
            let nodewise = nodewise.solver(solver).seed(seed);
            let fit = match &self.search {
                Some(Search::L1(tuning)) => nodewise.select_l1(start, rows, tuning),
                _ => nodewise.fit(start, rows),
            };
            return Ok((fit?, None));
        }
        let estimator = self.estimator.clone().solver(solver).seed(seed);
        let selection = match &self.search {
            None => return Ok((estimator.fit(start, rows)?, None)),
            Some(Search::L1(tuning)) => estimator.select_l1(start, rows, tuning)?,
            Some(Search::L2(tuning)) => estimator.select_l2(start, rows, tuning)?,
        };
        let penalty = selection.penalty();
        Ok((selection.into_fit(), Some(penalty)))
    }
}

/// The penalty, or 0 until it is chosen.
fn number(penalty: Option<Penalty>) -> f64 {
    penalty.and_then(Penalty::fixed).unwrap_or(0.0)
}

/// Refuses options that cannot go with these penalties.
fn check(options: &FitOptions, l1: Penalty, l2: Penalty) -> Result<()> {
    let (nodewise, sparse) = (options.nodewise.is_some(), l1 != Penalty::NONE);
    let conflicts = [
        (
            l1.fixed().is_none() && l2.fixed().is_none(),
            "only one penalty can be chosen from the data; give --l1 or --l2 a number",
        ),
        (
            options.gamma.is_some() && l1 != Penalty::Ebic,
            "--gamma needs --l1 ebic",
        ),
        (
            options.folds.is_some() && ![l1, l2].contains(&Penalty::CrossValidated),
            "--folds needs --l1 cv or --l2 cv",
        ),
        (
            options.errors && (sparse || nodewise),
            "--errors does not hold with --l1 or --nodewise; use --bootstrap N",
        ),
        (
            nodewise && l2 == Penalty::CrossValidated,
            "--nodewise cannot choose --l2; give it a number, or use --l1 cv",
        ),
        (
            nodewise && !sparse && l2 == Penalty::NONE,
            "--nodewise needs --l1 or --l2 above 0, or a regression may have no finite estimate",
        ),
        (
            nodewise && l1 == Penalty::Ebic && options.method != Some(MethodName::Pseudolikelihood),
            "--nodewise with --l1 ebic needs the deviance of pseudolikelihood; use --l1 cv",
        ),
    ];
    match conflicts.into_iter().find(|(conflict, _)| *conflict) {
        Some((_, message)) => Err(UsageError(message.into()).into()),
        None => Ok(()),
    }
}

/// The peak bytes of all that the options ask for, where one smooth fit takes `plain` bytes.
pub fn peak_bytes(options: &FitOptions, plain: f64, parameters: f64, variables: usize) -> f64 {
    let one = match (
        options.nodewise,
        options.l1.is_some_and(|l1| l1 != Penalty::NONE),
    ) {
        // Each regression keeps its steps, points and curvatures.
        (Some(_), _) => plain + 8.0 * 12.0 * (variables as f64).powi(2),
        // The steps of the history are copied to the free parameters, in full precision.
        (None, true) => plain + 8.0 * 14.0 * parameters + (360.0 * parameters).min(36e6),
        (None, false) => plain,
    };
    let cross_validates = [options.l1, options.l2].contains(&Some(Penalty::CrossValidated));
    // The folds advance together.
    let folds = if cross_validates {
        options.folds.unwrap_or(FOLDS)
    } else {
        0
    };
    let search = one * (1 + folds) as f64;
    let pairs = variables.saturating_mul(variables) / 2;
    let resampling = |resamples| Bootstrap::new(resamples).memory(pairs, search);
    search.max(options.bootstrap.map_or(0.0, resampling))
}
