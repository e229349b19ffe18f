//! The autoregressive model: its density, its draws, its kernels, and its use as noise.

mod model;
mod noise;

use bregman_core::rand::RngExt;
use bregman_core::rand::seq::SliceRandom;
use bregman_core::{Domain, Model, stream};
use bregman_models::Autoregressive;

/// A model with a shuffled order and parameters of up to `scale`.
fn random_model(domain: &Domain, scale: f64) -> Autoregressive {
    let mut rng = stream(0, "model", 0);
    let mut order: Vec<usize> = (0..domain.columns()).collect();
    order.shuffle(&mut rng);
    let mut model = Autoregressive::zeros(domain, &order).unwrap();
    (model.parameters_mut()).fill_with(|| scale * rng.random_range(-1.0..1.0));
    model
}
