//! What all model families have in common: options, the saved record, and how they are shown.

mod edges;
mod errors;
mod fitted;
mod names;
mod options;
mod penalty;
mod recipe;
mod record;
mod rows;
mod stability;
mod summary;
mod views;

pub use edges::{Annotations, Edge};
pub use errors::EdgeErrors;
pub use fitted::{Evaluation, Fitted, Trained};
pub use names::{ExpertName, GeneratorName, MethodName, ModelName, NoiseName, ScoreGeneratorName};
pub use options::{FitOptions, non_negative, positive};
pub use penalty::Penalty;
pub use recipe::{Recipe, peak_bytes};
pub use record::{FitReport, Meta};
pub use rows::{Observations, write_table};
pub use stability::Stability;
pub use views::ViewOptions;
