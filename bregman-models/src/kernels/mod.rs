//! A Gaussian term plus Gaussian kernels.

mod density;
mod draws;
mod footprint;
mod model;

pub use model::Kernels;
