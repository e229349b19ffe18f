use std::ops::ControlFlow;

use bregman_estimators::Solver;
use bregman_io::{Run, require};
use serde::Serialize;

use super::Settings;
use super::values::{ExpertName, GeneratorName, NoiseName, Penalty, RuleName, ScoreGeneratorName};
use crate::Result;

/// The defaults that depend on the family, the method or the data.
#[derive(Debug)]
pub struct Defaults {
    pub generator: GeneratorName,
    pub nu: f64,
    /// It applies only without an L1 penalty.
    pub l2: Penalty,
    pub field_l2: f64,
    pub gamma: f64,
    pub columns: usize,
    pub rel_tol: Option<f64>,
}

/// The [`Settings`] with every default filled in, whether or not the fit uses it.
#[derive(Debug, Clone, Serialize)]
pub struct Choices {
    pub generator: GeneratorName,
    /// `None` is autoregressive for discrete rows, and else a mixture that held-out rows size.
    pub noise: Option<NoiseName>,
    pub nu: f64,
    pub score_generator: ScoreGeneratorName,
    pub sigma: f64,
    pub experts: usize,
    pub expert: ExpertName,
    pub gaussian_term: bool,
    pub boost: Option<usize>,
    pub refit: bool,
    pub early_stop: bool,
    pub centres: usize,
    /// `None` leaves it to the distances between centres.
    pub width: Option<f64>,
    pub l2: Penalty,
    pub l1: Option<Penalty>,
    #[serde(skip)]
    pub field_l2: f64,
    pub gamma: f64,
    pub folds: usize,
    pub nodewise: Option<RuleName>,
    pub edges_only: bool,
    pub single_precision: bool,
    pub bootstrap: Option<usize>,
    pub stability: Option<usize>,
    pub predictability: bool,
    pub errors: bool,
    pub no_check: bool,
    pub tol: f64,
    pub rel_tol: Option<f64>,
    pub max_passes: usize,
}

impl Choices {
    /// Fills in the defaults, and refuses settings that do not go together.
    pub fn new(given: &Settings, defaults: Defaults) -> Result<Self> {
        let expert = given.expert.unwrap_or(ExpertName::Logcosh);
        let usual_l2 = given.l1.map_or(defaults.l2, |_| Penalty::NONE);
        let choices = Self {
            generator: given.generator.clone().unwrap_or(defaults.generator),
            noise: given.noise,
            nu: given.nu.unwrap_or(defaults.nu),
            score_generator: (given.score_generator).unwrap_or(ScoreGeneratorName::Quadratic),
            sigma: given.sigma.unwrap_or(0.1),
            experts: given.experts.unwrap_or(defaults.columns),
            expert,
            gaussian_term: given.gaussian_term || expert == ExpertName::Softplus,
            boost: given.boost,
            refit: given.refit,
            early_stop: given.early_stop,
            centres: given.centres.unwrap_or(100),
            width: given.width,
            l2: given.l2.unwrap_or(usual_l2),
            l1: given.l1,
            field_l2: defaults.field_l2,
            gamma: given.gamma.unwrap_or(defaults.gamma),
            folds: given.folds.unwrap_or(5),
            nodewise: given.nodewise,
            edges_only: given.edges_only,
            single_precision: given.single_precision,
            bootstrap: given.bootstrap,
            stability: given.stability,
            predictability: given.predictability,
            errors: given.errors,
            no_check: given.no_check,
            tol: given.tol.unwrap_or(1e-5),
            rel_tol: given.rel_tol.or(defaults.rel_tol),
            max_passes: given.max_passes.unwrap_or(2000),
        };
        choices.check(given)?;
        Ok(choices)
    }

    fn check(&self, given: &Settings) -> Result<()> {
        let searches_l1 = self.l1.is_some_and(|l1| l1.fixed().is_none());
        let (searches_l2, nodewise) = (self.l2.fixed().is_none(), self.nodewise.is_some());
        let tuned =
            self.l1.is_some() || searches_l2 || given.gamma.is_some() || given.folds.is_some();
        require!(
            !(tuned && self.boost.is_some()),
            boost " takes no " l1 ", " gamma " or " folds ", and only a number for " l2
        );
        require!(
            self.boost.is_some() || !(self.refit || self.early_stop),
            refit " and " early_stop " need " boost
        );
        require!(
            !(searches_l1 && searches_l2),
            "only one penalty can be chosen from the data; give " l1 " or " l2 " a number"
        );
        require!(given.gamma.is_none() || self.uses("gamma"), gamma " needs " l1="ebic");
        require!(
            given.folds.is_none() || self.uses("folds"),
            folds " needs " l1="cv" " or " l2="cv"
        );
        require!(
            !(self.errors && (self.is_sparse() || nodewise)),
            errors " does not hold with " l1 " or " nodewise "; use " bootstrap="N"
        );
        require!(
            !(nodewise && self.l2 == Penalty::CrossValidated),
            nodewise " cannot choose " l2 " by cv; give it a number or auto, or use " l1="cv"
        );
        require!(
            !nodewise || self.is_sparse() || self.l2 != Penalty::NONE,
            nodewise " needs " l1 " or " l2 " above 0, or a regression may have no finite estimate"
        );
        Ok(())
    }

    /// False for an option that these penalties ignore.
    pub fn uses(&self, option: &str) -> bool {
        match option {
            "gamma" => self.l1 == Some(Penalty::Ebic),
            "folds" => [self.l1, Some(self.l2)].contains(&Some(Penalty::CrossValidated)),
            _ => true,
        }
    }

    pub fn is_sparse(&self) -> bool {
        self.l1.is_some_and(|l1| l1 != Penalty::NONE)
    }

    /// A solver that shows its progress.
    pub fn solver(&self, run: &Run) -> Solver {
        let observer = run.observer();
        let solver = self.silent_solver(run).monitor(run.monitor());
        solver.on_progress(move |progress| {
            observer.objective(progress.objective, progress.gradient_norm);
            ControlFlow::Continue(())
        })
    }

    /// One for fits inside a loop that shows its own progress. It can still be cancelled.
    pub fn silent_solver(&self, run: &Run) -> Solver {
        let solver = Solver::new()
            .tolerance(self.tol)
            .relative_tolerance(self.rel_tol.unwrap_or(0.0))
            .max_passes(self.max_passes);
        solver.monitor(run.silent_monitor())
    }
}
