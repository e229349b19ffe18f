//! The objectives: each turns a model and data into a function to minimise.

mod between_samples;
mod denoising;
mod density_matching;
mod gauss_newton;
mod method;
mod noise_contrastive;
mod noise_rows;
mod perturbed;
mod score_loss;
mod score_matching;
mod score_rows;
mod site_wise;
mod spread;
mod stage;
mod two_sample;

pub(crate) use between_samples::BetweenSamples;
pub use denoising::Denoising;
pub use density_matching::DensityMatching;
pub use method::Method;
pub use noise_contrastive::NoiseContrastive;
pub use perturbed::Perturbed;
pub use score_matching::ScoreMatching;
pub use spread::Spread;
pub(crate) use stage::Stage;
