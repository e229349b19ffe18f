//! The functions that the methods minimise: their values, gradients and preconditioners.

mod any_discrete;
mod by_experts;
mod closed_likelihood;
mod coverage;
mod drawn_likelihood;
mod gauss_newton;
mod influence;
pub(crate) mod memory;
mod noise_contrast;
mod noise_rows;
mod perturbed_rows;
mod plain_sites;
mod reconstruction;
mod score_loss;
mod score_rows;
mod simulation;
mod spread;
mod two_sample;
mod without_constant;

pub(crate) use any_discrete::AnyDiscrete;
pub(crate) use closed_likelihood::ClosedLikelihood;
pub(crate) use gauss_newton::GaussNewton;
pub(crate) use influence::Influence;
pub(crate) use noise_contrast::NoiseContrast;
pub(crate) use noise_rows::{Listed, NoiseRows};
pub(crate) use perturbed_rows::PerturbedRows;
pub(crate) use plain_sites::PlainSites;
pub(crate) use reconstruction::Reconstruction;
pub(crate) use score_loss::ScoreLoss;
pub(crate) use score_rows::{RowLoss, ScoreRows, check_smooth};
pub(crate) use simulation::{Round, Simulation, reference_rows};
pub use spread::Spread;
pub(crate) use two_sample::{Form, TwoSample, check_generator};
