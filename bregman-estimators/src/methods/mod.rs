//! The methods that a user chooses from. Each checks its pieces, and builds an objective.

mod denoising;
mod density_matching;
mod likelihood;
mod method;
mod noise_contrastive;
mod perturbed;
mod pseudolikelihood;
mod score_matching;
mod site_wise;

pub use denoising::Denoising;
pub use density_matching::DensityMatching;
pub use likelihood::Likelihood;
pub use method::Method;
pub use noise_contrastive::NoiseContrastive;
pub use perturbed::Perturbed;
pub use pseudolikelihood::Pseudolikelihood;
pub use score_matching::ScoreMatching;
