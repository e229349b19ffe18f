//! Losses on differences of log-densities, in which the normaliser cancels.

mod contrast;
mod site;

pub use contrast::Contrast;
pub use site::SiteLoss;
