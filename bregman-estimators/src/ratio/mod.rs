//! The ratio of two densities that are known only by their samples (Eq. 12).

mod basis;
mod between_samples;
mod cross_fitted;
mod diagnostics;
mod encoding;
mod estimate;
mod fit;
mod folds;
mod gaussians;
mod grid;
mod held_out;
mod log_ratio;
mod margins;
mod options;
mod search;
mod telescope;

pub use fit::RatioFit;
pub use options::DensityRatio;
