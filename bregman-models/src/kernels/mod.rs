//! A Gaussian term plus Gaussian kernels.

mod density;
mod draws;
mod model;

pub use model::Kernels;
