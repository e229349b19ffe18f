use bregman_core::generator::KullbackLeibler;
use bregman_core::{Model, Samples, Warning};
use bregman_estimators::{Estimator, Perturbed, SiteLoss, Solver};
use bregman_models::Normalize;
use bregman_noise::BitFlips;

use super::support::*;
use crate::common::{assert_close, on_threads, zeros};

#[test]
fn every_estimator_is_consistent_and_finds_the_normaliser() {
    let truth = random_model(4, 0.8, 5);
    let (data, log_z) = (
        draw(&truth, 400_000, 1).merged(),
        truth.log_normalizer(0).unwrap().value,
    );
    for estimator in every_estimator(&data) {
        let fit = estimator.fit(zeros(&data), &data).unwrap();
        assert!(fit.converged() && fit.report().warnings.is_empty(), "{fit}");
        assert_close(
            fit.model().parameters(),
            truth.parameters(),
            0.04,
            fit.to_string(),
        );
        if let Some(found) = fit.log_normalizer() {
            assert_close(&[found], &[log_z], 0.02, fit.to_string());
        }
    }
}

#[test]
fn a_model_without_a_kernel_reaches_the_same_estimate() {
    let data = draw(&random_model(6, 1.0, 2), 2000, 0);
    let fast = Estimator::new(SiteLoss::Pseudolikelihood)
        .fit(zeros(&data), &data)
        .unwrap();
    let plain = Estimator::new(SiteLoss::Pseudolikelihood)
        .fit(plain_twin(&zeros(&data)), &data)
        .unwrap();
    assert!(plain.converged(), "{plain}");
    assert_close(
        plain.model().parameters(),
        fast.model().parameters(),
        1e-6,
        "parameters",
    );
}

/// 36 sites have 666 parameters, too many for the dense Gauss–Newton preconditioner.
#[test]
fn the_general_form_of_eq_16_is_preconditioned_at_any_size() {
    let data = draw(&random_model(36, 0.15, 3), 500, 0);
    let fit = |estimator: Estimator<_>| estimator.l2(1.0).fit(zeros(&data), &data).unwrap();
    let flips = Perturbed::new(BitFlips::new(36)).generator(KullbackLeibler);
    let (general, kernel) = (
        fit(Estimator::new(flips)),
        fit(Estimator::new(SiteLoss::Pseudolikelihood)),
    );
    assert!(
        general.converged() && general.report().passes <= kernel.report().passes + 2,
        "{general}"
    );
    assert_close(
        general.model().parameters(),
        kernel.model().parameters(),
        1e-3,
        "parameters",
    );
}

/// For two sites the penalised pseudolikelihood is symmetric, and its optimum solves one equation.
#[test]
fn the_penalty_has_the_stated_scale() {
    let table = Samples::binary(2, vec![0, 0, 0, 1, 1, 0, 1, 1]).unwrap();
    let data = table.with_weights(vec![30.0, 10.0, 10.0, 30.0]).unwrap();
    let estimator = Estimator::new(SiteLoss::Pseudolikelihood)
        .l2(3.0)
        .solver(Solver::new().tolerance(1e-12));
    let coupling = estimator
        .fit(zeros(&data), &data)
        .unwrap()
        .into_converged()
        .unwrap()
        .couplings()[1];
    let agreement = 1.0 / (1.0 + (-coupling / 2.0).exp());
    assert_close(
        &[60.0 - 80.0 * agreement],
        &[2.0 * 3.0 * coupling],
        1e-9,
        "stationarity",
    );
}

#[test]
fn a_seed_gives_the_same_bits_on_any_number_of_threads() {
    let (wide, narrow) = (random_rows(70, 1200, 3), random_rows(14, 1200, 3));
    let fit_each = |estimators: Vec<Estimator<_>>, data: &Samples| {
        let fit = |estimator: Estimator<_>| {
            let estimator = estimator.l2(1.0).solver(Solver::new().max_passes(7));
            estimator.seed(7).fit(zeros(data), data).unwrap()
        };
        estimators.into_iter().map(fit).collect::<Vec<_>>()
    };
    let fit_all = |threads| {
        on_threads(threads, || {
            [
                fit_each(fast_estimators(&wide), &wide),
                fit_each(every_estimator(&narrow), &narrow),
            ]
        })
    };
    let one = fit_all(1);
    assert!(one == fit_all(2) && one == fit_all(5));
}

#[test]
fn a_weight_of_two_equals_a_repeated_row() {
    let once = draw(&random_model(12, 0.5, 4), 150, 0);
    let states = once.rows().states();
    let repeated = Samples::binary(12, [states, &states[..12 * 50]].concat()).unwrap();
    let weighted = once
        .clone()
        .with_weights(
            (0..150)
                .map(|row| if row < 50 { 2.0 } else { 1.0 })
                .collect(),
        )
        .unwrap();
    for estimator in every_estimator(&repeated) {
        let [a, b] = [&repeated, &weighted]
            .map(|data| estimator.clone().l2(1.0).fit(zeros(data), data).unwrap());
        assert_close(
            a.model().parameters(),
            b.model().parameters(),
            1e-7,
            a.to_string(),
        );
    }
}

#[test]
fn constant_columns_are_named_and_fitted_around() {
    let inner = draw(&random_model(3, 1.0, 6), 5000, 0);
    let padded = inner
        .rows()
        .state_rows()
        .flat_map(|x| [0, x[0], x[1], 1, x[2]]);
    let data = Samples::binary(5, padded.collect()).unwrap();
    let alone = Estimator::new(SiteLoss::Pseudolikelihood)
        .fit(zeros(&inner), &inner)
        .unwrap();
    for estimator in every_estimator(&data) {
        let fit = estimator.fit(zeros(&data), &data).unwrap();
        assert!(fit.converged(), "{fit}");
        assert_eq!(
            fit.report().warnings,
            [0, 3].map(|column| Warning::ConstantColumn { column })
        );
        let (fields, couplings) = (fit.model().fields(), fit.model().couplings());
        assert_close(
            &[fields[0], fields[3]],
            &[-10_001f64.ln(), 10_001f64.ln()],
            1e-15,
            "fields",
        );
        assert_eq!([&couplings[..5], &couplings[15..20]], [[0.0; 5]; 2]);
        let found = [couplings[7], couplings[9], couplings[14]];
        assert_close(
            &found,
            &alone.model().parameters()[3..],
            0.1,
            fit.to_string(),
        );
    }
}
