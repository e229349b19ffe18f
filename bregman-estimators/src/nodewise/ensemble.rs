use bregman_core::shared::sites::{SiteRows, SiteTable, Summand};
use bregman_core::{Samples, SiteLoss};
use rayon::prelude::*;

use super::design::{Correlations, Margins};
use super::regression::{Costs, Regression};
use super::surrogate::Surrogate;
use crate::Stop;
use crate::solver::{Progress, Solver};

/// The rounds from one measurement of the curvature to the next.
const CURVATURE_PERIOD: usize = 5;

/// What stays the same for all regressions, on all folds.
pub(super) struct Setting<'a> {
    pub loss: &'a SiteLoss,
    pub solver: &'a Solver,
    pub costs: Costs,
    pub correlations: Correlations,
    /// The columns that are not set aside.
    pub columns: Vec<usize>,
}

impl Setting<'_> {
    /// The columns that a site is regressed on.
    ///
    /// A lasso may share a slope among twins in any way, so the first takes it all. Sharing would
    /// count one slope several times.
    fn predictors(&self, site: usize, twins: &[Vec<usize>]) -> Vec<usize> {
        let takes_part = self.columns.contains(&site);
        let others = self.columns.iter().zip(twins);
        let wanted = |(&column, earlier): (&usize, &Vec<usize>)| {
            let first = self.costs.ridge > 0.0 || earlier.iter().all(|&twin| twin == site);
            (takes_part && column != site && first).then_some(column)
        };
        others.filter_map(wanted).collect()
    }

    /// For each column that is not set aside, its first two earlier twins.
    fn twins(&self) -> Vec<Vec<usize>> {
        let earlier = |(at, &column): (usize, &usize)| {
            let before = self.columns[..at].iter().copied();
            let twins = before.filter(|&other| self.correlations.are_twins(column, other));
            twins.take(2).collect()
        };
        self.columns.iter().enumerate().map(earlier).collect()
    }

    pub fn surrogate<'a>(&'a self, node: &'a Regression) -> Surrogate<'a> {
        Surrogate::new(node, &self.costs, &self.correlations)
    }
}

/// What one regression does between passes.
pub(super) trait Plan: Send {
    /// Proposes the next point, unless the regression is done.
    fn advance(&mut self, node: &mut Regression, setting: &Setting<'_>);
}

/// The plan to reach the minimum at one L1 strength.
pub(super) struct Converge {
    pub strength: f64,
    pub tolerance: f64,
}

impl Plan for Converge {
    fn advance(&mut self, node: &mut Regression, setting: &Setting<'_>) {
        node.strength = self.strength;
        if node.violation(&setting.costs, self.strength) >= self.tolerance {
            let mut surrogate = setting.surrogate(node);
            surrogate.minimize(self.strength);
            let target = surrogate.point();
            node.propose(&target, self.strength);
        }
    }
}

/// The regressions of every site on one set of rows.
pub(super) struct Ensemble {
    pub nodes: Vec<Regression>,
    pub passes: usize,
    rounds: usize,
    rows: SiteRows,
    table: SiteTable,
    sums: SiteTable,
}

impl Ensemble {
    /// The regressions with no slopes, evaluated.
    pub fn new(data: &Samples, margins: &Margins, setting: &Setting<'_>) -> Self {
        let (n, twins) = (data.columns(), setting.twins());
        let node = |site| Regression::new(site, setting.predictors(site, &twins), margins);
        let mut ensemble = Self {
            nodes: (0..n).map(node).collect(),
            passes: 0,
            rounds: 0,
            rows: SiteRows::new(data),
            table: SiteTable::zeros(n),
            sums: SiteTable::zeros(n),
        };
        ensemble.evaluate(setting, true);
        ensemble
    }

    /// Follows a plan for each regression until all are done, or the solver's limits end it.
    pub fn run(&mut self, plans: &mut [impl Plan], setting: &Setting<'_>) -> Stop {
        // The first run answers for the passes of the start too.
        let spent = if self.rounds == 1 { 0 } else { self.passes };
        let limit = setting.solver.max_passes.saturating_add(spent);
        let mut done = vec![false; plans.len()];
        loop {
            let work = self.nodes.par_iter_mut().zip(&mut *plans).zip(&mut done);
            work.for_each(|((node, plan), done)| {
                if !*done && !node.awaits_pass {
                    plan.advance(node, setting);
                    *done = !node.awaits_pass;
                }
            });
            if !done.contains(&false) {
                return Stop::Converged;
            } else if setting
                .solver
                .is_cancelled(|| self.progress(&setting.costs))
            {
                return Stop::Cancelled;
            } else if self.passes >= limit {
                return Stop::MaxPasses;
            }
            self.evaluate(setting, self.passes + 2 <= limit);
        }
    }

    /// Evaluates every trial point. It takes a second pass now and then, if one can be `spared`.
    fn evaluate(&mut self, setting: &Setting<'_>, spared: bool) {
        let Self {
            nodes,
            rows,
            table,
            sums,
            ..
        } = self;
        table.fill(|row, site| nodes[site].trial[row]);
        let losses = rows.pass(setting.loss, table, Summand::Slope, sums);
        nodes.par_iter_mut().enumerate().for_each(|(site, node)| {
            if node.awaits_pass {
                node.absorb(&setting.costs, losses[site], |row| sums.get(row, site));
            }
        });
        self.passes += 1;
        if spared && self.rounds.is_multiple_of(CURVATURE_PERIOD) {
            table.fill(|row, site| nodes[site].point[row]);
            rows.pass(setting.loss, table, Summand::Curvature, sums);
            for (site, node) in nodes.iter_mut().enumerate() {
                node.set_curvatures(|row| sums.get(row, site));
            }
            self.passes += 1;
        }
        self.rounds += 1;
    }

    /// Each regression's mean loss on other rows.
    pub fn losses_on(&mut self, rows: &SiteRows, loss: &SiteLoss) -> Vec<f64> {
        self.table.fill(|row, site| self.nodes[site].point[row]);
        rows.pass(loss, &self.table, Summand::Slope, &mut self.sums)
    }

    /// The sum of the objectives, and the worst of their least subgradients.
    pub fn progress(&self, costs: &Costs) -> Progress<'static> {
        let objective = |node: &Regression| node.loss + costs.value(node.strength, &node.point);
        let violation = |node: &Regression| node.violation(costs, node.strength);
        Progress {
            passes: self.passes,
            objective: self.nodes.iter().map(objective).sum(),
            gradient_norm: self.nodes.iter().map(violation).fold(0.0, f64::max),
            parameters: &[],
        }
    }
}
