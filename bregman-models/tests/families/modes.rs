//! Hamiltonian chains on models whose modes are far apart, against closed forms and quadrature.

use std::ops::ControlFlow;

use bregman_core::math::log_sum_exp;
use bregman_core::{Domain, Model, Monitor, Samples};
use bregman_models::*;

fn share(rows: &Samples, is_in: impl Fn(&[f64]) -> bool) -> f64 {
    rows.rows().real_rows().filter(|row| is_in(row)).count() as f64 / rows.len() as f64
}

fn check(model: &(impl Sample + Normalize), log_z: f64, above: impl Fn(&[f64]) -> bool, mass: f64) {
    let (draws, found) = (
        model.sample(4000, 0).unwrap(),
        model.log_normalizer(0).unwrap(),
    );
    assert!(
        draws.is_reliable() && found.is_reliable(),
        "{:?} {found:?}",
        draws.r_hat
    );
    let (drawn, gap) = (share(&draws.samples, above), (found.value - log_z).abs());
    assert!((drawn - mass).abs() < 0.03, "{drawn}, not {mass}");
    assert!(
        gap < 1e-4 + 3.0 * found.standard_error,
        "{found:?}, not {log_z}"
    );
}

/// One softplus expert under a standard normal is a mixture of normals at 0 and at its filter.
#[test]
fn two_normal_modes_get_their_shares() {
    for (d, distance, mass) in [
        (1, 8.0, 0.25),
        (2, 20.0, 0.1),
        (10, 12.0, 0.75),
        (30, 15.0, 0.25),
    ] {
        let filter = vec![distance / f64::sqrt(d as f64); d];
        let bias = f64::ln(mass / (1.0 - mass)) - 0.5 * distance * distance;
        let model = Experts::new(Expert::Softplus, d, &filter).unwrap();
        let model = model.with_biases(&[bias]).unwrap();
        let model = model
            .with_gaussian(&Gaussian::standard(d).unwrap())
            .unwrap();
        let log_z = 0.5 * d as f64 * std::f64::consts::TAU.ln() - f64::ln(1.0 - mass);
        let beyond = |x: &[f64]| x.iter().sum::<f64>() * filter[0] > 0.5 * distance * distance;
        check(&model, log_z, beyond, mass);
    }
}

/// ln Z of a model of two columns and the mass past x = 1, on a grid over ±`reach`.
fn quadrature(model: &impl Model, reach: f64) -> (f64, f64) {
    let nodes = || (-300..300).map(|k| (f64::from(k) + 0.5) * reach / 300.0);
    let cells = nodes().flat_map(|x| nodes().flat_map(move |y| [x, y]));
    let densities = model
        .log_densities(&Samples::real(2, cells.collect()).unwrap())
        .unwrap();
    let (total, first) = (
        log_sum_exp(&densities),
        nodes().filter(|&x| x < 1.0).count(),
    );
    let mass = (log_sum_exp(&densities[600 * first..]) - total).exp();
    (total + 2.0 * (reach / 300.0).ln(), mass)
}

#[test]
fn narrow_kernels_far_from_the_bulk_are_found_and_weighed() {
    let base = Gaussian::standard(2).unwrap();
    for (centres, width, coefficients) in [
        (&[5.0, 0.0][..], 0.3, &[16.5][..]),
        (&[4.0, 3.0, -4.0, 3.0, 0.0, -5.0], 0.5, &[16.0, 15.0, 15.5]),
    ] {
        let model = Kernels::new(&base, centres, width, coefficients).unwrap();
        let (log_z, mass) = quadrature(&model, 7.5);
        check(&model, log_z, |x| x[0] > 1.0, mass);
    }
}

/// ln p = height·cos(x) − (x/spread)²/2.
fn comb(height: f64, spread: f64) -> ContinuousFamily {
    let mut model = ContinuousFamily::new(Domain::Real(1), 2, |x, features| {
        features.push(x[0].cos()).first(0, -x[0].sin());
        features.push(x[0] * x[0]).first(0, 2.0 * x[0]);
    })
    .unwrap();
    (model.parameters_mut()).copy_from_slice(&[height, -0.5 * spread.powi(-2)]);
    model
}

#[test]
fn more_modes_than_can_be_weighed_are_not_trusted() {
    let (model, chains) = (comb(20.0, 1000.0), Hamiltonian::new().effort(0.2));
    assert!(!chains.sample(&model, 100, 0).unwrap().is_reliable());
    assert!(!chains.log_normalizer(&model, 0).unwrap().is_reliable());
}

#[test]
fn a_monitor_cancels_each_stage() {
    for task in ["burn-in", "finding modes", "annealing", "drawing"] {
        let monitor = Monitor::new(move |step| match step.task == task {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        });
        let chains = Hamiltonian::new().effort(0.1).monitor(monitor);
        let error = chains.sample(&comb(20.0, 4.0), 100, 0).unwrap_err();
        assert!(error.to_string().contains("cancel"), "{task}: {error}");
    }
}
