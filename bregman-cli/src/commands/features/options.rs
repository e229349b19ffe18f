use std::fmt;
use std::path::PathBuf;

use bregman_scores::Control;

use crate::table::TableOptions;

/// Find the directions along which a target varies, from score tensors
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  bregman features wine.csv --target quality --rank 3 --score mixture:8 -o wine.npz --project features.csv")]
pub struct Args {
    /// A table of numbers and a target; - is standard input
    pub(super) data: PathBuf,
    /// The column to predict, by name or position from 1: numbers, or classes if it is text
    #[arg(long, value_name = "COLUMN")]
    pub(super) target: String,
    /// Take the target's numbers as the names of classes
    #[arg(long)]
    pub(super) classes: bool,
    /// The number of directions
    #[arg(long, value_name = "K")]
    pub(super) rank: usize,
    /// The order of the moment to decompose
    #[arg(long, default_value_t = 3, value_name = "1..4", value_parser = clap::value_parser!(u8).range(1..=4))]
    pub(super) order: u8,
    /// The density of the rows: gaussian, mixture:K, or a model saved by `bregman fit`
    #[arg(long, default_value = "gaussian", value_name = "NAME|MODEL.npz", value_parser = parse_score)]
    pub(super) score: ScoreName,
    /// Learn the score from these rows instead, which need no target
    #[arg(long, value_name = "DATA")]
    pub(super) unlabeled: Option<PathBuf>,
    /// What to subtract from the target, to cut the moment's noise
    #[arg(long, value_enum, default_value_t, value_name = "NAME")]
    pub(super) control: ControlName,
    /// Work straight from the rows, where the moment is too large to form
    #[arg(long)]
    pub(super) matrix_free: bool,
    /// Save the directions, their weights and the moments
    #[arg(short, long, value_name = "OUT.npz")]
    pub(super) output: Option<PathBuf>,
    /// Write each row's features
    #[arg(long, value_name = "CSV")]
    pub(super) project: Option<PathBuf>,
    /// Project these rows instead of the labelled ones
    #[arg(long, value_name = "DATA", requires = "project")]
    pub(super) at: Option<PathBuf>,
    #[command(flatten)]
    pub(super) table: crate::flags::Flags<TableOptions>,
}

#[derive(Debug, Clone)]
pub enum ScoreName {
    Gaussian,
    Mixture(usize),
    Model(PathBuf),
}

fn parse_score(text: &str) -> Result<ScoreName, String> {
    let path = PathBuf::from(text);
    match text.strip_prefix("mixture:").map(str::parse) {
        _ if text == "gaussian" => Ok(ScoreName::Gaussian),
        Some(Ok(components @ 1..=256)) => Ok(ScoreName::Mixture(components)),
        None if path.extension().is_some() || path.exists() => Ok(ScoreName::Model(path)),
        _ => Err("expected gaussian, mixture:K with K from 1 to 256, or a model file".into()),
    }
}

impl fmt::Display for ScoreName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Gaussian => write!(f, "gaussian"),
            Self::Mixture(components) => write!(f, "mixture:{components}"),
            // A result file holds no path.
            Self::Model(_) => write!(f, "model"),
        }
    }
}

#[derive(Debug, Default, Clone, Copy, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ControlName {
    /// The best that helps: a fit along the directions, the linear regression, or the mean
    #[default]
    Auto,
    /// The linear regression on the other columns
    Linear,
    /// The mean
    Mean,
    /// Nothing
    None,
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
