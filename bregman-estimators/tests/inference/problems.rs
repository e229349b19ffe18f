use bregman_core::rand::RngExt;
use bregman_core::{Model, Samples, stream};
use bregman_estimators::{Estimator, SiteLoss, Solver};
use bregman_models::{Boltzmann, Sample};

/// A machine whose parameters are uniform on (−1, 1), and rows drawn from it.
pub fn simulate(sites: usize, rows: usize, seed: u64) -> (Boltzmann, Samples) {
    let (mut model, mut rng) = (Boltzmann::zeros(sites).unwrap(), stream(seed, "truth", 0));
    model
        .parameters_mut()
        .fill_with(|| rng.random_range(-1.0..1.0));
    let data = model.sample(rows, seed).unwrap().samples;
    (model, data)
}

pub fn precise(loss: SiteLoss) -> Estimator<Boltzmann> {
    Estimator::new(loss).solver(Solver::new().tolerance(1e-9))
}
