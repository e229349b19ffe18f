//! The kernel model: its derivatives, every method on it, and its draws.

use bregman_core::generator::vector::Quartic;
use bregman_core::rand::RngExt;
use bregman_core::{
    Differentiable, Model, Samples, Scaling, derivative_error, model_gradient_error, stream,
};
use bregman_estimators::{
    Denoising, DensityMatching, Estimator, NoiseContrastive, Perturbed, ScoreMatching, Stop, Tuning,
};
use bregman_models::{Gaussian, Kernels, Normalize, Sample};
use bregman_noise::Jitter;
use rand_distr::StandardNormal;

/// An even mixture of N(±1.5, 0.7²).
fn two_humps(rows: usize, seed: u64) -> Samples {
    let mut rng = stream(seed, "humps", 0);
    let draw = |row: usize| [-1.5, 1.5][row % 2] + 0.7 * rng.sample::<f64, _>(StandardNormal);
    Samples::real(1, (0..rows).map(draw).collect()).unwrap()
}

/// ln Z and the second moment of a model of one column, by quadrature.
fn integrate(model: &Kernels) -> (f64, f64) {
    let grid = Vec::from_iter((-1500..=1500).map(|k| 0.01 * f64::from(k)));
    let densities = model.log_densities(&Samples::real(1, grid.clone()).unwrap());
    let masses = Vec::from_iter(densities.unwrap().iter().map(|density| density.exp()));
    let total: f64 = masses.iter().sum();
    let moment: f64 = masses.iter().zip(&grid).map(|(mass, x)| mass * x * x).sum();
    ((0.01 * total).ln(), moment / total)
}

/// KL(mixture ‖ model), for which the best Gaussian has 0.2.
fn divergence(model: &Kernels) -> f64 {
    let fresh = two_humps(4000, 99);
    let hump = |x: f64| (-0.5 * (x / 0.7).powi(2)).exp() / (1.4 * std::f64::consts::TAU.sqrt());
    let truth = fresh
        .rows()
        .reals()
        .iter()
        .map(|x| (hump(x - 1.5) + hump(x + 1.5)).ln());
    let gaps = truth
        .zip(model.log_densities(&fresh).unwrap())
        .map(|(p, q)| p - q);
    gaps.sum::<f64>() / 4000.0 + integrate(model).0
}

#[test]
fn its_value_and_derivatives_are_right_in_uneven_units() {
    let scaling = Scaling::new(vec![3e-8, -2.0, 1e8], vec![1e-8, 0.7, 1e8]).unwrap();
    let restored = |mut cells: Vec<f64>| {
        scaling.restore(&mut cells);
        cells
    };
    let flat = Gaussian::from_parts(scaling.clone(), &[0.0; 3], &[0.0; 9]).unwrap();
    let centres = restored(vec![1.0, 0.0, 0.5, -0.5, 1.0, 0.0]);
    let mut model = Kernels::new(&flat, &centres, 0.8, &[2.0, -1.0]).unwrap();
    let rows = Samples::real(3, restored(vec![1.0, 1.0, 0.0, 0.3, -0.4, 0.9])).unwrap();
    let expected = 2.0 * (-1.25f64 / 1.28).exp() - (-2.25f64 / 1.28).exp();
    assert!((model.log_densities(&rows).unwrap()[0] - expected).abs() < 1e-12);
    model.parameters_mut()[..9].copy_from_slice(&[0.2, -0.6, 0.3, 1.6, 1.5, 0.9, 0.3, -0.1, 0.4]);
    assert!(model_gradient_error(&model, &rows).unwrap() < 1e-7);
    assert!(derivative_error(&model, &rows).unwrap() < 1e-6);
    assert_eq!(model.gaussian().scaling(), scaling);
}

#[test]
fn every_method_finds_two_humps() {
    let data = two_humps(3000, 0);
    let start = Kernels::drawn(&data, 20, 0).unwrap();
    let noise = || bregman_noise::Gaussian::independent(vec![0.0], &[2.5]).unwrap();
    for estimator in [
        Estimator::new(ScoreMatching::new()),
        Estimator::new(Denoising::new(0.1)),
        Estimator::new(Perturbed::new(Jitter::new(&data, 0.5).unwrap())),
        Estimator::new(NoiseContrastive::new(noise()).nu(3.0)),
        Estimator::new(DensityMatching::new(noise()).nu(3.0)),
    ] {
        let fit = estimator.l2(1.0).fit(start.clone(), &data).unwrap();
        let error = divergence(fit.model());
        assert!(fit.converged() && error < 0.015, "{fit}: {error}");
        if let Some(estimate) = fit.log_normalizer() {
            assert!((estimate - integrate(fit.model()).0).abs() < 0.05, "{fit}");
        }
    }
}

#[test]
fn kernels_that_take_over_the_tails_are_reported() {
    let data = two_humps(3000, 0);
    let start = Kernels::drawn(&data, 20, 0).unwrap();
    let quartic = Estimator::new(ScoreMatching::new().generator(Quartic));
    let [weak, strong] =
        [1.0, 100.0].map(|l2| quartic.clone().l2(l2).fit(start.clone(), &data).unwrap());
    assert_eq!(weak.report().stop, Stop::NoDistribution);
    assert!(weak.model().sample(10, 0).is_err());
    assert!(
        strong.converged() && divergence(strong.model()) < 0.15,
        "{strong}"
    );
}

#[test]
fn a_cross_validated_fit_is_sampled_and_normalised() {
    let data = two_humps(1000, 1);
    let start = Kernels::drawn(&data, 30, 0).unwrap();
    let tuning = Tuning::cross_validation(5);
    let chosen = Estimator::new(ScoreMatching::new()).select_l2(start, &data, &tuning);
    let model = chosen.unwrap().into_fit().into_converged().unwrap();
    assert!(divergence(&model) < 0.03);
    let (log_normalizer, moment) = integrate(&model);
    assert!((model.log_normalizer(0).unwrap().value - log_normalizer).abs() < 0.06);
    let draws = model.sample(4000, 0).unwrap();
    let squares: f64 = draws.samples.rows().reals().iter().map(|x| x * x).sum();
    assert!(draws.is_reliable() && (squares / 4000.0 / moment - 1.0).abs() < 0.06);
}

#[test]
fn degenerate_data_give_a_finite_model_or_a_reason() {
    let estimator = Estimator::new(ScoreMatching::new()).l2(1.0);
    for seed in 0..40 {
        let mut rng = stream(seed, "degenerate", 0);
        let (rows, kind) = ([1, 2, 5, 40][seed as usize % 4], rng.random_range(0..5));
        let spoil = |(cell, x): (usize, f64)| match kind {
            0 if cell % 3 == 1 => 0.1,
            1 => x.round(),
            2 => x.powi(-9),
            3 => 1e90 * x,
            _ => x,
        };
        let cells = (0..3 * rows).map(|cell| (cell, rng.sample(StandardNormal)));
        let data = Samples::real(3, cells.map(spoil).collect()).unwrap();
        let start = Kernels::drawn(&data, 10, seed).unwrap();
        let fit = estimator.fit(start, &data).unwrap();
        assert!(
            fit.model().parameters().iter().all(|p| p.is_finite()),
            "{fit}"
        );
        if kind == 0 || rows < 4 {
            assert_eq!(fit.report().stop, Stop::NoFiniteEstimate, "seed {seed}");
        }
    }
}
