//! An estimator with the penalties that the plan asks for, or with the search for them.

use bregman_core::{Footprint, Model, Samples, Workload};
use bregman_estimators::{Error, Estimator, Fit, NodeWise, Rule, Solver, Tuning};
use bregman_io::Run;

use crate::Result;
use crate::methods::Setup;
use crate::report::FitReport;
use crate::settings::{Choices, Penalty, RuleName};

#[derive(Debug, Clone)]
enum Search {
    L1(Tuning),
    L2(Tuning),
    Auto,
}

/// Everything that turns complete rows into a fit.
#[derive(Clone)]
pub struct Recipe<'a, M> {
    estimator: Estimator<M>,
    nodewise: Option<NodeWise>,
    search: Option<Search>,
    /// The penalty that the search found, with its name in the report.
    chosen: Option<(&'static str, f64)>,
    choices: &'a Choices,
    pub run: &'a Run,
}

impl<'a, M: Model + Clone> Recipe<'a, M> {
    pub fn new(estimator: Estimator<M>, setup: &Setup<'a>) -> Result<Self> {
        let Setup { choices, run, .. } = *setup;
        let l1 = choices.l1.unwrap_or(Penalty::NONE);
        let l2 = setup.auto_l2.map_or(choices.l2, Penalty::Fixed);
        let tuning = |penalty| match penalty {
            Penalty::Fixed(_) | Penalty::Auto => None,
            Penalty::Ebic => Some(Tuning::ebic(choices.gamma)),
            Penalty::CrossValidated => Some(Tuning::cross_validation(choices.folds)),
        };
        let nodewise = (choices.nodewise.zip(setup.site_loss()?)).map(|(rule, loss)| {
            let nodewise = NodeWise::new(match rule {
                RuleName::And => Rule::And,
                RuleName::Or => Rule::Or,
            });
            nodewise.loss(loss).l1(l1.or_zero()).l2(l2.or_zero())
        });
        Ok(Self {
            estimator: (estimator.l1(l1.or_zero()).l2(l2.or_zero())).solver(choices.solver(run)),
            nodewise,
            search: match l2 {
                Penalty::Auto => Some(Search::Auto),
                _ => (tuning(l1).map(Search::L1)).or_else(|| tuning(l2).map(Search::L2)),
            },
            chosen: setup.auto_l2.map(|penalty| ("chosen_l2", penalty)),
            choices,
            run,
        })
    }

    /// The peak bytes of [`fit`](Self::fit), for a model with this footprint on any rows.
    pub fn memory(&self, footprint: &dyn Fn(&Workload) -> Footprint, workload: &Workload) -> f64 {
        let estimator = &self.estimator;
        match (&self.nodewise, &self.search) {
            (Some(nodewise), Some(Search::L1(tuning))) => nodewise.memory(workload, Some(tuning)),
            (Some(nodewise), None | Some(Search::L2(_))) => nodewise.memory(workload, None),
            (None, Some(Search::Auto)) => estimator.auto_l2_memory(footprint, workload),
            (Some(nodewise), Some(Search::Auto)) => {
                (estimator.auto_l2_memory(footprint, workload)).max(nodewise.memory(workload, None))
            }
            (None, None) => estimator.memory(&footprint(workload)),
            (None, Some(Search::L1(tuning))) => {
                estimator.select_l1_memory(footprint, workload, tuning)
            }
            (None, Some(Search::L2(tuning))) => {
                estimator.select_l2_memory(footprint, workload, tuning)
            }
        }
    }

    /// Searches and fits, showing its progress, and keeps the penalty that was chosen.
    pub fn fit(&mut self, start: M, rows: &Samples) -> Result<Fit<M>, Error> {
        let solver = self.choices.solver(self.run);
        let (fit, penalty) = self.solve(start, rows, solver, self.run.seed)?;
        self.keep(penalty);
        Ok(fit)
    }

    fn keep(&mut self, penalty: Option<f64>) {
        if let Some(penalty) = penalty {
            let estimator = self.estimator.clone();
            (self.estimator, self.chosen) = match self.search {
                Some(Search::L1(_)) => (estimator.l1(penalty), Some(("chosen_l1", penalty))),
                _ => (estimator.l2(penalty), Some(("chosen_l2", penalty))),
            };
            // Only the L2 penalty is ever chosen for all the regressions at once.
            self.nodewise = self.nodewise.take().map(|nodewise| nodewise.l2(penalty));
            // Repeated rows would choose a stronger one, and move resamples from the estimate.
            (self.search).take_if(|search| matches!(search, Search::Auto));
        }
    }

    /// Fits silently, on other rows.
    pub fn repeat(&self, start: M, rows: &Samples, seed: u64) -> Result<Fit<M>, Error> {
        Ok((self.solve(start, rows, self.choices.silent_solver(self.run), seed)?).0)
    }

    /// Whether a fit to other rows searches for a penalty.
    pub fn searches(&self) -> bool {
        self.search.is_some()
    }

    /// Searches on `rows`. Gives the recipe that only applies what was found, and its fit.
    pub fn settled(&self, start: M, rows: &Samples, seed: u64) -> Result<(Self, Fit<M>), Error> {
        let (mut settled, solver) = (self.clone(), self.choices.silent_solver(self.run));
        if let (Some(nodewise), Some(Search::L1(tuning))) = (&self.nodewise, &self.search) {
            let nodewise = nodewise.clone().solver(solver).seed(seed);
            let (tuned, fit) = nodewise.tuned(start, rows, tuning)?;
            (settled.nodewise, settled.search) = (Some(tuned), None);
            return Ok((settled, fit));
        }
        let (fit, penalty) = self.solve(start, rows, solver, seed)?;
        settled.keep(penalty);
        settled.search = None;
        Ok((settled, fit))
    }

    /// Keeps the penalty that a [`settled`](Self::settled) recipe found.
    pub fn adopt(&mut self, settled: Self) {
        self.keep(settled.chosen.map(|(_, penalty)| penalty));
    }

    /// The joint estimator, with the penalty that was chosen.
    pub fn estimator(&self) -> &Estimator<M> {
        &self.estimator
    }

    /// Adds the penalty that was chosen to a report.
    pub fn describe(&self, report: &mut FitReport) {
        if let Some((name, penalty)) = self.chosen {
            report.detail(name, penalty);
        }
    }

    fn solve(
        &self,
        start: M,
        rows: &Samples,
        solver: Solver,
        seed: u64,
    ) -> Result<(Fit<M>, Option<f64>), Error> {
        let estimator = self.estimator.clone().solver(solver.clone()).seed(seed);
        if let Some(nodewise) = self.nodewise.clone() {
            let nodewise = nodewise.solver(solver).seed(seed);
            return Ok(match &self.search {
                Some(Search::L1(tuning)) => (nodewise.select_l1(start, rows, tuning)?, None),
                // A penalty means about the same to the regressions as to a joint fit.
                Some(Search::Auto) => {
                    let l2 = estimator.auto_l2(start.clone(), rows)?.penalty();
                    (nodewise.l2(l2).fit(start, rows)?, Some(l2))
                }
                _ => (nodewise.fit(start, rows)?, None),
            });
        }
        let selection = match &self.search {
            None => return Ok((estimator.fit(start, rows)?, None)),
            Some(Search::L1(tuning)) => estimator.select_l1(start, rows, tuning)?,
            Some(Search::L2(tuning)) => estimator.select_l2(start, rows, tuning)?,
            Some(Search::Auto) => estimator.auto_l2(start, rows)?,
        };
        let penalty = selection.penalty();
        Ok((selection.into_fit(), Some(penalty)))
    }
}
