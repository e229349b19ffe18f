use bregman_core::{Domain, Folds, Layout, Model, Role, Samples, SiteLoss, Warning, check};

use super::cross_validation;
use super::design::{Correlations, Margins, repeated};
use super::ebic::Ebic;
use super::ensemble::{Converge, Ensemble, Setting};
use super::regression::{Costs, Regression};
use crate::fitting::Fit;
use crate::selection::{Criterion, Grid, Tuning};
use crate::solver::Solver;
use crate::{Error, Report, Stop};

/// When the two slopes of a pair make an edge. Its weight is their mean.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rule {
    /// If neither is zero.
    And,
    /// Unless both are zero.
    Or,
}

/// A network of binary columns from a separate regression of each on all the others.
///
/// Each regression bears half of a pair's penalty, so a penalty means about what it does to an
/// [`Estimator`](crate::Estimator). A field is its regression's intercept, moved so that the mean
/// logit stays as it was before the [`Rule`] changed the slopes.
///
/// The method is that of Ravikumar, Wainwright and Lafferty (2010). Its choice of a penalty by the
/// EBIC of Chen and Chen (2008) is that of van Borkulo and others (2014).
///
/// ```
/// use bregman_core::Samples;
/// use bregman_estimators::{NodeWise, Rule, Tuning};
/// use bregman_models::Boltzmann;
///
/// // The first two columns agree, and the third is independent of them.
/// let states = (0..8).flat_map(|row| [row >> 2, row >> 1 & 1, row & 1]).collect();
/// let weights = vec![41.0, 39.0, 10.0, 11.0, 9.0, 10.0, 40.0, 40.0];
/// let data = Samples::binary(3, states)?.with_weights(weights)?;
/// let fit = NodeWise::new(Rule::And).select_l1(Boltzmann::zeros(3)?, &data, &Tuning::ebic(0.25))?;
/// let couplings = fit.into_converged()?.couplings();
/// assert!(couplings[1] > 2.0 && couplings[2] == 0.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct NodeWise {
    rule: Rule,
    loss: SiteLoss,
    l1: f64,
    l2: f64,
    solver: Solver,
    seed: u64,
    /// Each regression's own L1 strength, and whether it goes by the columns' deviations.
    own: Option<(Vec<f64>, bool)>,
}

impl NodeWise {
    /// Logistic regressions with no penalty, the default solver and the seed 0.
    pub fn new(rule: Rule) -> Self {
        Self {
            rule,
            loss: SiteLoss::Pseudolikelihood,
            l1: 0.0,
            l2: 0.0,
            solver: Solver::new(),
            seed: 0,
            own: None,
        }
    }

    /// Sets the loss of each regression.
    pub fn loss(self, loss: SiteLoss) -> Self {
        Self { loss, ..self }
    }

    /// Sets the L1 penalty of a pair.
    pub fn l1(self, l1: f64) -> Self {
        Self { l1, ..self }
    }

    /// Sets the L2 penalty of a pair.
    pub fn l2(self, l2: f64) -> Self {
        Self { l2, ..self }
    }

    /// Sets the tolerance, the limit on passes and the progress callback.
    pub fn solver(self, solver: Solver) -> Self {
        Self { solver, ..self }
    }

    /// Sets the seed of the folds.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Fits the regressions with the penalties that are set, and writes the network to `model`.
    ///
    /// The report's objective is the sum of the regressions', and its gradient their worst.
    ///
    /// # Errors
    /// If there is no penalty, a setting is out of range, or the model is not one field for each
    /// binary column and one coupling for each pair.
    pub fn fit<M: Model>(&self, model: M, data: &Samples) -> Result<Fit<M>, Error> {
        if self.l1 == 0.0 && self.l2 == 0.0 && self.own.is_none() {
            return Err(unsuitable(
                "no penalty",
                "a regression may then have no finite estimate",
            ));
        }
        Ok(self.run(model, data, None)?.1)
    }

    /// Lets each regression choose its own L1 penalty.
    ///
    /// The grid is glmnet's: a slope's penalty is in proportion to its column's standard
    /// deviation, and falls in 100 steps to 1e-4 of the least that zeroes every slope (1e-2 with
    /// more predictors than rows). EBIC is deviance + slopes·(ln N + 2γ·ln(n − 1)). A column
    /// whose rarer value occurs once or never is set aside with a warning, and does not count in n.
    /// With γ = 0.25 and [`Rule::And`], the network is that of R's IsingFit (van Borkulo et al.,
    /// Scientific Reports 4, 2014).
    ///
    /// # Errors
    /// As for [`fit`](Self::fit), or for EBIC with a loss that has no deviance.
    pub fn select_l1<M: Model>(
        &self,
        model: M,
        data: &Samples,
        tuning: &Tuning,
    ) -> Result<Fit<M>, Error> {
        Ok(self.tuned(model, data, tuning)?.1)
    }

    /// As [`select_l1`](Self::select_l1), and also gives the estimator whose [`fit`](Self::fit)
    /// applies the chosen penalties to other rows of the same total weight.
    ///
    /// # Errors
    /// As for [`select_l1`](Self::select_l1).
    pub fn tuned<M: Model>(
        &self,
        model: M,
        data: &Samples,
        tuning: &Tuning,
    ) -> Result<(Self, Fit<M>), Error> {
        let by_ebic = matches!(tuning.criterion, Criterion::Ebic { .. });
        if by_ebic && !matches!(self.loss, SiteLoss::Pseudolikelihood) {
            let piece = format!("EBIC and {}", self.loss.name());
            return Err(unsuitable(
                &piece,
                "only pseudolikelihood has a deviance; use cross-validation",
            ));
        }
        self.run(model, data, Some(tuning))
    }

    fn check(&self, model: &impl Model, data: &Samples) -> Result<(), Error> {
        check::non_negative("the L1 penalty", self.l1)?;
        check::non_negative("the L2 penalty", self.l2)?;
        check::domain("data", &model.domain(), data.domain())?;
        check::domain("data", &Domain::Binary(data.columns()), data.domain())?;
        let ones = vec![1; data.columns()];
        let pairwise = Layout::new().fields(ones.clone()).couplings(ones);
        if model.layout() != pairwise || model.parameters().len() != pairwise.len() {
            let reason = "it needs one field for each column and one coupling for each pair";
            return Err(unsuitable("this model", reason));
        }
        self.solver.check()
    }

    fn run<M: Model>(
        &self,
        mut model: M,
        data: &Samples,
        tuning: Option<&Tuning>,
    ) -> Result<(Self, Fit<M>), Error> {
        self.check(&model, data)?;
        let given = tuning.map(Tuning::checked_penalties).transpose()?.flatten();
        let (data, n) = (&data.merged(), data.columns());
        let (margins, total) = (Margins::new(data), data.total_weight());
        let share = |penalty: f64| (0.5 * penalty / total).min(f64::MAX);
        let (strengths, standardised) = match self.own.clone().filter(|_| tuning.is_none()) {
            Some(own) => own,
            None => (vec![share(self.l1); n], tuning.is_some() && given.is_none()),
        };
        check::length("columns", strengths.len(), n)?;
        let factor = |column| {
            if standardised {
                margins.deviation(column)
            } else {
                1.0
            }
        };
        let repeated = tuning.map(|_| repeated(data));
        let takes_part = |&column: &usize| match &repeated {
            Some(repeated) => repeated[column],
            None => margins.varies(column),
        };
        let (columns, aside): (Vec<_>, Vec<_>) = (0..n).partition(takes_part);
        let predictors = columns.len().saturating_sub(1).max(1) as f64;
        let setting = &Setting {
            columns,
            loss: &self.loss,
            solver: &self.solver,
            costs: Costs {
                factors: (0..n).map(factor).chain([0.0]).collect(),
                ridge: share(self.l2),
            },
            correlations: Correlations::new(data, &margins),
        };
        let mut ensemble = Ensemble::new(data, &margins, setting);
        let grid = |node: &Regression| match &given {
            Some(penalties) => Grid::given(penalties.iter().copied().map(share).collect()),
            None => node.grid(&setting.costs, if total < predictors { 2 } else { 4 }),
        };
        let converge = |strength| Converge {
            strength,
            tolerance: self.solver.tolerance,
        };
        let name = |column| match margins.varies(column) {
            true => Warning::RareColumn { column },
            false => Warning::ConstantColumn { column },
        };
        let mut warnings: Vec<_> = aside.into_iter().map(name).collect();
        let stop = match tuning.map(|tuning| tuning.criterion) {
            None => ensemble.run(
                &mut Vec::from_iter(strengths.into_iter().map(converge)),
                setting,
            ),
            Some(Criterion::Ebic { gamma }) => {
                let cost = total.ln().max(0.0) + 2.0 * gamma * predictors.ln();
                let plans = ensemble
                    .nodes
                    .iter()
                    .map(|node| Ebic::new(node, grid(node).penalties, standardised, total, cost));
                ensemble.run(&mut Vec::from_iter(plans), setting)
            }
            Some(Criterion::CrossValidation { folds }) => {
                let folds = Folds::new(data, folds, self.seed)?;
                let grids: Vec<Grid> = ensemble.nodes.iter().map(grid).collect();
                let choice = cross_validation::choose(&folds, &margins, &grids, setting);
                warnings.extend(choice.warning);
                let plans = choice.strengths.into_iter().map(converge);
                let stop = match choice.stop {
                    Stop::Converged => ensemble.run(&mut Vec::from_iter(plans), setting),
                    stop => stop,
                };
                ensemble.passes += choice.passes;
                stop
            }
        };
        self.join(&ensemble.nodes, &margins, &mut model);
        let progress = ensemble.progress(&setting.costs);
        let report = Report {
            method: format!("node-wise {}", self.loss.name()),
            stop,
            passes: progress.passes,
            objective: progress.objective,
            gradient_norm: progress.gradient_norm,
            warnings,
        };
        let fit = Fit {
            model,
            log_normalizer: None,
            imputed: false,
            report,
        };
        // A regression that was set aside has no strength, and keeps no slopes.
        let chosen = |node: &Regression| {
            if node.strength > 0.0 {
                node.strength
            } else {
                f64::MAX
            }
        };
        let own = Some((ensemble.nodes.iter().map(chosen).collect(), standardised));
        Ok((
            Self {
                own,
                ..self.clone()
            },
            fit,
        ))
    }

    /// Writes the network that the rule makes of the regressions.
    fn join(&self, nodes: &[Regression], margins: &Margins, model: &mut impl Model) {
        let n = nodes.len();
        let coupling = |i: usize, j: usize| {
            let (a, b) = (nodes[i].point[j], nodes[j].point[i]);
            if self.rule == Rule::And && (a == 0.0 || b == 0.0) {
                0.0
            } else {
                0.5 * (a + b)
            }
        };
        let (layout, parameters) = (model.layout(), model.parameters_mut());
        for group in layout.groups() {
            parameters[group.range.start] = match group.role {
                Role::Coupling(i, j) => coupling(i, j),
                _ => {
                    let i = group.range.start;
                    let lost = |j: usize| (nodes[i].point[j] - coupling(i, j)) * margins.mean(j);
                    nodes[i].point[n] + (0..n).map(lost).sum::<f64>()
                }
            };
        }
    }
}

fn unsuitable(piece: &str, reason: &'static str) -> Error {
    Error::Unsuitable {
        method: "a node-wise fit",
        piece: piece.into(),
        reason,
    }
}
