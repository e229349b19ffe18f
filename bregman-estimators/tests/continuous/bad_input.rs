//! Wrong pairings, degenerate data, and fits that must not look as if they worked.

use bregman_core::generator::vector::{LogCosh, PseudoHuber};
use bregman_core::{Differentiable, Domain, Model, Samples, Warning, Weighting};
use bregman_estimators::{Denoising, Estimator, Method, ScoreMatching, Solver, Stop};
use bregman_models::{Expert, Experts, Gaussian, NonNegative, Normalize, Sample};

use super::support::*;

fn refuses<M: Differentiable + Clone>(
    method: impl Method<M> + 'static,
    model: M,
    data: &Samples,
    cause: &str,
) {
    let message = Estimator::new(method)
        .fit(model, data)
        .err()
        .expect(cause)
        .to_string();
    assert!(message.contains(cause), "{message}");
}

#[test]
fn wrong_pairings_say_why() {
    let (real, positive) = (draw(&gaussian(), 20, 0), draw(&non_negative(), 20, 0));
    let kinked = || Experts::random(Expert::Laplace, 3, 3, 0).unwrap();
    refuses(
        ScoreMatching::new(),
        kinked(),
        &real,
        "try noise-contrastive",
    );
    refuses(Denoising::new(0.1), kinked(), &real, "kinks");
    refuses(
        Denoising::new(0.1),
        non_negative(),
        &positive,
        "try score matching",
    );
    refuses(Denoising::new(0.0), gaussian(), &real, "sigma is 0");
    refuses(Denoising::new(0.1).pairs(0), gaussian(), &real, "pairs");
    refuses(
        ScoreMatching::new(),
        non_negative(),
        &real,
        "3 non-negative columns",
    );
    refuses(
        ScoreMatching::new().weighting(Weighting::UNIFORM),
        non_negative(),
        &positive,
        "vanishes at 0",
    );
    refuses(
        ScoreMatching::new().weighting(Weighting::default()),
        gaussian(),
        &real,
        "real domain",
    );
    let huge = mapped(&real, |column, x| if column == 1 { 1e200 * x } else { x });
    refuses(
        ScoreMatching::new(),
        Gaussian::standard(3).unwrap(),
        &huge,
        "entry 2 of the columns' scales",
    );
}

#[test]
fn a_singular_covariance_names_its_columns_and_a_penalty_mends_it() {
    let plain = draw(&gaussian(), 50, 0);
    let cells = plain
        .rows()
        .real_rows()
        .flat_map(|x| [x[0], x[1], 3.0 - 2.0 * x[0]]);
    let data = Samples::real(3, cells.collect()).unwrap();
    let estimator = Estimator::new(ScoreMatching::new());
    let fit = estimator
        .fit(Gaussian::standard(3).unwrap(), &data)
        .unwrap();
    assert_eq!(fit.report().stop, Stop::NoFiniteEstimate);
    assert_eq!(
        fit.report().warnings,
        [Warning::SingularCovariance {
            column: 2,
            partner: Some(0)
        }]
    );
    assert!(
        estimator
            .l2(5.0)
            .fit(Gaussian::standard(3).unwrap(), &data)
            .unwrap()
            .converged()
    );
    // No penalty gives experts a width along the direction that the data lack.
    let experts = Experts::random(Expert::LogCosh, 3, 3, 0).unwrap();
    let denoising = Estimator::new(Denoising::new(0.1)).l2(1.0);
    let penalised = denoising.fit(experts, &data).unwrap();
    assert_eq!(penalised.report().stop, Stop::NoFiniteEstimate);
    assert_eq!(penalised.report().warnings, fit.report().warnings);
}

/// Near zero, score matching gains |b|² a row from a log-cosh filter b, so a penalty above that
/// leaves a flat density.
#[test]
fn experts_that_a_penalty_flattens_are_no_distribution() {
    let data = draw(&sources(Expert::LogCosh), 100, 0);
    for (l2, stop) in [(20.0, Stop::Converged), (150.0, Stop::NoDistribution)] {
        let start = Experts::random(Expert::LogCosh, 2, 2, 0).unwrap();
        let fit = Estimator::new(ScoreMatching::new())
            .l2(l2)
            .fit(start, &data);
        assert_eq!(fit.unwrap().report().stop, stop, "{l2}");
    }
    let broad = Experts::new(Expert::LogCosh, 1, &[1e-9]).unwrap();
    assert_eq!(broad.improper_column(), None);
}

#[test]
fn a_constant_column_keeps_its_place_without_couplings() {
    let data = mapped(&draw(&non_negative(), 300, 0), |column, x| {
        if column == 1 { 7.0 } else { x }
    });
    let fit = Estimator::new(ScoreMatching::new())
        .fit(Gaussian::standard(3).unwrap(), &data)
        .unwrap();
    assert_eq!(
        fit.report().warnings,
        [Warning::ConstantColumn { column: 1 }]
    );
    let model = fit.into_converged().unwrap();
    assert_eq!(
        (&model.precision()[3..6], model.mean().unwrap()[1]),
        (&[0.0, 1.0, 0.0][..], 7.0)
    );
    let fit = Estimator::new(ScoreMatching::new())
        .fit(NonNegative::standard(3).unwrap(), &data)
        .unwrap();
    assert_eq!(
        fit.into_converged().unwrap().partial_correlations()[3..6],
        [0.0; 3]
    );
}

#[test]
fn a_minimum_that_is_no_distribution_says_so() {
    let cells = mapped(&draw(&gaussian(), 2000, 0), |_, x| (1.5 * x).exp())
        .rows()
        .reals()
        .to_vec();
    let skewed = Samples::non_negative(3, cells).unwrap();
    let fit = Estimator::new(ScoreMatching::new())
        .fit(NonNegative::standard(3).unwrap(), &skewed)
        .unwrap();
    assert_eq!(fit.report().stop, Stop::NoDistribution, "{fit}");
    assert!(fit.to_string().contains("logarithms"));
    assert!(fit.model().sample(1, 0).is_err() && fit.model().log_normalizer(0).is_err());
}

#[test]
fn a_run_away_of_eq_21_is_a_failure() {
    for method in [
        ScoreMatching::new().generator(LogCosh),
        ScoreMatching::new().generator(PseudoHuber),
    ] {
        // The middle rows have a score of 0 at any precision, and reward a peak without limit.
        let data = Samples::real(1, vec![-1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]).unwrap();
        let fit = Estimator::new(method)
            .fit(Gaussian::standard(1).unwrap(), &data)
            .unwrap();
        assert_eq!(fit.report().stop, Stop::Diverged, "{fit}");
    }
}

#[test]
fn a_run_away_does_not_use_up_the_passes() {
    let start = Experts::random(Expert::LogCosh, 3, 3, 0).unwrap();
    let fit = Estimator::new(ScoreMatching::new().generator(LogCosh))
        .fit(start, &draw(&gaussian(), 100, 0))
        .unwrap();
    let report = fit.report();
    assert!(
        report.stop == Stop::Diverged && report.passes < 500,
        "{fit}"
    );
}

fn survives<M: Differentiable + Sample + Clone + 'static>(
    start: &M,
    data: &Samples,
    estimable: bool,
) {
    for (estimator, l2) in suitable(start, data)
        .iter()
        .flat_map(|e| [(e, 0.0), (e, 1.0)])
    {
        let estimator = estimator
            .clone()
            .l2(l2)
            .solver(Solver::new().max_passes(60));
        if let Ok(fit) = estimator.fit(start.clone(), data) {
            let report = fit.report();
            let numbers = fit
                .model()
                .parameters()
                .iter()
                .chain([&report.objective, &report.gradient_norm]);
            assert!(
                numbers
                    .copied()
                    .chain(fit.log_normalizer())
                    .all(f64::is_finite),
                "{fit}"
            );
            assert!(
                estimable || l2 > 0.0 || !report.warnings.is_empty(),
                "{fit}"
            );
        }
    }
}

#[test]
fn degenerate_data_give_finite_numbers_or_an_error() {
    let domain = Domain::NonNegative(3);
    let rows = |count: usize| draw(&non_negative(), count, count as u64);
    let outlier = |size: f64| {
        on(
            &domain,
            [rows(8).rows().reals(), &[size, 0.0, size]].concat(),
        )
    };
    let cases = [
        (rows(1), false),
        (rows(2), false),
        (on(&domain, [1.0, 0.0, 2.0].repeat(5)), false),
        (on(&domain, vec![0.0; 12]), false),
        (rows(3).with_weights(vec![0.0, 2.0, 0.0]).unwrap(), false),
        (
            rows(6)
                .with_weights(vec![1e-300, 1.0, 1.0, 1e3, 1.0, 1.0])
                .unwrap(),
            true,
        ),
        (mapped(&rows(9), |_, x| x * 1e-310), true),
        (mapped(&rows(9), |_, x| x * 1e90), true),
        (mapped(&rows(9), |_, x| x + 1e15), true),
        (outlier(1e30), true),
        (outlier(f64::MAX), true),
        (
            outlier(f64::MAX)
                .with_weights([vec![1.0; 8], vec![0.0]].concat())
                .unwrap(),
            true,
        ),
    ];
    for (data, estimable) in &cases {
        survives(&Gaussian::standard(3).unwrap(), data, *estimable);
        survives(&NonNegative::standard(3).unwrap(), data, *estimable);
        for kind in [Expert::Laplace, Expert::Student, Expert::Softplus] {
            survives(&Experts::random(kind, 3, 4, 0).unwrap(), data, *estimable);
        }
    }
}
