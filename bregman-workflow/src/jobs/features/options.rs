use std::ffi::OsStr;
use std::path::PathBuf;

use bregman_io::options::Syntax;
use bregman_io::{choices, options};
use bregman_scores::Control;
use serde::{Serialize, Serializer};

options! {
    /// How to find the directions along which a target varies.
    pub struct FeatureOptions: "Fitting" {
        /// Take the target's numbers as the names of classes
        classes: bool = Syntax::switch(),
        /// Decompose the moment of this order, as any option below does that of order 3
        /// [default: pool the orders, and refine their directions]
        order: Option<usize> = Syntax::between("1..4", 1..=4),
        /// The density of the rows: gaussian, mixture:K, or a saved model [default: gaussian]
        score: Option<ScoreName> = Syntax::raw("NAME|MODEL.npz", ScoreName::parse),
        /// What to subtract from the target, to cut the moment's noise [default: auto]
        control: Option<ControlName> = ControlName::syntax("NAME"),
        /// Work straight from the rows, where the moment is too large to form
        matrix_free: bool = Syntax::switch(),
    }
}

impl FeatureOptions {
    /// Whether any option asks for the decomposition of one moment.
    pub(super) fn decomposes(&self) -> bool {
        self.order.is_some() || self.score.is_some() || self.control.is_some() || self.matrix_free
    }

    /// The file of the model that gives the score, if one does.
    pub fn model_file(&self) -> Option<&PathBuf> {
        match &self.score {
            Some(ScoreName::Model(path)) => Some(path),
            _ => None,
        }
    }
}

#[derive(Debug, Clone)]
pub enum ScoreName {
    Gaussian,
    Mixture(usize),
    Model(PathBuf),
}

impl ScoreName {
    fn parse(text: &OsStr) -> Result<Self, String> {
        let path = PathBuf::from(text);
        match text
            .to_string_lossy()
            .strip_prefix("mixture:")
            .map(str::parse)
        {
            _ if text == "gaussian" => Ok(Self::Gaussian),
            Some(Ok(components @ 1..=256)) => Ok(Self::Mixture(components)),
            None if path.extension().is_some() || path.exists() => Ok(Self::Model(path)),
            _ => Err("expected gaussian, mixture:K with K from 1 to 256, or a model file".into()),
        }
    }
}

impl Serialize for ScoreName {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Gaussian => serializer.serialize_str("gaussian"),
            Self::Mixture(parts) => serializer.collect_str(&format_args!("mixture:{parts}")),
            // A result file holds no path.
            Self::Model(_) => serializer.serialize_str("model"),
        }
    }
}

choices! {
    /// What is subtracted from the target.
    pub enum ControlName {
        /// The linear regression if it helps, and else the mean
        Auto = "auto",
        /// The linear regression on the other columns
        Linear = "linear",
        /// The mean
        Mean = "mean",
        /// Nothing
        None = "none",
    }
}

impl From<ControlName> for Control {
    fn from(name: ControlName) -> Self {
        match name {
            ControlName::Auto => Self::Auto,
            ControlName::Linear => Self::Linear,
            ControlName::Mean => Self::Mean,
            ControlName::None => Self::None,
        }
    }
}
