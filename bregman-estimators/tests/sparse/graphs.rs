//! Sparse graphs of continuous columns, by score matching.

use bregman_core::{Model, Samples};
use bregman_estimators::{Estimator, ScoreMatching, Stop, Tuning};
use bregman_models::{Gaussian, NonNegative, Sample};

use super::fixtures::{is_finite, mistakes};
use super::optimality::violation;

/// The precision of a chain.
fn precision(d: usize) -> Vec<f64> {
    let entry = |at: usize| [1.0, -0.4, 0.0][(at / d).abs_diff(at % d).min(2)];
    (0..d * d).map(entry).collect()
}

fn gaussian_rows(d: usize, rows: usize) -> Samples {
    Gaussian::new(&vec![3.0; d], &precision(d))
        .unwrap()
        .sample(rows, 31)
        .unwrap()
        .samples
}

fn non_negative_rows(d: usize, rows: usize) -> Samples {
    NonNegative::new(&vec![0.2; d], &precision(d))
        .unwrap()
        .sample(rows, 32)
        .unwrap()
        .samples
}

fn check_path<M: Model + Clone>(estimator: &Estimator<M>, start: M, data: &Samples) -> Stop {
    let mut last = Stop::Converged;
    for (step, found) in estimator.l1_path(start, data).unwrap().take(30).enumerate() {
        let (l1, fit) = found.unwrap();
        println!("{l1}: {fit}");
        last = fit.report().stop;
        assert!(is_finite(fit.model()));
        if step % 5 == 4 && matches!(last, Stop::Converged | Stop::NoDistribution) {
            assert!(violation(estimator, l1, &fit, data) < 1.1e-5, "{fit}");
        }
    }
    last
}

#[test]
fn paths_meet_the_conditions() {
    let (gaussian, bounded) = (
        Estimator::new(ScoreMatching::new()),
        Estimator::new(ScoreMatching::new()),
    );
    let last = check_path(
        &gaussian,
        Gaussian::standard(12).unwrap(),
        &gaussian_rows(12, 200),
    );
    assert_eq!(last, Stop::Converged);
    let last = check_path(
        &bounded,
        NonNegative::standard(12).unwrap(),
        &non_negative_rows(12, 500),
    );
    assert_eq!(last, Stop::Converged);
}

#[test]
fn with_more_columns_than_rows_a_path_ends_where_the_loss_is_unbounded() {
    for d in [30, 50] {
        let (gaussian, bounded) = (
            Estimator::new(ScoreMatching::new()),
            Estimator::new(ScoreMatching::new()),
        );
        let (start, data) = (Gaussian::standard(d).unwrap(), gaussian_rows(d, 20));
        assert_eq!(check_path(&gaussian, start.clone(), &data), Stop::Diverged);
        let weak = gaussian.clone().l1(0.1).fit(start.clone(), &data).unwrap();
        assert_eq!(weak.report().stop, Stop::Diverged, "{weak}");
        assert_ne!(check_path(&gaussian.l2(2.0), start, &data), Stop::Diverged);
        let last = check_path(
            &bounded,
            NonNegative::standard(d).unwrap(),
            &non_negative_rows(d, 20),
        );
        // A non-negative model can run away through proper densities, which only the limit ends.
        assert!(matches!(last, Stop::Diverged | Stop::MaxPasses), "{last}");
    }
}

#[test]
fn both_criteria_find_a_chain_and_survive_a_wide_table() {
    let estimator = Estimator::new(ScoreMatching::new());
    for (tuning, most_spurious) in [(Tuning::ebic(0.5), 8), (Tuning::cross_validation(5), 90)] {
        let chosen = estimator.select_l1(
            Gaussian::standard(20).unwrap(),
            &gaussian_rows(20, 600),
            &tuning,
        );
        let model = chosen.unwrap().into_fit().into_converged().unwrap();
        let (missed, spurious) = mistakes(&model.precision(), &precision(20));
        assert!(
            missed == 0 && spurious <= most_spurious,
            "{missed}, {spurious}"
        );
        let wide = estimator.select_l1(
            Gaussian::standard(80).unwrap(),
            &gaussian_rows(80, 50),
            &tuning,
        );
        let fit = wide.unwrap().into_fit();
        println!(
            "{fit}, {:?}",
            mistakes(&fit.model().precision(), &precision(80))
        );
        assert!(fit.converged(), "{fit}");
    }
}
