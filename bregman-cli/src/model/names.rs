//! The names that options take, as the command line and `meta.json` spell them.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use bregman_core::generator::{self, Generator};
use clap::ValueEnum;
use serde::{Deserialize, Serialize, Serializer};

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

impl ModelName {
    pub fn is_discrete(self) -> bool {
        matches!(self, Self::Boltzmann | Self::Potts)
    }

    /// Whether it gives each pair of variables an edge.
    pub fn is_network(self) -> bool {
        !matches!(self, Self::Experts | Self::Kernel)
    }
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

impl MethodName {
    pub fn draws_noise(self) -> bool {
        matches!(self, Self::Nce | Self::DensityMatching)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ScoreGeneratorName {
    Quadratic,
    Quartic,
    #[value(alias = "logcosh")]
    LogCosh,
    PseudoHuber,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ExpertName {
    Laplace,
    #[value(alias = "log-cosh")]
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
