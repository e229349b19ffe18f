//! Data with no finite estimate must never be reported as converged.

use bregman_core::generator::Squared;
use bregman_core::{Samples, Warning};
use bregman_estimators::{Error, Estimator, NoiseContrastive, SiteLoss, Stop};
use bregman_models::Boltzmann;
use bregman_noise::Bernoulli;

use super::support::*;
use crate::common::assert_close;

/// Three bits, where state k (read with the first bit lowest) occurs `counts[k]` times.
fn three_bits(counts: [f64; 8]) -> Samples {
    let states = (0..8u8).flat_map(|k| [k & 1, k >> 1 & 1, k >> 2]).collect();
    Samples::binary(3, states)
        .unwrap()
        .with_weights(counts.into())
        .unwrap()
}

fn zeros() -> Boltzmann {
    Boltzmann::zeros(3).unwrap()
}

#[test]
fn an_empty_cell_is_named() {
    let data = three_bits([9.0, 7.0, 8.0, 5.0, 6.0, 0.0, 4.0, 0.0]);
    for estimator in every_estimator(&data) {
        let fit = estimator.fit(zeros(), &data).unwrap();
        assert_eq!(fit.report().stop, Stop::NoFiniteEstimate, "{fit}");
        assert_eq!(
            fit.report().warnings,
            [Warning::EmptyCell {
                columns: (0, 2),
                pairs: 1
            }]
        );
        assert!(matches!(
            fit.into_converged(),
            Err(Error::NotConverged { .. })
        ));
        assert!(estimator.l2(1.0).fit(zeros(), &data).unwrap().converged());
    }
}

/// Every 2×2 table is full, yet the likelihood rises for ever as 000 and 111 are ruled out.
#[test]
fn a_run_away_that_no_pair_shows_is_found() {
    let data = three_bits([0.0, 70.0, 80.0, 50.0, 60.0, 30.0, 40.0, 0.0]);
    for estimator in every_estimator(&data) {
        let fit = estimator.fit(zeros(), &data).unwrap();
        assert_eq!(fit.report().stop, Stop::NoFiniteEstimate, "{fit}");
        assert!(
            matches!(fit.report().warnings[..], [Warning::RunAway { .. }]),
            "{fit}"
        );
    }
    let fit = Estimator::new(SiteLoss::Pseudolikelihood)
        .fit(plain_twin(&zeros()), &data)
        .unwrap();
    assert_eq!(fit.report().stop, Stop::NoFiniteEstimate, "{fit}");
}

#[test]
fn one_row_in_a_million_is_enough_for_an_estimate() {
    let table = Samples::binary(2, vec![0, 0, 0, 1, 1, 0, 1, 1]).unwrap();
    let data = table.with_weights(vec![4e5, 3e5, 3e5, 1.0]).unwrap();
    let fit = Estimator::new(SiteLoss::Pseudolikelihood)
        .fit(Boltzmann::zeros(2).unwrap(), &data)
        .unwrap();
    let log_odds_ratio = (4e5 / 9e10_f64).ln();
    assert_close(
        &[fit.into_converged().unwrap().couplings()[1]],
        &[log_odds_ratio],
        1e-4,
        "coupling",
    );
}

#[test]
fn an_objective_with_no_lower_bound_is_reported() {
    // The squared generator gains without limit from a data row that no noise row covers.
    let (data, noise) = (
        three_bits([1.0; 8]),
        three_bits([1.0, 1.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0]),
    );
    let method = NoiseContrastive::new(Bernoulli::fair(3))
        .generator(Squared)
        .noise_rows(noise);
    assert_eq!(
        Estimator::new(method)
            .l2(1.0)
            .fit(zeros(), &data)
            .unwrap()
            .report()
            .stop,
        Stop::Diverged
    );
}
