//! The values that options take, as users and `meta.json` spell them.

use std::fmt;
use std::sync::Arc;

use bregman_core::generator::{self, Generator};
use bregman_io::choices;
use serde::{Serialize, Serializer};

choices! {
    /// The generator of score matching.
    pub enum ScoreGeneratorName {
        /// Hyvärinen's squared distance
        Quadratic = "quadratic",
        /// Weighs large scores more
        Quartic = "quartic",
        /// Weighs large scores less, in each column
        LogCosh = "log-cosh" | "logcosh",
        /// Weighs large scores less, by their length
        PseudoHuber = "pseudo-huber",
    }
}

choices! {
    /// The function that each expert applies to its filter's output.
    pub enum ExpertName {
        /// The absolute value
        Laplace = "laplace",
        /// A smooth form of that
        Logcosh = "logcosh" | "log-cosh",
        /// Heavier tails
        Student = "student",
        /// The hidden unit of a restricted Boltzmann machine
        Softplus = "softplus",
    }
}

choices! {
    /// How two regressions make one edge.
    pub enum RuleName {
        /// An edge needs both of its regressions
        And = "and",
        /// An edge needs either
        Or = "or",
    }
}

/// A generator, with its name as an option.
#[derive(Clone)]
pub struct GeneratorName {
    name: String,
    pub generator: Arc<dyn Generator>,
}

impl GeneratorName {
    pub fn logistic() -> Self {
        Self::new("logistic", generator::Logistic)
    }

    pub fn kl() -> Self {
        Self::new("kl", generator::KullbackLeibler)
    }

    fn new(name: &str, generator: impl Generator + 'static) -> Self {
        let (name, generator) = (name.to_owned(), Arc::new(generator));
        Self { name, generator }
    }

    pub fn parse(name: &str) -> Result<Self, String> {
        let power = (name.strip_prefix("power:")).and_then(|beta| beta.parse().ok());
        Ok(match (name, power) {
            ("logistic", _) => Self::logistic(),
            ("exponential", _) => Self::new(name, generator::Exponential),
            ("brier", _) => Self::new(name, generator::Brier),
            ("kl", _) => Self::kl(),
            ("itakura-saito", _) => Self::new(name, generator::ItakuraSaito),
            ("squared", _) => Self::new(name, generator::Squared),
            (_, Some(beta)) => Self::new(
                name,
                generator::Power::new(beta).map_err(|e| e.to_string())?,
            ),
            _ => {
                let known =
                    "logistic, exponential, brier, kl, itakura-saito, squared or power:BETA";
                return Err(format!("expected {known}"));
            }
        })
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
    Autoregressive,
    Gaussian,
    Mixture(usize),
}

impl NoiseName {
    pub fn parse(name: &str) -> Result<Self, String> {
        let components = name
            .strip_prefix("mixture:")
            .and_then(|count| count.parse().ok());
        match (name, components) {
            ("uniform", _) => Ok(Self::Uniform),
            ("independent", _) => Ok(Self::Independent),
            ("autoregressive", _) => Ok(Self::Autoregressive),
            ("gaussian", _) => Ok(Self::Gaussian),
            (_, Some(components @ 1..=256)) => Ok(Self::Mixture(components)),
            _ => Err(
                "expected autoregressive, uniform, independent, gaussian or mixture:K with K from \
                 1 to 256"
                    .into(),
            ),
        }
    }
}

impl fmt::Display for NoiseName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Uniform => f.write_str("uniform"),
            Self::Independent => f.write_str("independent"),
            Self::Autoregressive => f.write_str("autoregressive"),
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

/// A penalty, or the way to choose it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Penalty {
    Fixed(f64),
    Ebic,
    CrossValidated,
    Auto,
}

impl Penalty {
    pub const NONE: Self = Self::Fixed(0.0);

    pub fn parse_l1(text: &str) -> Result<Self, String> {
        match text {
            "ebic" => Ok(Self::Ebic),
            _ => Self::parse_shared(text)
                .ok_or_else(|| "expected a number of 0 or more, ebic or cv".into()),
        }
    }

    pub fn parse_l2(text: &str) -> Result<Self, String> {
        match text {
            "auto" => Ok(Self::Auto),
            _ => Self::parse_shared(text)
                .ok_or_else(|| "expected a number of 0 or more, auto or cv".into()),
        }
    }

    fn parse_shared(text: &str) -> Option<Self> {
        match (text, text.parse()) {
            ("cv", _) => Some(Self::CrossValidated),
            (_, Ok(number)) if (0.0..f64::INFINITY).contains(&number) => Some(Self::Fixed(number)),
            _ => None,
        }
    }

    /// The number, or 0 until the data have chosen it.
    pub fn or_zero(self) -> f64 {
        self.fixed().unwrap_or(0.0)
    }

    /// The number, unless the data are to choose it.
    pub fn fixed(self) -> Option<f64> {
        match self {
            Self::Fixed(number) => Some(number),
            Self::Ebic | Self::CrossValidated | Self::Auto => None,
        }
    }
}

impl Serialize for Penalty {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Fixed(number) => serializer.serialize_f64(*number),
            Self::Ebic => serializer.serialize_str("ebic"),
            Self::CrossValidated => serializer.serialize_str("cv"),
            Self::Auto => serializer.serialize_str("auto"),
        }
    }
}
