//! What all model families have in common: options, the saved record, and how they are shown.

mod edges;
mod errors;
mod evaluation;
mod fitted;
mod names;
mod observations;
mod options;
mod penalty;
mod recipe;
mod record;
mod stability;
mod summary;
mod trained;
mod views;

pub use edges::{Annotations, Edge};
pub use errors::EdgeErrors;
pub use evaluation::Evaluation;
pub use fitted::Fitted;
pub use names::{ExpertName, GeneratorName, MethodName, ModelName, NoiseName, ScoreGeneratorName};
pub use observations::Observations;
pub use options::{FitOptions, non_negative, positive};
pub use penalty::Penalty;
pub use recipe::{Recipe, peak_bytes};
pub use record::{FitReport, Meta};
pub use stability::Stability;
pub use trained::Trained;
pub use views::ViewOptions;
