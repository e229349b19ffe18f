//! Every estimator recovers a known model, and those that estimate c recover its ln Z.

use bregman_core::{Differentiable, Samples};
use bregman_estimators::{Estimator, Fit, ScoreMatching};
use bregman_models::{Expert, Experts, Gaussian, NonNegative, Normalize, Sample};

use super::support::*;

/// The variance of the log-ratio of two densities, which no parametrisation affects.
fn gap(fitted: &[f64], truth: &[f64]) -> f64 {
    let ratios: Vec<f64> = fitted.iter().zip(truth).map(|(a, b)| a - b).collect();
    let mean = ratios.iter().sum::<f64>() / ratios.len() as f64;
    ratios.iter().map(|r| (r - mean).powi(2)).sum::<f64>() / ratios.len() as f64
}

fn recovers<M: Differentiable + Sample + Normalize + Clone + 'static>(
    truth: &M,
    start: &M,
    bound: f64,
) {
    let (all, probes) = (draw(truth, 16_000, 0), draw(truth, 1000, 1));
    let expected = truth.log_densities(&probes).unwrap();
    let fits = |data: &Samples| -> Vec<Fit<M>> {
        suitable(start, data)
            .iter()
            .map(|estimator| estimator.fit(start.clone(), data).unwrap())
            .collect()
    };
    let error = |fit: &Fit<M>| gap(&fit.model().log_densities(&probes).unwrap(), &expected);
    let part = |k: usize| {
        on(
            all.domain(),
            all.rows().block(500 * k..500 * (k + 1)).reals().to_vec(),
        )
    };
    let small = [0, 1, 2].map(|k| fits(&part(k)));
    for (index, fit) in fits(&all).iter().enumerate() {
        let before = small.iter().map(|fits| error(&fits[index])).sum::<f64>() / 3.0;
        assert!(
            fit.converged() && error(fit) < bound.min(before / 4.0),
            "{fit}: {before} to {}",
            error(fit)
        );
        if let Some(estimate) = fit.log_normalizer() {
            let actual = fit.model().log_normalizer(0).unwrap().value;
            assert!(
                (estimate - actual).abs() < 0.03,
                "{fit}: {estimate}, not {actual}"
            );
        }
    }
}

#[test]
fn a_gaussian() {
    recovers(&gaussian(), &Gaussian::standard(3).unwrap(), 0.005);
}

#[test]
fn a_non_negative_model() {
    recovers(&non_negative(), &NonNegative::standard(3).unwrap(), 0.02);
}

#[test]
fn smooth_experts() {
    recovers(
        &sources(Expert::LogCosh),
        &Experts::random(Expert::LogCosh, 2, 2, 0).unwrap(),
        0.01,
    );
}

#[test]
fn kinked_experts_converge_by_their_objective() {
    recovers(
        &sources(Expert::Laplace),
        &Experts::random(Expert::Laplace, 2, 2, 0).unwrap(),
        0.01,
    );
}

#[test]
fn overcomplete_and_softplus_experts_by_score_matching() {
    let student = Experts::new(Expert::Student, 2, &[1.0, 0.0, -0.5, 0.9, 0.5, 0.9]).unwrap();
    let term = Gaussian::new(&[-1.5, 0.0], &[1.0, 0.0, 0.0, 1.0]).unwrap();
    let softplus = Experts::new(Expert::Softplus, 2, &[3.0, 0.0])
        .unwrap()
        .with_gaussian(&term)
        .unwrap();
    for truth in [student, softplus] {
        let (data, start) = (
            draw(&truth, 10_000, 0),
            Experts::random(truth.kind(), 2, truth.count(), 0).unwrap(),
        );
        let model = Estimator::new(ScoreMatching::new())
            .fit(start, &data)
            .unwrap()
            .into_converged()
            .unwrap();
        let [found, expected] =
            [model, truth].map(|model| bregman_core::Model::log_densities(&model, &data).unwrap());
        assert!(gap(&found, &expected) < 0.02, "{}", gap(&found, &expected));
    }
}
