//! The values of `--l1`, `--l2` and `--nodewise`.

use clap::ValueEnum;
use serde::{Serialize, Serializer};

/// A penalty, or the way to choose it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Penalty {
    Fixed(f64),
    Ebic,
    CrossValidated,
}

impl Penalty {
    pub const NONE: Self = Self::Fixed(0.0);

    pub fn parse_l1(text: &str) -> Result<Self, String> {
        match text {
            "ebic" => Ok(Self::Ebic),
            _ => Self::parse_l2(text)
                .map_err(|_| "expected a number of 0 or more, ebic or cv".into()),
        }
    }

    pub fn parse_l2(text: &str) -> Result<Self, String> {
        match (text, text.parse()) {
            ("cv", _) => Ok(Self::CrossValidated),
            (_, Ok(number)) if (0.0..f64::INFINITY).contains(&number) => Ok(Self::Fixed(number)),
            _ => Err("expected a number of 0 or more, or cv".into()),
        }
    }

    /// The number, unless the data are to choose it.
    pub fn fixed(self) -> Option<f64> {
        match self {
            Self::Fixed(number) => Some(number),
            Self::Ebic | Self::CrossValidated => None,
        }
    }
}

impl Serialize for Penalty {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Fixed(number) => serializer.serialize_f64(*number),
            Self::Ebic => serializer.serialize_str("ebic"),
            Self::CrossValidated => serializer.serialize_str("cv"),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RuleName {
    /// An edge needs both of its regressions
    And,
    /// An edge needs either
    Or,
}
