use bregman_core::generator::{Brier, Exponential, Squared};
use bregman_core::rand::RngExt;
use bregman_core::{Contrast, Domain, Model, Samples, stream};
use bregman_estimators::{DensityMatching, Estimator, NoiseContrastive, Perturbed, SiteLoss};
use bregman_models::{Boltzmann, DiscreteFamily, Sample};
use bregman_noise::{Bernoulli, BernoulliMixture, BitFlips};

pub fn random_model(sites: usize, scale: f64, seed: u64) -> Boltzmann {
    let mut rng = stream(seed, "model", 0);
    let mut model = Boltzmann::zeros(sites).unwrap();
    model
        .parameters_mut()
        .fill_with(|| scale * rng.random_range(-1.0..1.0));
    model
}

pub fn draw(model: &Boltzmann, rows: usize, seed: u64) -> Samples {
    model.sample(rows, seed).unwrap().samples
}

/// Independent bits of a random density, with random weights.
pub fn random_rows(sites: usize, rows: usize, seed: u64) -> Samples {
    let mut rng = stream(seed, "rows", 0);
    let density = rng.random_range(0.1..0.9);
    let states = (0..sites * rows)
        .map(|_| rng.random_bool(density).into())
        .collect();
    let weights = (0..rows).map(|_| rng.random_range(0.5..2.0)).collect();
    Samples::binary(sites, states)
        .unwrap()
        .with_weights(weights)
        .unwrap()
}

/// The Boltzmann machine written as features, so that it takes none of the fast paths.
pub fn plain_twin(model: &Boltzmann) -> DiscreteFamily {
    let (n, count) = (model.sites(), model.parameters().len());
    let mut twin = DiscreteFamily::new(Domain::Binary(n), count, move |x, out| {
        let pairs = (0..n).flat_map(|i| (i + 1..n).map(move |j| x[i] * x[j]));
        for (slot, feature) in out.iter_mut().zip(x.iter().copied().chain(pairs)) {
            *slot = feature.into();
        }
    })
    .unwrap();
    twin.parameters_mut().copy_from_slice(model.parameters());
    twin
}

pub fn site_losses() -> [SiteLoss; 5] {
    [
        SiteLoss::Pseudolikelihood,
        SiteLoss::RatioMatching,
        SiteLoss::ProbabilityFlow,
        SiteLoss::Screening,
        SiteLoss::Contrast(Contrast::new(Brier, 0.75).unwrap()),
    ]
}

pub fn every_estimator(data: &Samples) -> Vec<Estimator<Boltzmann>> {
    let flips = Perturbed::new(BitFlips::new(data.columns())).generator(Squared);
    let mut all = fast_estimators(data);
    all.push(Estimator::new(flips));
    all
}

/// All but the general form of Eq. 16, which evaluates the model twice for each cell.
pub fn fast_estimators(data: &Samples) -> Vec<Estimator<Boltzmann>> {
    let independent = || Bernoulli::fit(data).unwrap();
    let mut all = Vec::from(site_losses().map(Estimator::new));
    all.extend([
        Estimator::new(NoiseContrastive::new(independent())),
        Estimator::new(NoiseContrastive::new(independent()).generator(Exponential)),
        Estimator::new(DensityMatching::new(independent())),
        Estimator::new(DensityMatching::new(independent()).weighted_by_noise()),
    ]);
    all.extend(
        BernoulliMixture::fit(data, 2, 0).map(|noise| Estimator::new(NoiseContrastive::new(noise))),
    );
    all
}
