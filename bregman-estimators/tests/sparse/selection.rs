use std::ops::ControlFlow;

use bregman_core::{Folds, Model, Samples, Warning};
use bregman_estimators::{
    Error, Estimator, NodeWise, NoiseContrastive, Rule, Selected, SiteLoss, Solver, Tuning,
};
use bregman_models::Boltzmann;
use bregman_noise::Bernoulli;

use super::fixtures::*;
use crate::common::{on_threads, zeros};

fn every_choice(data: &Samples) -> [Result<Selected<Boltzmann>, Error>; 3] {
    let (estimator, folds) = (pseudolikelihood(), Tuning::cross_validation(5));
    [
        estimator.select_l1(zeros(data), data, &Tuning::ebic(0.25)),
        estimator.select_l1(zeros(data), data, &folds),
        estimator.select_l2(zeros(data), data, &folds),
    ]
}

#[test]
fn ebic_finds_a_chain_on_the_scale_of_any_method() {
    let data = chain_rows(10, 2000, 4);
    let estimators = [
        pseudolikelihood(),
        Estimator::new(SiteLoss::RatioMatching),
        Estimator::new(SiteLoss::Screening),
        Estimator::new(NoiseContrastive::new(Bernoulli::fair(10))),
    ];
    for estimator in estimators {
        let chosen = estimator
            .select_l1(zeros(&data), &data, &Tuning::ebic(0.5))
            .unwrap();
        let (missed, spurious) =
            mistakes(&chosen.fit().model().couplings(), &chain(10).couplings());
        assert!(chosen.fit().converged(), "{}", chosen.fit());
        assert!(
            missed == 0 && spurious <= 4,
            "{}: {missed}, {spurious}",
            chosen.fit()
        );
    }
}

/// Each coupling serves two sites, so the loss counts half as much as a log-likelihood would.
#[test]
fn ebic_halves_the_pseudolikelihood_of_independent_columns() {
    let data = bregman_models::Sample::sample(&Boltzmann::zeros(30).unwrap(), 3000, 5);
    let data = data.unwrap().samples;
    let chosen = pseudolikelihood()
        .select_l1(zeros(&data), &data, &Tuning::ebic(0.25))
        .unwrap();
    assert!(
        chosen
            .fit()
            .model()
            .couplings()
            .iter()
            .all(|&coupling| coupling == 0.0)
    );
    let deviance = 2.0 * 3000.0 * chosen.fit().report().objective;
    let dispersion = deviance / chosen.candidates()[0].score;
    assert!((1.7..2.2).contains(&dispersion), "{dispersion}");
}

#[test]
fn cross_validated_scores_equal_those_of_separate_fits() {
    let data = chain_rows(6, 300, 6);
    let estimator = pseudolikelihood()
        .seed(9)
        .solver(Solver::new().tolerance(1e-9));
    let tuning = Tuning::cross_validation(3).penalties(vec![0.3, 30.0, 3.0]);
    let by_l1 = estimator.select_l1(zeros(&data), &data, &tuning).unwrap();
    let by_l2 = estimator.select_l2(zeros(&data), &data, &tuning).unwrap();
    for (chosen, sparse) in [(by_l1, true), (by_l2, false)] {
        let score = |penalty: f64| -> f64 {
            let folds = Folds::new(&data, 3, 9).unwrap();
            let losses = folds.splits().map(|(train, test)| {
                let penalised = match sparse {
                    true => estimator.clone().l1(penalty * train.total_weight() / 300.0),
                    false => estimator.clone().l2(penalty),
                };
                let model = penalised
                    .fit(zeros(&data), &train)
                    .unwrap()
                    .into_converged()
                    .unwrap();
                let mut loss = estimator.objective(&model, &test).unwrap();
                loss.evaluate(model.parameters(), &mut [0.0; 21]) * test.total_weight() / 300.0
            });
            losses.sum()
        };
        let found: Vec<f64> = chosen
            .candidates()
            .iter()
            .map(|tried| tried.score)
            .collect();
        let expected = [30.0, 3.0, 0.3].map(score);
        assert_close(&found, &expected, 1e-7);
        assert!(
            expected
                .iter()
                .all(|&other| score(chosen.penalty()) <= other)
        );
    }
}

#[test]
fn a_weight_equals_repeated_rows_on_any_thread_count() {
    let (weighted, repeated) = weighted_and_repeated(&chain_rows(6, 150, 7));
    let first = on_threads(1, || every_choice(&weighted));
    assert_eq!(first, on_threads(3, || every_choice(&weighted)));
    for (a, b) in first.into_iter().zip(every_choice(&repeated)) {
        let (a, b) = (a.unwrap(), b.unwrap());
        assert_close(&[a.penalty()], &[b.penalty()], 1e-9);
        assert_close(
            a.fit().model().parameters(),
            b.fit().model().parameters(),
            1e-9,
        );
    }
}

#[test]
fn degenerate_tables_give_a_finite_fit_or_a_typed_error() {
    for (name, data) in degenerate_tables() {
        for (k, chosen) in every_choice(&data).into_iter().enumerate() {
            if name == "one row" && k > 0 {
                assert!(matches!(chosen, Err(Error::Input(_))));
                continue;
            }
            let fit = chosen.unwrap().into_fit();
            assert!(fit.converged() && is_finite(fit.model()), "{name}: {fit}");
            if name == "a single one" && k > 0 {
                let counted = Warning::DegenerateFolds {
                    lacking: 1,
                    failed: 0,
                    folds: 5,
                };
                assert_eq!(fit.report().warnings, [counted]);
            }
        }
    }
}

#[test]
fn searches_that_cannot_run_say_why() {
    let data = chain_rows(5, 100, 8);
    let refusal = |estimator: Estimator<Boltzmann>, tuning: Tuning| {
        estimator
            .select_l2(zeros(&data), &data, &tuning)
            .unwrap_err()
            .to_string()
    };
    let folds = Tuning::cross_validation(4);
    assert!(refusal(pseudolikelihood(), Tuning::ebic(0.0)).contains("cross-validation"));
    assert!(refusal(pseudolikelihood(), Tuning::cross_validation(1)).contains("folds"));
    assert!(refusal(pseudolikelihood(), folds.clone().penalties(vec![0.0])).contains("positive"));
    let hurried = pseudolikelihood().solver(Solver::new().max_passes(1));
    assert!(refusal(hurried, folds.clone()).contains("none of the 4 folds"));
    let cancelled =
        pseudolikelihood().solver(Solver::new().on_progress(|_| ControlFlow::Break(())));
    assert!(refusal(cancelled, folds).contains("cancelled"));
}

#[test]
fn given_noise_rows_are_held_out_with_the_data() {
    let data = chain_rows(6, 300, 6);
    let noise = bregman_models::Sample::sample(&zeros(&data), 450, 7);
    let noise = noise.unwrap().samples;
    let against = |rows: Samples| {
        let method = NoiseContrastive::new(Bernoulli::fair(6)).noise_rows(rows);
        Estimator::new(method).solver(Solver::new().tolerance(1e-9))
    };
    let tuning = Tuning::cross_validation(3).penalties(vec![0.5]);
    let chosen = against(noise.clone()).select_l2(zeros(&data), &data, &tuning);
    let folds = [(&data, 0), (&noise, !0)].map(|(rows, seed)| Folds::new(rows, 3, seed).unwrap());
    let mut expected = 0.0;
    for ((train, test), (seen, unseen)) in folds[0].splits().zip(folds[1].splits()) {
        let fit = against(seen).l2(0.5).fit(zeros(&data), &train).unwrap();
        let c = -fit.log_normalizer().unwrap();
        let (loss, _) = crate::common::evaluate(&against(unseen), fit.model(), c, &test);
        expected += loss * test.total_weight() / 300.0;
    }
    assert_close(&[chosen.unwrap().candidates()[0].score], &[expected], 1e-7);
}

#[test]
fn no_search_depends_on_the_scale_of_sampling_weights() {
    let found = [2f64.powi(-12), 2f64.powi(12)].map(|scale| {
        let weights = (0..150).map(|row| scale * f64::from(1 + row % 5)).collect();
        let data = chain_rows(6, 150, 7).with_sampling_weights(weights);
        let data = data.unwrap();
        let quick = pseudolikelihood().auto_l2(zeros(&data), &data);
        let fits = every_choice(&data).into_iter().chain([quick]);
        let nodewise = NodeWise::new(Rule::Or).select_l1(zeros(&data), &data, &Tuning::ebic(0.25));
        let fits = fits.map(|chosen| chosen.unwrap().into_fit());
        let fits = fits.chain([nodewise.unwrap()]);
        Vec::from_iter(fits.flat_map(|fit| fit.model().couplings()))
    });
    assert_close(&found[0], &found[1], 1e-9);
}
