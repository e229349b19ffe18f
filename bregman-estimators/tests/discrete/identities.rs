//! Fast paths against their plain twins, and gradients against finite differences.

use bregman_core::generator::{Brier, KullbackLeibler, Semicircle, Squared};
use bregman_core::{Contrast, Model, Noise, Samples, gradient_error};
use bregman_estimators::{DensityMatching, Estimator, NoiseContrastive, Perturbed, SiteLoss};
use bregman_noise::{Bernoulli, BitFlips};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::support::*;
use crate::common::{assert_close, evaluate};

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(2011),
        failure_persistence: None,
        ..Default::default()
    }
}

proptest! {
    #![proptest_config(config(16))]

    #[test]
    fn eq_16_with_bit_flips_equals_the_fast_kernel(sites in 1..140usize, rows in 1..300usize, seed: u64) {
        let (model, data) = (random_model(sites, 0.3, seed), random_rows(sites, rows, seed));
        let flips = || Perturbed::new(BitFlips::new(sites));
        // Each row gives the site loss, and the scale and shift that turn it into Eq. 16.
        let pairs = [
            (flips().generator(KullbackLeibler), SiteLoss::Pseudolikelihood, 1.0, 1.0 - 2f64.ln()),
            (flips().generator(Squared), SiteLoss::RatioMatching, 2.0, -1.0), // Eq. 18
            (flips().generator(Semicircle), SiteLoss::ProbabilityFlow, 1.0, 0.0),
            (flips().generator(Brier).alpha(0.3), SiteLoss::Contrast(Contrast::new(Brier, 0.3).unwrap()), 1.0, 0.0),
        ];
        for (general, loss, scale, shift) in pairs {
            let name = loss.name();
            let (value, gradient) = evaluate(&Estimator::new(general), &model, 0.0, &data);
            let (fast, fast_gradient) = evaluate(&Estimator::new(loss), &model, 0.0, &data);
            assert_close(&[value], &[scale * fast + shift * sites as f64], 1e-11, &name);
            let scaled: Vec<f64> = fast_gradient.iter().map(|entry| scale * entry).collect();
            assert_close(&gradient, &scaled, 1e-11, &name);
        }
    }

    #[test]
    fn the_site_kernel_equals_its_plain_twin(sites in 1..10usize, rows in 1..2000usize, seed: u64) {
        let (model, data) = (random_model(sites, 1.0, seed), random_rows(sites, rows, seed));
        for loss in site_losses() {
            let fast = evaluate(&Estimator::new(loss.clone()), &model, 0.0, &data);
            let plain = evaluate(&Estimator::new(loss.clone()), &plain_twin(&model), 0.0, &data);
            assert_close(&[fast.0], &[plain.0], 1e-12, loss.name());
            assert_close(&fast.1, &plain.1, 1e-12, loss.name());
        }
    }

    #[test]
    fn every_gradient_matches_finite_differences(sites in 1..7usize, rows in 2..60usize, seed: u64) {
        let (model, data) = (random_model(sites, 0.5, seed), random_rows(sites, rows, seed));
        for estimator in every_estimator(&data) {
            let mut objective = estimator.clone().l2(0.7).field_l2(0.2).objective(&model, &data).unwrap();
            let mut point = model.parameters().to_vec();
            point.resize(objective.dimension(), -3.0);
            let error = gradient_error(&mut *objective, &point).unwrap();
            prop_assert!(error < 1e-7, "{estimator:?} is off by {error}");
        }
    }
}

#[test]
fn the_gradient_checker_sees_a_wrong_gradient() {
    struct Halved;
    impl bregman_core::Objective for Halved {
        fn dimension(&self) -> usize {
            1
        }
        fn evaluate(&mut self, point: &[f64], gradient: &mut [f64]) -> f64 {
            gradient[0] = point[0];
            point[0] * point[0]
        }
    }
    assert_close(
        &[gradient_error(&mut Halved, &[3.0]).unwrap()],
        &[1.0],
        1e-9,
        "error",
    );
}

#[test]
fn eq_11_weighted_by_the_noise_follows_its_formula() {
    let (model, data) = (random_model(4, 0.5, 1), random_rows(4, 30, 1));
    let noise = Bernoulli::fit(&data).unwrap();
    let rows = noise.sample(50, 0).unwrap();
    let density = |rows: &Samples| {
        model
            .log_densities(rows)
            .unwrap()
            .into_iter()
            .map(|d| (d - 2.0).exp())
    };
    let s0: Vec<f64> = density(&rows).map(|p| p * p / 2.0).collect();
    let s1: Vec<f64> = density(&data)
        .zip(noise.log_densities(&data).unwrap())
        .map(|(p, n)| p * n.exp())
        .collect();
    let expected = rows.mean(&s0).unwrap() - data.mean(&s1).unwrap();
    let method = DensityMatching::new(noise)
        .generator(Squared)
        .noise_rows(rows)
        .log_level(0.0)
        .weighted_by_noise();
    assert_close(
        &[evaluate(&Estimator::new(method), &model, -2.0, &data).0],
        &[expected],
        1e-14,
        "value",
    );
}

/// 300,000 rows of 128 bits are more than are kept, so the rest are drawn again at each pass.
#[test]
fn noise_that_is_drawn_again_is_the_same_at_every_pass() {
    let (model, data) = (random_model(128, 0.0, 0), random_rows(128, 3, 0));
    let nu = 3e5 / data.total_weight();
    let method = NoiseContrastive::new(Bernoulli::fair(128))
        .generator(KullbackLeibler)
        .nu(nu);
    let mut objective = Estimator::new(method).objective(&model, &data).unwrap();
    let mut point = model.parameters().to_vec();
    point.push(-128.0 * 2f64.ln());
    let [mut first, mut second] = [point.clone(), point.clone()];
    // The model is the noise, so the loss is 1 + ln ν, and only if every row is counted.
    assert_close(
        &[objective.evaluate(&point, &mut first)],
        &[1.0 + nu.ln()],
        1e-12,
        "value",
    );
    objective.evaluate(&point, &mut second);
    assert_eq!(first, second);
}
