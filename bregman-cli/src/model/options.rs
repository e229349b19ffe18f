use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::sync::Arc;

use anyhow::Result;
use bregman_core::generator::Generator;
use bregman_estimators::Solver;
use clap::builder::RangedU64ValueParser;
use serde::Serialize;

use super::names::{
    ExpertName, GeneratorName, MethodName, ModelName, NoiseName, ScoreGeneratorName,
};
use super::penalty::{Penalty, RuleName};
use crate::context::{Context, UsageError};

/// What to fit, and how. A family fills in its defaults, and the model file stores the result.
#[derive(Debug, Clone, Default, Serialize, clap::Args)]
#[command(next_help_heading = "Fitting", allow_negative_numbers = true)]
pub struct FitOptions {
    /// The model family [default: chosen from the data]
    #[arg(long, value_enum)]
    pub model: Option<ModelName>,
    /// The estimator [default: pseudolikelihood for discrete columns, nce for laplace experts, else
    /// score-matching]
    #[arg(long, value_enum)]
    pub method: Option<MethodName>,
    /// For nce, density-matching and perturbation: logistic, exponential, brier, kl,
    /// itakura-saito, squared or power:BETA [default: logistic for nce, else kl]
    #[arg(long, value_name = "NAME")]
    pub generator: Option<GeneratorName>,
    /// For nce and density-matching: uniform, independent, gaussian or mixture:K [default: a
    /// mixture, with K chosen on held-out rows]
    #[arg(long, value_name = "NAME")]
    pub noise: Option<NoiseName>,
    /// Noise rows per unit of row weight [default: 10]
    #[arg(long, value_parser = positive, value_name = "NUMBER")]
    pub nu: Option<f64>,
    /// For score-matching: the generator that compares scores [default: quadratic]
    #[arg(long, value_enum, value_name = "NAME")]
    pub score_generator: Option<ScoreGeneratorName>,
    /// The noise of denoising, and of perturbation on real columns, in standard deviations
    /// [default: 0.1]
    #[arg(long, value_parser = positive, value_name = "NUMBER")]
    pub sigma: Option<f64>,
    /// The number of experts [default: the number of columns]
    #[arg(long, value_parser = RangedU64ValueParser::<usize>::new().range(1..), value_name = "K")]
    pub experts: Option<usize>,
    /// The kind of expert [default: logcosh]
    #[arg(long, value_enum, value_name = "KIND")]
    pub expert: Option<ExpertName>,
    /// Multiply the experts by a Gaussian term, which softplus ones always have
    #[arg(long)]
    pub gaussian_term: bool,
    /// Add the experts this many at a time, by nce [default: all at once]
    #[arg(long, value_parser = RangedU64ValueParser::<usize>::new().range(1..), value_name = "M")]
    pub boost: Option<usize>,
    /// With --boost: fit the earlier experts again at each stage, instead of freezing them
    #[arg(long, requires = "boost")]
    pub refit: bool,
    /// With --boost: hold out a fifth of the rows, and stop when their loss no longer falls
    #[arg(long, requires = "boost")]
    pub early_stop: bool,
    /// The most kernels of the kernel model [default: 100]
    #[arg(long, value_parser = RangedU64ValueParser::<usize>::new().range(1..), value_name = "K")]
    pub centres: Option<usize>,
    /// The kernels' width, in standard deviations [default: from the distances between centres]
    #[arg(long, value_parser = positive, value_name = "NUMBER")]
    pub width: Option<f64>,
    /// The penalty on the sum of squared couplings [default: 1; 0.2(L-1) for an alignment of L
    /// sites; cv for the kernel model; else 0]
    #[arg(long, value_parser = Penalty::parse_l2, value_name = "NUMBER|cv")]
    pub l2: Option<Penalty>,
    /// The penalty on the sum of absolute couplings, which makes the network sparse. Giving it
    /// makes the default of --l2 zero
    #[arg(long, value_parser = Penalty::parse_l1, value_name = "NUMBER|ebic|cv")]
    pub l1: Option<Penalty>,
    /// For --l1 ebic: 0 gives BIC, and more gives fewer edges [default: 0.25]
    #[arg(long, value_parser = non_negative, value_name = "NUMBER")]
    pub gamma: Option<f64>,
    /// The folds of a cross-validated penalty [default: 5]
    #[arg(long, value_parser = RangedU64ValueParser::<usize>::new().range(2..=1000), value_name = "K")]
    pub folds: Option<usize>,
    /// Fit a separate regression for each two-valued column, and join them by this rule
    #[arg(long, value_enum, value_name = "RULE")]
    pub nodewise: Option<RuleName>,
    /// Give each edge a 95% interval and a selection frequency, from this many resamples
    #[arg(long, value_parser = RangedU64ValueParser::<usize>::new().range(2..), value_name = "N")]
    pub bootstrap: Option<usize>,
    /// Give each edge a standard error, a 95% interval and p-values
    #[arg(long)]
    pub errors: bool,
    /// Stop when every entry of the gradient, per unit of row weight, is below this
    #[arg(long, value_parser = positive, default_value = "1e-5", value_name = "NUMBER")]
    pub tol: Option<f64>,
    /// Give up after this many passes over the data
    #[arg(long, default_value = "2000", value_name = "N")]
    pub max_passes: Option<NonZeroUsize>,
}

impl FitOptions {
    /// Refuses an option that the method would ignore. Call it again once the method is settled.
    pub fn check(&self) -> Result<()> {
        use MethodName::*;
        let Some(method) = self.method else {
            return Ok(());
        };
        let needs: [(&str, bool, &[MethodName]); _] = [
            (
                "--generator",
                self.generator.is_some(),
                &[Nce, DensityMatching, Perturbation],
            ),
            ("--noise", self.noise.is_some(), &[Nce, DensityMatching]),
            (
                "--nodewise",
                self.nodewise.is_some(),
                &[
                    Pseudolikelihood,
                    RatioMatching,
                    ProbabilityFlow,
                    Screening,
                    Perturbation,
                ],
            ),
            ("--boost", self.boost.is_some(), &[Nce]),
            ("--nu", self.nu.is_some(), &[Nce, DensityMatching]),
            (
                "--score-generator",
                self.score_generator.is_some(),
                &[ScoreMatching],
            ),
            ("--sigma", self.sigma.is_some(), &[Denoising, Perturbation]),
        ];
        for (option, given, methods) in needs {
            if given && !methods.contains(&method) {
                let methods: Vec<String> = methods.iter().map(MethodName::to_string).collect();
                let methods = methods.join(" or ");
                let message =
                    format!("{option} does not apply to {method}; it needs --method {methods}");
                return Err(UsageError(message).into());
            }
        }
        Ok(())
    }

    /// Refuses an option that this model would ignore.
    pub fn check_model(&self, model: ModelName) -> Result<()> {
        use ModelName::*;
        let experts = (model == Experts, "--model experts");
        let kernel = (model == Kernel, "--model kernel");
        let boltzmann = (model == Boltzmann, "--model boltzmann");
        let network = (model.is_network(), "a network");
        let real = (!model.is_discrete(), "real columns");
        let needs = [
            ("--nodewise", self.nodewise.is_some(), boltzmann),
            ("--bootstrap", self.bootstrap.is_some(), network),
            ("--errors", self.errors, network),
            ("--experts", self.experts.is_some(), experts),
            ("--expert", self.expert.is_some(), experts),
            ("--gaussian-term", self.gaussian_term, experts),
            ("--boost", self.boost.is_some(), experts),
            ("--centres", self.centres.is_some(), kernel),
            ("--width", self.width.is_some(), kernel),
            ("--sigma", self.sigma.is_some(), real),
        ];
        let misfit = needs
            .into_iter()
            .find(|&(_, given, (met, _))| given && !met);
        let Some((option, _, (_, need))) = misfit else {
            return Ok(());
        };
        let message = format!("{option} does not apply to the {model} model; it needs {need}");
        Err(UsageError(message).into())
    }

    /// The generator that was asked for, or else the method's own.
    pub fn generator_or(&mut self, default: &'static str) -> Arc<dyn Generator> {
        let own = || {
            default
                .parse()
                .expect("a method's own generator has a valid name")
        };
        self.generator.get_or_insert_with(own).generator.clone()
    }

    pub fn nu_or_default(&mut self) -> f64 {
        *self.nu.get_or_insert(10.0)
    }

    /// The solver that `--tol` and `--max-passes` describe.
    pub fn quiet_solver(&self) -> Solver {
        let solver = Solver::new();
        let solver = self.tol.into_iter().fold(solver, Solver::tolerance);
        let passes = self.max_passes.map(NonZeroUsize::get);
        passes.into_iter().fold(solver, Solver::max_passes)
    }

    /// The same with a progress bar, which lasts as long as the solver does.
    pub fn solver(&self, context: &Context) -> Solver {
        let bar = context.progress("fitting", None);
        self.quiet_solver().on_progress(move |progress| {
            bar.update(progress.passes as u64, || {
                format!(
                    "pass {}, objective {:.6}, gradient {:.1e}",
                    progress.passes, progress.objective, progress.gradient_norm
                )
            });
            ControlFlow::Continue(())
        })
    }
}

pub fn non_negative(text: &str) -> Result<f64, String> {
    let number = text
        .parse()
        .ok()
        .filter(|x| (0.0..f64::INFINITY).contains(x));
    number.ok_or_else(|| "expected a number of 0 or more".into())
}

pub fn positive(text: &str) -> Result<f64, String> {
    let number = non_negative(text).ok().filter(|&x| x > 0.0);
    number.ok_or_else(|| "expected a number above 0".into())
}
