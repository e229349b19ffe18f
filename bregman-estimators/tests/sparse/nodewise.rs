use bregman_core::{Model, Samples, Warning};
use bregman_estimators::{Error, Fit, NodeWise, Rule, SiteLoss, Solver, Stop, Tuning};
use bregman_models::Boltzmann;

use super::fixtures::*;
use crate::common::{on_threads, zeros};

/// One logistic regression by plain coordinate descent on a quadratic bound. Its own slot of
/// `point` holds the intercept. Returns the deviance.
fn regress(data: &Samples, site: usize, thresholds: &[f64], ridge: f64, point: &mut [f64]) -> f64 {
    let (rows, n) = (Vec::from_iter(data.rows().state_rows()), data.columns());
    let share = |r: usize| data.weights()[r] / data.total_weight();
    let means = means(data);
    let x = |r: usize, j: usize| {
        if j == site {
            1.0
        } else {
            f64::from(rows[r][j]) - means[j]
        }
    };
    let logit = |r: usize| (0..n).map(|j| x(r, j) * point[j]).sum();
    let mut logits: Vec<f64> = (0..rows.len()).map(logit).collect();
    let mut largest = 1.0;
    while largest > 1e-8 {
        largest = 0.0;
        for j in 0..n {
            let miss = |r: usize| 1.0 / (1.0 + (-logits[r]).exp()) - f64::from(rows[r][site]);
            let slope: f64 = (0..rows.len()).map(|r| share(r) * x(r, j) * miss(r)).sum();
            let (bound, threshold, ridge) = match j == site {
                true => (0.25, 0.0, 0.0),
                false => (0.25 * means[j] * (1.0 - means[j]), thresholds[j], ridge),
            };
            let pull = bound * point[j] - slope;
            let new = (pull.abs() - threshold).max(0.0).copysign(pull) / (bound + 2.0 * ridge);
            logits
                .iter_mut()
                .enumerate()
                .for_each(|(r, logit)| *logit += (new - point[j]) * x(r, j));
            largest = f64::max(largest, (new - point[j]).abs());
            point[j] = new;
        }
    }
    let loss = |r: usize| logits[r].exp().ln_1p() - f64::from(rows[r][site]) * logits[r];
    (0..rows.len())
        .map(|r| 2.0 * data.weights()[r] * loss(r))
        .sum()
}

fn means(data: &Samples) -> Vec<f64> {
    let column = |j: usize| Vec::from_iter(data.rows().state_rows().map(|row| f64::from(row[j])));
    (0..data.columns())
        .map(|j| data.mean(&column(j)).unwrap())
        .collect()
}

fn assert_network(fit: &Fit<Boltzmann>, slopes: &[Vec<f64>], rule: Rule) {
    let n = slopes.len();
    let edge = |at: usize| {
        let (a, b) = (slopes[at / n][at % n], slopes[at % n][at / n]);
        let kept = at / n != at % n && (rule == Rule::Or || a * b != 0.0);
        if kept { 0.5 * (a + b) } else { 0.0 }
    };
    let expected: Vec<f64> = (0..n * n).map(edge).collect();
    assert!(fit.converged(), "{fit}");
    assert_close(&fit.model().couplings(), &expected, 1e-5);
    assert_eq!(mistakes(&fit.model().couplings(), &expected), (0, 0));
}

fn tight(rule: Rule) -> NodeWise {
    NodeWise::new(rule).solver(Solver::new().tolerance(1e-9))
}

#[test]
fn a_fixed_penalty_matches_separate_regressions() {
    let data = chain_rows(9, 400, 11).merged();
    for (l1, l2) in [(8.0, 0.0), (4.0, 3.0), (0.0, 1.0)] {
        let mut slopes = vec![vec![0.0; 9]; 9];
        for (site, point) in slopes.iter_mut().enumerate() {
            regress(&data, site, &[l1 / 800.0; 9], l2 / 800.0, point);
        }
        for rule in [Rule::And, Rule::Or] {
            let fit = tight(rule).l1(l1).l2(l2).fit(zeros(&data), &data).unwrap();
            assert_network(&fit, &slopes, rule);
        }
    }
}

#[test]
fn ebic_chooses_as_a_walk_down_the_whole_grid_does() {
    for (seed, rows) in [(12, 150), (13, 600), (14, 5000)] {
        let data = chain_rows(7, rows, seed).merged();
        let (means, rows) = (means(&data), rows as f64);
        let deviations: Vec<f64> = means.iter().map(|m| (m * (1.0 - m)).sqrt()).collect();
        let best = |site: usize| {
            let pull = |j: usize| {
                let products = data
                    .rows()
                    .state_rows()
                    .map(|row| f64::from(row[j] * row[site]));
                let both = data.mean(&Vec::from_iter(products)).unwrap();
                (both - means[j] * means[site]).abs() / deviations[j]
            };
            let top = (0..7).filter(|&j| j != site).map(pull).fold(0.0, f64::max) * (1.0 + 1e-6);
            let mut point = vec![0.0; 7];
            let path = (0..100).map(|step| {
                let strength = top * 1e-4f64.powf(f64::from(step) / 99.0);
                let thresholds: Vec<f64> = deviations.iter().map(|sd| strength * sd).collect();
                let deviance = regress(&data, site, &thresholds, 0.0, &mut point);
                let slopes = (0..7).filter(|&j| j != site && point[j] != 0.0).count() as f64;
                (
                    deviance + slopes * (rows.ln() + 0.5 * 6f64.ln()),
                    point.clone(),
                )
            });
            path.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap().1
        };
        let fit = tight(Rule::Or)
            .select_l1(zeros(&data), &data, &Tuning::ebic(0.25))
            .unwrap();
        assert_network(&fit, &Vec::from_iter((0..7).map(best)), Rule::Or);
    }
}

fn every_fit(data: &Samples) -> [Result<Fit<Boltzmann>, Error>; 3] {
    let nodewise = NodeWise::new(Rule::And);
    [
        nodewise.clone().l1(0.5).fit(zeros(data), data),
        nodewise.select_l1(zeros(data), data, &Tuning::ebic(0.25)),
        nodewise.select_l1(zeros(data), data, &Tuning::cross_validation(5)),
    ]
}

#[test]
fn cross_validation_finds_a_chain_that_spans_tiles_with_any_loss() {
    let data = chain_rows(70, 1000, 15);
    for loss in [
        SiteLoss::Pseudolikelihood,
        SiteLoss::RatioMatching,
        SiteLoss::Screening,
    ] {
        let nodewise = NodeWise::new(Rule::And).loss(loss);
        let fit = nodewise
            .select_l1(zeros(&data), &data, &Tuning::cross_validation(3))
            .unwrap();
        let (missed, spurious) = mistakes(&fit.model().couplings(), &chain(70).couplings());
        assert!(
            fit.converged() && missed == 0 && spurious < 200,
            "{fit}: {missed}, {spurious}"
        );
    }
}

#[test]
fn fields_keep_the_means_of_the_columns() {
    let data = chain_rows(8, 2000, 16);
    let fit = NodeWise::new(Rule::And)
        .l1(60.0)
        .fit(zeros(&data), &data)
        .unwrap();
    let mut gradient = [0.0; 36];
    let mut loss = pseudolikelihood().objective(fit.model(), &data).unwrap();
    loss.evaluate(fit.model().parameters(), &mut gradient);
    assert_close(&gradient[..8], &[0.0; 8], 1e-3);
}

#[test]
fn a_weight_equals_repeated_rows_on_any_thread_count() {
    let (weighted, repeated) = weighted_and_repeated(&chain_rows(14, 1500, 17));
    assert_eq!(
        on_threads(1, || every_fit(&weighted)),
        on_threads(3, || every_fit(&repeated))
    );
}

#[test]
fn degenerate_tables_give_a_finite_fit_or_a_typed_error() {
    for (name, data) in degenerate_tables() {
        for (k, fit) in every_fit(&data).into_iter().enumerate() {
            if name == "one row" && k == 2 {
                assert!(matches!(fit, Err(Error::Input(_))));
                continue;
            }
            let fit = fit.unwrap();
            assert!(
                fit.converged() && is_finite(fit.model()),
                "{name}, {k}: {fit}"
            );
            if name == "a constant column" {
                assert_eq!(
                    fit.report().warnings,
                    [Warning::ConstantColumn { column: 0 }]
                );
                assert_eq!(fit.model().couplings()[..3], [0.0; 3]);
            }
        }
    }
}

#[test]
fn what_cannot_be_fitted_is_refused_or_reported() {
    let (data, nodewise) = (chain_rows(5, 100, 18), NodeWise::new(Rule::Or));
    assert!(matches!(
        nodewise.fit(zeros(&data), &data),
        Err(Error::Unsuitable { .. })
    ));
    let screening = nodewise.clone().loss(SiteLoss::Screening);
    let refused = screening.select_l1(zeros(&data), &data, &Tuning::ebic(0.25));
    assert!(matches!(refused, Err(Error::Unsuitable { .. })));
    let hurried = nodewise.l1(1.0).solver(Solver::new().max_passes(3));
    let fit = hurried.fit(zeros(&data), &data).unwrap();
    assert_eq!(
        (fit.report().stop, fit.report().passes),
        (Stop::MaxPasses, 3)
    );
}
