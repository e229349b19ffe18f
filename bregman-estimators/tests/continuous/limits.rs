//! What the perturbation and denoising objectives tend to as their noise shrinks.

use std::sync::Arc;

use bregman_core::generator::{Generator, KullbackLeibler, Logistic, Squared};
use bregman_core::{Differentiable, Model, Samples};
use bregman_estimators::{Denoising, Estimator, Perturbed, ScoreMatching};
use bregman_models::{Expert, Experts, Gaussian};
use bregman_noise::RigidMotions;

use super::support::*;
use crate::common::{assert_close, evaluate};

#[test]
fn eq_16_tends_to_score_matching_as_in_eq_19() {
    let model = sources(Expert::LogCosh);
    let data = draw(&sources(Expert::Student), 20, 0);
    let (matched, _) = evaluate(&Estimator::new(ScoreMatching::new()), &model, 0.0, &data);
    // Each generator with Ψ(1) and S1′(1).
    let generators: [(Arc<dyn Generator>, f64, f64); 3] = [
        (Arc::new(Squared), 0.5, 1.0),
        (Arc::new(KullbackLeibler), -1.0, 1.0),
        (Arc::new(Logistic), -(4f64.ln()), 0.5),
    ];
    for ((generator, psi, bend), alpha) in generators.iter().flat_map(|g| [(g, 0.5), (g, 0.8)]) {
        let remainder = |sigma: f64| {
            // Four shifts with mean 0 and covariance σ²I.
            let v = sigma * 2f64.sqrt();
            let shifts = [[v, 0.0], [-v, 0.0], [0.0, v], [0.0, -v]]
                .map(|v| RigidMotions::shift(v.into()).unwrap());
            let shifts = shifts
                .into_iter()
                .reduce(|all, more| all.and(more).unwrap())
                .unwrap();
            let method = Perturbed::new(shifts.averaged())
                .generator(generator.clone())
                .alpha(alpha);
            evaluate(&Estimator::new(method), &model, 0.0, &data).0 + psi
                - (sigma * alpha).powi(2) * bend * matched
        };
        assert_close(
            &[remainder(0.02) / remainder(0.01)],
            &[16.0],
            0.01,
            generator.name(),
        );
    }
}

#[test]
fn denoising_tends_to_score_matching() {
    let (mut model, data) = (
        Experts::autoencoder(3, 4, 0.5, 0).unwrap(),
        draw(&gaussian(), 500, 0),
    );
    model.prepare(&data, false);
    let (value, gradient) = evaluate(&Estimator::new(ScoreMatching::new()), &model, 0.0, &data);
    let (found, slopes) = evaluate(
        &Estimator::new(Denoising::new(1e-3).pairs(200)),
        &model,
        0.0,
        &data,
    );
    assert_close(&[found], &[value], 0.02, "value");
    assert_close(&slopes, &gradient, 0.05, "gradient");
}

#[test]
fn denoising_estimates_the_smoothed_density() {
    let data = draw(&gaussian(), 2000, 0);
    let mut smoothed = bregman_noise::Gaussian::fit(&data)
        .unwrap()
        .covariance()
        .to_vec();
    smoothed
        .iter_mut()
        .step_by(4)
        .for_each(|variance| *variance *= 1.0 + 0.7 * 0.7);
    let expected = bregman_noise::Gaussian::new(vec![0.0; 3], smoothed)
        .unwrap()
        .precision();
    let fit =
        Estimator::new(Denoising::new(0.7).pairs(20)).fit(Gaussian::standard(3).unwrap(), &data);
    assert_close(
        &fit.unwrap().into_converged().unwrap().precision(),
        &expected,
        0.02,
        "precision",
    );
}

#[test]
fn the_autoencoder_has_tied_weights_and_its_residual_tends_to_the_score() {
    // Two unit normals at ±1.5, whose score is 1.5·tanh(1.5x) − x.
    // A weighted grid stands for the population.
    let grid = Vec::from_iter((-120..=120).map(|k| 0.05 * f64::from(k)));
    let density = |x: &f64| (-0.5 * x * x).exp() * (1.5 * x).cosh();
    let weights = grid.iter().map(density).collect();
    let data = Samples::real(1, grid)
        .unwrap()
        .with_weights(weights)
        .unwrap();
    let probes = Samples::real(1, (-5..=5).map(|k| 0.5 * f64::from(k)).collect()).unwrap();
    let error = |sigma: f64| {
        let method = Denoising::new(sigma).pairs(40);
        let fit = Estimator::new(method)
            .fit(Experts::autoencoder(1, 5, sigma, 0).unwrap(), &data)
            .unwrap();
        assert!(fit.converged(), "{fit}");
        let (model, unit) = (fit.model(), fit.model().scaling().scale()[0]);
        let noise = (sigma * unit).powi(2);
        let offset = model.scaling().centre()[0] + noise * model.gaussian().unwrap().linear()[0];
        let cleaned = method.reconstruct(model, &probes).unwrap();
        let pairs = probes.rows().reals().iter().zip(cleaned.rows().reals());
        let errors = pairs.map(|(x, r)| {
            let units = model.filters().into_iter().zip(model.biases().unwrap());
            let decoded: f64 = units
                .map(|(w, a)| unit * unit * w / (1.0 + (-w * x - a).exp()))
                .sum();
            assert_close(&[*r], &[decoded + offset], 1e-10, "tied weights");
            ((r - x) / noise - (1.5 * (1.5 * x).tanh() - x)).abs()
        });
        errors.sum::<f64>() / 11.0
    };
    let errors = [0.6, 0.3, 0.1].map(error);
    assert!(
        errors[1] < 0.6 * errors[0] && errors[2] < 0.65 * errors[1],
        "{errors:?}"
    );
}
