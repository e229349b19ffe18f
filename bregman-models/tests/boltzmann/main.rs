//! The Boltzmann machine, and the samplers and normalisers of discrete models.

mod density;
mod modes;
mod sampling;

use bregman_core::rand::RngExt;
use bregman_core::{Model, stream};
use bregman_models::Boltzmann;

fn random_model(sites: usize, scale: f64, seed: u64) -> Boltzmann {
    let mut rng = stream(seed, "model", 0);
    let mut model = Boltzmann::zeros(sites).unwrap();
    model
        .parameters_mut()
        .fill_with(|| scale * rng.random_range(-1.0..1.0));
    model
}
