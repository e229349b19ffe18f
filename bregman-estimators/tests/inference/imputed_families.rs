//! Gaps in real and categorical tables, in searches for a penalty, and in comparisons.

use bregman_core::rand::RngExt;
use bregman_core::{Domain, Folds, Imputable, Model, Samples, Warning, stream};
use bregman_estimators::{
    Comparison, Error, Estimator, Fit, Imputation, ScoreMatching, SiteLoss, Stop, Tuning,
};
use bregman_models::{Boltzmann, Gaussian, NonNegative, Normalize, Potts, Sample};

use super::problems::simulate;
use crate::common::{assert_close, on_threads, zeros};

const GAP: f64 = Imputation::GAP;

/// Hides the cell at `column` of `row` with the chance `chance(row, column)`.
pub fn hide(data: &Samples, seed: u64, chance: impl Fn(&[f64], usize) -> f64) -> Samples {
    let (mut rng, d, levels) = (
        stream(seed, "gaps", 0),
        data.columns(),
        data.domain().levels(),
    );
    let states = data.rows().states().iter().map(|&state| f64::from(state));
    let full: Vec<f64> = states.chain(data.rows().reals().iter().copied()).collect();
    let cell = |at: usize| match rng.random_bool(chance(&full[at / d * d..][..d], at % d)) {
        true => levels.get(at % d).map_or(GAP, |&count| count as f64),
        false => full[at],
    };
    let cells = (0..full.len()).map(cell);
    let marked = levels.iter().map(|count| count + 1).collect();
    match data.domain() {
        Domain::Real(_) => Samples::real(d, cells.collect()),
        Domain::NonNegative(_) => Samples::non_negative(d, cells.collect()),
        _ => Samples::categorical(marked, cells.map(|cell| cell as u8).collect()),
    }
    .unwrap()
}

/// The precision of a chain whose neighbours have this partial correlation.
pub fn chain(d: usize, partial: f64) -> Vec<f64> {
    let entry = |k: usize| match (k / d).abs_diff(k % d) {
        0 => 1.0,
        1 => -partial,
        _ => 0.0,
    };
    (0..d * d).map(entry).collect()
}

pub fn normal_rows(d: usize, partial: f64, rows: usize, seed: u64) -> Samples {
    let truth = Gaussian::new(&vec![5.0; d], &chain(d, partial)).unwrap();
    truth.sample(rows, seed).unwrap().samples
}

fn fit<M: Imputable + Clone>(estimator: &Estimator<M>, start: M, data: &Samples) -> Fit<M> {
    let refit = |model, rows: &Samples| estimator.fit(model, rows);
    let imputation = Imputation::new().by_moments(true);
    imputation.fit(start, data, refit).unwrap().into_fit()
}

fn gaussian(data: &Samples, l2: f64) -> Fit<Gaussian> {
    let start = Gaussian::standard(data.columns()).unwrap();
    fit(&Estimator::new(ScoreMatching::new()).l2(l2), start, data)
}

fn largest_miss(found: &[f64], truth: &[f64]) -> f64 {
    let misses = found.iter().zip(truth).map(|(a, b)| (a - b).abs());
    misses.fold(0.0, f64::max)
}

/// The first column's moments come from all the rows, and the regression of the second on it from
/// the complete ones (Anderson, 1957).
#[test]
fn a_mostly_missing_real_column_gets_the_closed_form_by_moments_and_by_draws() {
    let data = hide(&normal_rows(2, 0.6, 3000, 0), 0, |row, column| {
        column as f64 * if row[0] > 5.0 { 0.97 } else { 0.8 }
    });
    let mean = |value: &dyn Fn(&[f64]) -> f64, all: bool| {
        let rows = data.rows().real_rows().filter(|row| all || row[1] != GAP);
        let (sum, count) = rows.fold((0.0, 0.0), |(s, n), row| (s + value(row), n + 1.0));
        sum / count
    };
    let (x, y) = (mean(&|r| r[0], false), mean(&|r| r[1], false));
    let slope = mean(&|r| (r[0] - x) * (r[1] - y), false) / mean(&|r| (r[0] - x).powi(2), false);
    let noise = mean(&|r| (r[1] - y - slope * (r[0] - x)).powi(2), false);
    let centre = mean(&|r| r[0], true);
    let expected = [y + slope * (centre - x), slope, noise];

    let estimator = Estimator::new(ScoreMatching::new());
    for (by_moments, tolerance) in [(true, 0.008), (false, 0.02)] {
        let refit = |model, rows: &Samples| estimator.fit(model, rows);
        let imputation = Imputation::new().by_moments(by_moments);
        let imputed = imputation.fit(Gaussian::standard(2).unwrap(), &data, refit);
        let imputed = imputed.unwrap();
        assert!(imputed.rounds() < 30, "{} rounds", imputed.rounds());
        let model = imputed.into_fit().into_converged().unwrap();
        let k = model.precision();
        let found = [model.mean().unwrap()[1], -k[1] / k[3], k[3].recip()];
        assert_close(&found, &expected, tolerance, by_moments);
    }
}

/// With fewer complete rows than columns the likelihood has no upper bound.
#[test]
fn few_real_rows_give_a_network_little_worse_than_without_gaps() {
    let (mut with, mut without) = (0.0, 0.0);
    let spread = |fit: Fit<Gaussian>| -> f64 {
        let edges = fit.into_converged().unwrap().partial_correlations();
        edges.iter().map(|edge| edge * edge).sum()
    };
    for seed in 0..5 {
        let full = normal_rows(20, 0.0, 45, seed);
        with += spread(gaussian(&hide(&full, seed, |_, _| 0.1), 0.0));
        without += spread(gaussian(&full, 0.0));
    }
    assert!(with < 1.8 * without, "{with} against {without}");
}

#[test]
fn a_column_with_too_few_cells_needs_a_penalty() {
    let mut cells = normal_rows(8, 0.3, 200, 1).rows().reals().to_vec();
    cells[6 * 8 + 3..]
        .iter_mut()
        .step_by(8)
        .for_each(|cell| *cell = GAP);
    let data = Samples::real(8, cells).unwrap();
    let report = gaussian(&data, 0.0).report().clone();
    assert_eq!(report.stop, Stop::NoFiniteEstimate);
    assert_eq!(report.warnings, [Warning::FewCells { column: 3 }]);
    assert!(gaussian(&data, 5.0).converged());
}

#[test]
fn real_columns_that_no_row_has_together_get_no_edge_and_leave_the_others_right() {
    let mut cells = normal_rows(3, 0.5, 4000, 2).rows().reals().to_vec();
    (cells.chunks_mut(3).enumerate()).for_each(|(k, row)| row[k % 2 * 2] = GAP);
    let fit = gaussian(&Samples::real(3, cells).unwrap(), 0.0);
    let (columns, pairs) = ((0, 2), 1);
    assert_eq!(
        fit.report().warnings,
        [Warning::NeverTogether { columns, pairs }]
    );
    let edges = fit.into_converged().unwrap().partial_correlations();
    assert_eq!(edges[2], 0.0);
    assert_close(&[edges[1], edges[5]], &[0.5; 2], 0.04, "seen pairs");
}

#[test]
fn a_non_negative_model_is_unbiased_by_gaps_that_follow_a_present_cell() {
    let truth = NonNegative::new(&[-0.5, 0.3, 0.0], &chain(3, 0.5)).unwrap();
    let full = truth.sample(20_000, 3).unwrap().samples;
    let data = hide(&full, 3, |row, column| match (column, row[0] > 1.0) {
        (0, _) => 0.0,
        (_, high) => [0.1, 0.4][usize::from(high)],
    });
    let (estimator, start) = (
        Estimator::new(ScoreMatching::new()),
        NonNegative::standard(3),
    );
    let on = |threads| on_threads(threads, || fit(&estimator, start.clone().unwrap(), &data));
    let found = on(1);
    assert_eq!(found.model().parameters(), on(3).model().parameters());
    let model = found.into_converged().unwrap();
    assert!(largest_miss(&model.precision(), &truth.precision()) < 0.07);
    assert!(largest_miss(&model.linear(), &truth.linear()) < 0.1);
}

#[test]
fn a_potts_model_gets_the_probabilities_of_its_rows_from_listed_and_drawn_gaps() {
    let (mut truth, mut rng) = (Potts::zeros(&[3, 4, 5, 3]).unwrap(), stream(4, "truth", 0));
    let start = truth.clone();
    (truth.parameters_mut()).fill_with(|| rng.random_range(-0.8..0.8));
    let full = truth.sample(8000, 4).unwrap().samples;
    let estimator = Estimator::new(SiteLoss::Pseudolikelihood).l2(1.0);
    let found = fit(&estimator, start, &hide(&full, 4, |_, _| 0.3));
    let mean_log_likelihood = |model: &Potts| {
        let mean = full.mean(&model.log_densities(&full).unwrap()).unwrap();
        mean - model.log_normalizer(0).unwrap().value
    };
    let loss = mean_log_likelihood(&truth) - mean_log_likelihood(&found.into_converged().unwrap());
    assert!(loss < 0.005, "{loss}");
}

fn edges_by_ebic<M: Imputable + Clone>(
    estimator: &Estimator<M>,
    start: M,
    data: &Samples,
) -> usize {
    let search = |rows: &Samples| {
        assert!(rows.weights().iter().all(|weight| weight.fract() == 0.0));
        let chosen = estimator.select_l1(start.clone(), rows, &Tuning::ebic(0.25));
        chosen.map(|chosen| (chosen.penalty(), chosen.into_fit()))
    };
    let refit = |&l1: &f64, model, rows: &Samples| estimator.clone().l1(l1).fit(model, rows);
    let imputation = Imputation::new().by_moments(true);
    let (imputed, _) = imputation.fit_tuned(&start, data, search, refit).unwrap();
    let model = imputed.into_fit().into_converged().unwrap();
    let couplings = model
        .layout()
        .penalised_ranges()
        .flatten()
        .collect::<Vec<_>>();
    couplings
        .iter()
        .filter(|&&k| model.parameters()[k] != 0.0)
        .count()
}

#[test]
fn ebic_finds_a_chain_through_gaps_and_nothing_in_noise() {
    let uneven = |_: &[f64], column: usize| [0.8, 0.8, 0.0, 0.0, 0.2][column % 5];
    let (normal, start) = (
        Estimator::new(ScoreMatching::new()),
        Gaussian::standard(10).unwrap(),
    );
    let mut false_edges = 0;
    for seed in 0..6 {
        let noise = hide(&normal_rows(10, 0.0, 400, seed), seed, uneven);
        false_edges += edges_by_ebic(&normal, start.clone(), &noise);
        let fair = Boltzmann::zeros(10).unwrap();
        let noise = hide(&fair.sample(400, seed).unwrap().samples, seed, uneven);
        false_edges += edges_by_ebic(&Estimator::new(SiteLoss::Pseudolikelihood), fair, &noise);
    }
    assert!(false_edges <= 2, "{false_edges}");
    let data = hide(&normal_rows(10, 0.35, 1000, 0), 0, |_, _| 0.15);
    let found = edges_by_ebic(&normal, start, &data);
    assert!((9..=13).contains(&found), "{found}");
}

/// The reference sums each model's probability over the gaps of each row.
#[test]
fn a_comparison_on_gaps_gives_the_difference_in_the_likelihood_of_the_cells_present() {
    let likelihood = |model: &Boltzmann, rows: &Samples| {
        let normalizer = model.log_normalizer(0).unwrap().value;
        let densities = model.log_densities(rows)?.into_iter();
        Ok::<Vec<f64>, Error>(densities.map(|density| density - normalizer).collect())
    };
    let full = simulate(4, 1500, 5).1;
    let data = hide(&full, 5, |_, _| 0.3);
    let (train, test) = Folds::new(&data, 5, 0).unwrap().hold_out();
    let mut comparison =
        Comparison::with_gaps(zeros(&full), &train, &test, Imputation::new(), likelihood).unwrap();
    let estimators = [0.0, 1e6].map(|l1| Estimator::new(SiteLoss::Pseudolikelihood).l1(l1));
    for (name, estimator) in ["dense", "independent"].into_iter().zip(&estimators) {
        comparison.enter(name, |_| Ok::<_, Error>(estimator.clone()));
    }
    let (standings, (train, test)) = (comparison.standings(), comparison.rows());
    let states = (0..16).flat_map(|row| [0, 1, 2, 3].map(|bit| row >> bit & 1));
    let all = Samples::binary(4, states.collect()).unwrap();
    let exact = |k: usize| {
        let estimator = estimators[k]
            .clone()
            .l2(standings[k].outcome.as_ref().unwrap().l2);
        let logs = likelihood(fit(&estimator, zeros(&full), train).model(), &all).unwrap();
        let marginal = |row: &[u8]| {
            let agrees = |full: &[u8]| full.iter().zip(row).all(|(a, &b)| *a == b || b == 2);
            let terms = all
                .rows()
                .state_rows()
                .zip(&logs)
                .filter(|(full, _)| agrees(full));
            terms.map(|(_, log)| log.exp()).sum::<f64>().ln()
        };
        test.mean(&Vec::from_iter(test.rows().state_rows().map(marginal)))
            .unwrap()
    };
    assert_eq!(standings[0].name, "dense");
    let found = standings[1].outcome.as_ref().unwrap().difference.value;
    assert_close(&[found / (exact(1) - exact(0))], &[1.0], 0.05, "ratio");
}
