//! Maximum likelihood of discrete models, by listing and by chains, and the check of a fit.

use std::ops::ControlFlow;

use bregman_core::rand::RngExt;
use bregman_core::{Domain, Model, Monitor, Samples, stream};
use bregman_estimators::{
    Error, Estimator, FitCheck, Likelihood, Screening, SiteLoss, Solver, Statistic, Stop,
};
use bregman_models::{Boltzmann, DiscreteFamily, Gaussian, Gibbs, Potts, Sample};

use super::support::{draw, plain_twin, random_model};
use crate::common::{assert_close, evaluate, on_threads, zeros};

/// Cells that fire independently at a rate that changes from row to row.
fn common_input(columns: usize, rows: usize) -> Samples {
    let mut rng = stream(0, "common input", 0);
    let mut states = Vec::new();
    for _ in 0..rows {
        let rate = if rng.random_bool(0.15) { 0.25 } else { 0.02 };
        states.extend((0..columns).map(|_| u8::from(rng.random_bool(rate))));
    }
    Samples::binary(columns, states).unwrap()
}

fn pseudolikelihood(data: &Samples, l2: f64) -> Boltzmann {
    let estimator = Estimator::new(SiteLoss::Pseudolikelihood).l2(l2);
    let fit = estimator.fit(zeros(data), data).unwrap();
    fit.into_converged().unwrap()
}

fn chain_draws(model: &Boltzmann, rows: usize) -> Samples {
    let gibbs = Gibbs::new().effort(0.1).thinning(4);
    gibbs.sample(model, rows, 1).unwrap().samples
}

#[test]
fn the_listed_likelihood_is_the_same_with_and_without_the_fast_path() {
    let model = random_model(7, 1.0, 0);
    let data = draw(&model, 300, 0);
    let fast = evaluate(&Estimator::new(Likelihood::new()), &model, 0.0, &data);
    let twin = plain_twin(&model);
    let plain = evaluate(&Estimator::new(Likelihood::new()), &twin, 0.0, &data);
    assert_close(&[fast.0], &[plain.0], 1e-12, "value");
    assert_close(&fast.1, &plain.1, 1e-12, "gradient");
}

#[test]
fn a_saturated_model_reproduces_its_table() {
    let counts = [30.0, 10.0, 5.0, 8.0, 12.0, 35.0];
    let table = Samples::categorical(vec![2, 3], vec![0, 0, 0, 1, 0, 2, 1, 0, 1, 1, 1, 2]).unwrap();
    let data = table.with_weights(counts.to_vec()).unwrap();
    let fit = Estimator::new(Likelihood::new()).fit(Potts::zeros(&[2, 3]).unwrap(), &data);
    let fit = fit.unwrap();
    let entropy: f64 = counts
        .iter()
        .map(|n| -n / 100.0 * (n / 100.0f64).ln())
        .sum();
    assert!(fit.converged() && (fit.report().objective - entropy).abs() < 1e-8);
}

#[test]
fn chains_find_the_estimate_that_listing_finds() {
    // A constant column leaves the estimate of the others as it is, but puts them past the limit.
    let data = common_input(14, 1000);
    let padded = data
        .rows()
        .state_rows()
        .flat_map(|row| [row, &[0; 9]].concat());
    let padded = Samples::binary(23, padded.collect()).unwrap();
    for (l1, l2) in [(0.0, 1.0), (3.0, 0.0)] {
        let estimator = Estimator::new(Likelihood::new()).l1(l1).l2(l2);
        let exact = estimator.fit(zeros(&data), &data).unwrap();
        let fit = estimator.fit(zeros(&padded), &padded).unwrap();
        assert!(exact.converged() && fit.converged(), "{fit}");
        let couplings = fit.model().couplings();
        let found = Vec::from_iter((0..196).map(|k| couplings[k / 14 * 23 + k % 14]));
        // The couplings' own standard errors are about 0.4.
        let gaps = found.iter().zip(exact.model().couplings());
        let error = (gaps.map(|(a, b)| (a - b).powi(2)).sum::<f64>() / 182.0).sqrt();
        assert!(error < 0.1, "{error}");
        assert!((fit.report().objective - exact.report().objective).abs() < 0.1);
        let absent = found.iter().filter(|&&coupling| coupling == 0.0).count();
        assert_eq!(absent > 14, l1 > 0.0);
    }
}

#[test]
fn likelihood_mends_a_mode_that_no_row_visits() {
    let data = common_input(30, 2000);
    let start = pseudolikelihood(&data, 1.0);
    let mismatch = Screening::new().mismatch(&start, &data).unwrap().unwrap();
    assert!(mismatch.statistic == Statistic::Rate && mismatch.model > 5.0 * mismatch.data);

    let fit = Estimator::new(Likelihood::new()).l2(1.0).fit(start, &data);
    let model = fit.unwrap().into_converged().unwrap();
    assert_eq!(Screening::new().mismatch(&model, &data), Ok(None));
    let check = FitCheck::new(&data, &chain_draws(&model, 30_000), 0).unwrap();
    assert!(check.mean_error < 0.015 && check.mismatch.is_none());
    assert!(check.correlation_r > check.resample_r, "{check:?}");
}

#[test]
fn ones_own_model_is_fitted_by_chains_the_same_on_any_number_of_threads() {
    let count = |row: &[u8], out: &mut [f64]| out[0] = f64::from(row.iter().sum::<u8>());
    let start = DiscreteFamily::new(Domain::Binary(23), 1, count).unwrap();
    let data = common_input(23, 200);
    let rate = data
        .rows()
        .states()
        .iter()
        .map(|&x| f64::from(x))
        .sum::<f64>()
        / 4600.0;
    let estimator = Estimator::new(Likelihood::new());
    let fit = estimator.fit(start, &data).unwrap();
    assert!(
        fit.converged() && (fit.model().parameters()[0] - (rate / (1.0 - rate)).ln()).abs() < 0.03
    );

    let brief = Estimator::new(Likelihood::new())
        .l2(1.0)
        .solver(Solver::new().max_passes(5));
    let start = pseudolikelihood(&data, 1.0);
    let run = |threads| on_threads(threads, || brief.fit(start.clone(), &data).unwrap());
    let fit = run(1);
    assert!(fit == run(3) && fit.report().stop == Stop::MaxPasses);
}

#[test]
fn a_fit_by_chains_can_be_cancelled_and_refuses_what_it_cannot_do() {
    let data = common_input(23, 60);
    let estimator = Estimator::new(Likelihood::new());
    let unpenalised = estimator.fit(zeros(&data), &data).unwrap();
    assert_eq!(unpenalised.report().stop, Stop::NoFiniteEstimate);
    let objective = estimator.objective(&zeros(&data), &data);
    assert!(matches!(objective, Err(Error::Unsuitable { .. })));
    let monitor = Monitor::new(|step| match step.task {
        "fitting" => ControlFlow::Continue(()),
        _ => ControlFlow::Break(()),
    });
    let estimator = estimator.l2(1.0).solver(Solver::new().monitor(monitor));
    let fit = estimator.fit(zeros(&data), &data).unwrap();
    assert_eq!(fit.report().stop, Stop::Cancelled);
}

#[test]
fn screening_passes_few_rows_rare_items_and_strong_penalties() {
    let shapes = [
        (8, 10, 0.5),
        (20, 30, 0.3),
        (60, 40, 0.02),
        (2000, 25, 0.002),
    ];
    for (seed, (rows, columns, rate)) in shapes.into_iter().enumerate() {
        let mut rng = stream(seed as u64, "noise", 0);
        let states = (0..rows * columns).map(|_| u8::from(rng.random_bool(rate)));
        let data = Samples::binary(columns, states.collect()).unwrap();
        let found = Screening::new().mismatch(&pseudolikelihood(&data, 1.0), &data);
        assert_eq!(found, Ok(None), "{rows} by {columns}");
    }
    let one_hot = (0..600).flat_map(|row| (0..6).map(move |k| u8::from(row % 6 == k)));
    let one_hot = Samples::binary(6, one_hot.collect()).unwrap();
    for data in [common_input(30, 2000), one_hot] {
        let found = Screening::new().mismatch(&pseudolikelihood(&data, 1e4), &data);
        assert_eq!(found, Ok(None));
    }
}

#[test]
fn screening_sees_a_model_that_has_the_means_but_not_the_row_sums() {
    let couplings = Vec::from_iter((0..900).map(|k| if k % 31 == 0 { 0.0 } else { 0.2 }));
    let aligned = Boltzmann::from_spins(&[0.0; 30], &couplings).unwrap();
    let data = chain_draws(&Boltzmann::zeros(30).unwrap(), 500);
    let mismatch = Screening::new().mismatch(&aligned, &data).unwrap().unwrap();
    assert!(mismatch.statistic == Statistic::Spread && (mismatch.model - 15.0).abs() < 0.3);
}

#[test]
fn a_check_counts_means_covariances_and_row_sums() {
    let data = Samples::categorical(vec![2, 3], [0, 0, 0, 0, 0, 1, 1, 2].repeat(8)).unwrap();
    let draws = Samples::categorical(vec![2, 3], [0, 0, 0, 0, 0, 1, 0, 2].repeat(8)).unwrap();
    let check = FitCheck::new(&data, &draws, 0).unwrap();
    assert_eq!(check.data.means, [0.75, 0.25, 0.5, 0.25, 0.25]);
    let sixteenths = [2.0, 1.0, -3.0, -2.0, -1.0, 3.0].map(|n| n / 16.0);
    assert_close(&check.data.covariances, &sixteenths, 1e-14, "covariances");
    assert_eq!(check.data.row_sums, [0.5, 0.25, 0.25]);
    assert_eq!(check.model.row_sums, [0.5, 0.5, 0.0]);
    assert_eq!(check.mean_error, 0.25);

    let normal = |mean| Gaussian::new(&[mean, 0.0], &[0.25, 0.0, 0.0, 1.0]).unwrap();
    let [data, draws] = [0.0, 2.0].map(|mean| normal(mean).sample(4000, 0).unwrap().samples);
    let check = FitCheck::new(&data, &draws, 0).unwrap();
    assert!((check.mean_error - 1.0).abs() < 0.05);
    let mismatch = check.mismatch.unwrap();
    assert!(
        mismatch.statistic == Statistic::Mean { column: 0 } && (mismatch.model - 2.0).abs() < 0.1
    );
}
