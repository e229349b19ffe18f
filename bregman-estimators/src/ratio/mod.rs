//! The ratio of two densities that are known only by their samples (Eq. 12).

mod basis;
mod between_samples;
mod diagnostics;
mod fit;
mod held_out;
mod log_ratio;
mod options;
mod scaling;
mod search;

pub use fit::RatioFit;
pub use options::DensityRatio;
