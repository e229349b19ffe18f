//! The quick choice of the L2 penalty.

use std::ops::ControlFlow;

use bregman_core::rand::RngExt;
use bregman_core::{Discrete, Model, Monitor, Samples, stream};
use bregman_estimators::{Estimator, NoiseContrastive, SiteLoss, Solver, held_out};
use bregman_models::{Boltzmann, Potts, Sample};
use bregman_noise::Bernoulli;

use super::fixtures::*;
use crate::common::{on_threads, zeros};

/// How far the chosen penalty's loss on `test` lies above the best of a grid, as a share of it.
fn excess<M: Discrete + Clone>(
    estimator: &Estimator<M>,
    start: &M,
    [train, test]: &[Samples; 2],
) -> f64 {
    let loss = |model: &M| {
        let scores = held_out::pseudolikelihood(model, test).unwrap();
        -test.mean(&scores).unwrap()
    };
    let loss_at = |step: i32| {
        let fit = (estimator.clone().l2(2f64.powi(step))).fit(start.clone(), train);
        loss(fit.unwrap().model())
    };
    let best = (-4..11).map(loss_at).fold(f64::INFINITY, f64::min);
    let chosen = estimator.auto_l2(start.clone(), train).unwrap();
    loss(&chosen.into_fit().into_converged().unwrap()) / best - 1.0
}

fn train_and_test(truth: &Boltzmann, rows: usize) -> [Samples; 2] {
    [(rows, 1), (1500, 2)].map(|(rows, seed)| truth.sample(rows, seed).unwrap().samples)
}

#[test]
fn it_predicts_about_as_well_as_the_best_penalty() {
    let independent = |n: usize, field| Boltzmann::new(&vec![field; n], &vec![0.0; n * n]).unwrap();
    let mut strong = chain(10);
    strong.parameters_mut().iter_mut().for_each(|x| *x *= 3.0);
    for (name, truth, rows) in [
        ("noise", independent(20, 0.0), 100),
        ("few rows", independent(10, 0.0), 8),
        ("rare columns", independent(20, -3.5), 150),
        ("more columns than rows", chain(50), 30),
        ("three folds", chain(12), 100),
        ("one fold", chain(12), 2000),
        ("strong structure", strong, 300),
    ] {
        let data = train_and_test(&truth, rows);
        let excess = excess(&pseudolikelihood(), &zeros(&data[0]), &data);
        assert!(excess < 0.02, "{name}: {excess}");
    }
}

#[test]
fn it_serves_any_method() {
    let data = train_and_test(&chain(10), 150);
    for estimator in [
        Estimator::new(SiteLoss::RatioMatching),
        Estimator::new(SiteLoss::ProbabilityFlow),
        Estimator::new(SiteLoss::Screening),
        Estimator::new(NoiseContrastive::new(Bernoulli::fair(10))),
    ] {
        let excess = excess(&estimator, &zeros(&data[0]), &data);
        assert!(excess < 0.02, "{estimator:?}: {excess}");
    }
}

#[test]
fn it_serves_categorical_columns() {
    for (stickiness, rows) in [(0.0, 60), (0.6, 60), (0.9, 400)] {
        let mut rng = stream(3, "sticky columns", 0);
        let data = [rows, 1500].map(|rows| {
            let mut state = 0;
            let cell = |at: usize| {
                if at.is_multiple_of(8) || !rng.random_bool(stickiness) {
                    state = rng.random_range(0..4);
                }
                state
            };
            Samples::categorical(vec![4; 8], (0..8 * rows).map(cell).collect()).unwrap()
        });
        let estimator = Estimator::new(SiteLoss::Pseudolikelihood);
        let excess = excess(&estimator, &Potts::zeros(&[4; 8]).unwrap(), &data);
        assert!(excess < 0.02, "{stickiness}: {excess}");
    }
}

#[test]
fn a_huge_table_is_hardly_shrunk() {
    let table = Samples::binary(2, vec![0, 0, 0, 1, 1, 0, 1, 1]).unwrap();
    let data = table.with_weights(vec![3e8, 1e8, 1e8, 3e8]).unwrap();
    let chosen = pseudolikelihood().auto_l2(zeros(&data), &data).unwrap();
    assert_close(&chosen.fit().model().couplings()[1..2], &[9f64.ln()], 1e-3);
}

#[test]
fn its_fit_is_that_of_the_stated_penalty_on_any_thread_count() {
    let (weighted, repeated) = weighted_and_repeated(&chain_rows(8, 100, 7));
    let choose = |data| pseudolikelihood().auto_l2(zeros(data), data).unwrap();
    let chosen = on_threads(1, || choose(&weighted));
    assert_eq!(chosen, on_threads(3, || choose(&weighted)));
    assert_eq!(chosen.penalty(), choose(&repeated).penalty());
    let stated = (pseudolikelihood().l2(chosen.penalty())).fit(zeros(&weighted), &weighted);
    assert_eq!(chosen.fit().model(), stated.unwrap().model());
}

#[test]
fn degenerate_tables_give_a_finite_fit() {
    for (name, data) in degenerate_tables() {
        let chosen = pseudolikelihood().auto_l2(zeros(&data), &data).unwrap();
        let fit = chosen.fit();
        assert!(fit.converged() && is_finite(fit.model()), "{name}: {fit}");
    }
}

#[test]
fn a_monitor_cancels_the_search() {
    let monitor = Monitor::new(|step| match (step.task, step.done) {
        ("choosing the penalty", 2) => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    });
    let (data, solver) = (chain_rows(6, 100, 8), Solver::new().monitor(monitor));
    let ended = (pseudolikelihood().solver(solver)).auto_l2(zeros(&data), &data);
    assert_eq!(ended.unwrap_err(), bregman_core::Error::Cancelled.into());
}
