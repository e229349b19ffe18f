//! Losses on differences of log-densities, in which the normaliser cancels.

mod contrast;
mod site;
mod weighting;

pub use contrast::Contrast;
pub use site::SiteLoss;
pub use weighting::Weighting;
