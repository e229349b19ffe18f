//! Callbacks, stopping on held-out rows, and the refusal of a generator that is wrong.

use std::ops::ControlFlow;

use bregman_core::generator::{KullbackLeibler, Logistic, Properties};
use bregman_core::{Generator, Model, Samples, SiteLoss};
use bregman_estimators::*;
use bregman_models::{Boltzmann, Sample};
use bregman_noise::{Bernoulli, BitFlips};

use crate::common::{evaluate, zeros};

fn independent(rows: usize, seed: u64) -> Samples {
    let truth = Boltzmann::new(&[-0.5; 10], &[0.0; 100]).unwrap();
    truth.sample(rows, seed).unwrap().samples
}

#[test]
fn a_callback_borrows_its_state_and_sees_the_parameters_of_each_objective() {
    let data = independent(300, 0);
    let plain = Estimator::new(SiteLoss::Pseudolikelihood).l2(1.0);
    for l1 in [0.0, 2.0] {
        let mut trace = Vec::new();
        let fit = plain
            .clone()
            .l1(l1)
            .fit_watched(zeros(&data), &data, |progress| {
                trace.push((progress.objective, progress.parameters.to_vec()));
                ControlFlow::Continue(())
            });
        assert!(trace.len() > 2);
        let mut model = fit.unwrap().into_model();
        assert_eq!(model.parameters(), trace[trace.len() - 1].1);
        for (objective, parameters) in trace {
            model.parameters_mut().copy_from_slice(&parameters);
            let lasso = l1 / 300.0 * parameters[10..].iter().map(|j| j.abs()).sum::<f64>();
            assert!((evaluate(&plain, &model, 0.0, &data).0 + lasso - objective).abs() < 1e-10);
        }
    }
    let cancelled = plain.fit_watched(zeros(&data), &data, |_| ControlFlow::Break(()));
    assert_eq!(cancelled.unwrap().report().stop, Stop::Cancelled);
}

#[test]
fn stopping_early_keeps_the_step_that_is_best_on_held_out_rows() {
    let (data, held_out) = (independent(60, 0), independent(2000, 1));
    let estimator = Estimator::new(SiteLoss::Pseudolikelihood).l2(0.01);
    let loss = |parameters: &[f64]| {
        let mut model = zeros(&data);
        model.parameters_mut().copy_from_slice(parameters);
        -held_out
            .mean(&held_out::pseudolikelihood(&model, &held_out).unwrap())
            .unwrap()
    };
    let mut least = f64::INFINITY;
    let full = estimator.fit_watched(zeros(&data), &data, |progress| {
        least = least.min(loss(progress.parameters));
        ControlFlow::Continue(())
    });
    let (full, early) = (
        full.unwrap(),
        estimator.fit_stopping_early(zeros(&data), &data, &held_out, 2),
    );
    let early = early.unwrap();
    assert!(early.converged() && early.report().stop == Stop::HeldOut);
    assert!(early.report().passes < full.report().passes);
    assert_eq!(loss(early.model().parameters()), least);
    assert!(least < loss(full.model().parameters()) - 0.5);

    let unpenalised = Estimator::new(SiteLoss::Pseudolikelihood);
    let same = unpenalised.fit_stopping_early(zeros(&data), &held_out, &held_out, 2);
    assert_eq!(same.unwrap().report().stop, Stop::Converged);
}

/// The noise loss of one generator, with the data loss of another.
#[derive(Debug)]
struct Mismatched;

#[rustfmt::skip]
impl Generator for Mismatched {
    fn name(&self) -> String { "mismatched".into() }
    fn properties(&self) -> Properties { Logistic.properties() }
    fn psi(&self, u: f64) -> f64 { Logistic.psi(u) }
    fn psi_slope(&self, u: f64) -> f64 { Logistic.psi_slope(u) }
    fn psi_curvature(&self, u: f64) -> f64 { Logistic.psi_curvature(u) }
    fn noise_loss(&self, g: &[f64], values: &mut [f64], slopes: &mut [f64]) { KullbackLeibler.noise_loss(g, values, slopes) }
    fn data_loss(&self, g: &[f64], values: &mut [f64], slopes: &mut [f64]) { Logistic.data_loss(g, values, slopes) }
    fn noise_curvature(&self, g: &[f64], out: &mut [f64]) { KullbackLeibler.noise_curvature(g, out) }
    fn data_curvature(&self, g: &[f64], out: &mut [f64]) { Logistic.data_curvature(g, out) }
}

#[test]
fn every_estimator_refuses_losses_that_break_equation_7() {
    let (data, noise) = (independent(50, 0), || Bernoulli::fair(10));
    let estimators = [
        Estimator::new(NoiseContrastive::new(noise()).generator(Mismatched)),
        Estimator::new(DensityMatching::new(noise()).generator(Mismatched)),
        Estimator::new(Perturbed::new(BitFlips::new(10)).generator(Mismatched)),
    ];
    let fits = estimators.map(|estimator| estimator.fit(zeros(&data), &data).unwrap_err());
    let ratio = DensityRatio::new()
        .generator(Mismatched)
        .fit(&data, &data)
        .unwrap_err();
    for error in fits.into_iter().chain([ratio]) {
        assert!(
            error
                .to_string()
                .contains("mismatched generator breaks Eq. 7"),
            "{error}"
        );
    }
}
