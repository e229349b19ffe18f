use std::fmt;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::str::FromStr;
use std::sync::Arc;

use anyhow::Result;
use bregman_core::generator::{self, Generator};
use bregman_estimators::Solver;
use clap::ValueEnum;
use clap::builder::RangedU64ValueParser;
use serde::{Deserialize, Serialize, Serializer};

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
        let discrete = matches!(model, ModelName::Boltzmann | ModelName::Potts);
        let (other, kernel) = (model != ModelName::Experts, model == ModelName::Kernel);
        let network = discrete || matches!(model, ModelName::Gaussian | ModelName::Nonnegative);
        let misfits = [
            (
                "--nodewise",
                model != ModelName::Boltzmann && self.nodewise.is_some(),
                "--model boltzmann",
            ),
            (
                "--bootstrap",
                !network && self.bootstrap.is_some(),
                "a model with edges",
            ),
            (
                "--experts",
                other && self.experts.is_some(),
                "--model experts",
            ),
            (
                "--expert",
                other && self.expert.is_some(),
                "--model experts",
            ),
            (
                "--gaussian-term",
                other && self.gaussian_term,
                "--model experts",
            ),
            ("--boost", other && self.boost.is_some(), "--model experts"),
            (
                "--centres",
                !kernel && self.centres.is_some(),
                "--model kernel",
            ),
            ("--width", !kernel && self.width.is_some(), "--model kernel"),
            ("--sigma", discrete && self.sigma.is_some(), "real columns"),
        ];
        let Some((option, _, need)) = misfits.into_iter().find(|(_, misfit, _)| *misfit) else {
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

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ModelName {
    /// Pairwise couplings of two-valued columns (the Ising model)
    Boltzmann,
    /// Pairwise couplings of categorical columns, or of the sites of an alignment
    Potts,
    /// A normal distribution, whose edges are partial correlations
    Gaussian,
    /// The Gaussian form on columns that are never negative
    Nonnegative,
    /// A product of experts, each a function of one linear filter
    Experts,
    /// A Gaussian term plus kernels at rows of the data, for densities of any shape
    Kernel,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum MethodName {
    Pseudolikelihood,
    RatioMatching,
    ProbabilityFlow,
    Screening,
    Nce,
    DensityMatching,
    Perturbation,
    ScoreMatching,
    Denoising,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ScoreGeneratorName {
    Quadratic,
    Quartic,
    LogCosh,
    PseudoHuber,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ExpertName {
    Laplace,
    Logcosh,
    Student,
    Softplus,
}

fn write_name(value: &impl ValueEnum, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    f.write_str(value.to_possible_value().ok_or(fmt::Error)?.get_name())
}

impl fmt::Display for ModelName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_name(self, f)
    }
}

impl fmt::Display for MethodName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_name(self, f)
    }
}

/// A generator, with the name that `--generator` knows it by.
#[derive(Clone)]
pub struct GeneratorName {
    name: String,
    pub generator: Arc<dyn Generator>,
}

impl FromStr for GeneratorName {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let power = name
            .strip_prefix("power:")
            .and_then(|beta| beta.parse().ok());
        let generator: Arc<dyn Generator> = match (name, power) {
            ("logistic", _) => Arc::new(generator::Logistic),
            ("exponential", _) => Arc::new(generator::Exponential),
            ("brier", _) => Arc::new(generator::Brier),
            ("kl", _) => Arc::new(generator::KullbackLeibler),
            ("itakura-saito", _) => Arc::new(generator::ItakuraSaito),
            ("squared", _) => Arc::new(generator::Squared),
            (_, Some(beta)) => Arc::new(generator::Power::new(beta).map_err(|e| e.to_string())?),
            _ => {
                let known =
                    "logistic, exponential, brier, kl, itakura-saito, squared or power:BETA";
                return Err(format!("expected {known}"));
            }
        };
        let name = name.to_owned();
        Ok(Self { name, generator })
    }
}

impl fmt::Debug for GeneratorName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

impl Serialize for GeneratorName {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.name)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NoiseName {
    Uniform,
    Independent,
    Gaussian,
    Mixture(usize),
}

impl FromStr for NoiseName {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let components = name
            .strip_prefix("mixture:")
            .and_then(|count| count.parse().ok());
        match (name, components) {
            ("uniform", _) => Ok(Self::Uniform),
            ("independent", _) => Ok(Self::Independent),
            ("gaussian", _) => Ok(Self::Gaussian),
            (_, Some(components @ 1..=256)) => Ok(Self::Mixture(components)),
            _ => Err(
                "expected uniform, independent, gaussian or mixture:K with K from 1 to 256".into(),
            ),
        }
    }
}

impl fmt::Display for NoiseName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Uniform => f.write_str("uniform"),
            Self::Independent => f.write_str("independent"),
            Self::Gaussian => f.write_str("gaussian"),
            Self::Mixture(components) => write!(f, "mixture:{components}"),
        }
    }
}

impl Serialize for NoiseName {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
