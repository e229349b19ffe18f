//! Random Boltzmann machines in the paper's ±1 coding.

use bregman_core::stream;
use bregman_models::{Boltzmann, Error};
use rand_distr::{Distribution, StandardNormal};

/// A model whose biases and couplings are normal with mean 0 and these standard deviations.
pub fn random_model(sites: usize, bias: f64, coupling: f64, seed: u64) -> Result<Boltzmann, Error> {
    let mut rng = stream(seed, "random spins", 0);
    let mut normal = |scale: f64| scale * Distribution::<f64>::sample(&StandardNormal, &mut rng);
    let biases: Vec<f64> = (0..sites).map(|_| normal(bias)).collect();
    let mut couplings = vec![0.0; sites * sites];
    for i in 0..sites {
        for j in 0..i {
            couplings[i * sites + j] = normal(coupling);
            couplings[j * sites + i] = couplings[i * sites + j];
        }
    }
    Boltzmann::from_spins(&biases, &couplings)
}
