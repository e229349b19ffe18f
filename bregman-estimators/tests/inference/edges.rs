use approx::assert_relative_eq;
use bregman_core::rand::RngExt;
use bregman_core::{EdgeScale, Model, Network, Samples, stream};
use bregman_estimators::{
    Adjustment, EdgeTest, EdgeTests, Error, Estimator, NoiseContrastive, ScoreMatching, SiteLoss,
    Untested,
};
use bregman_models::{Boltzmann, Gaussian, Sample};
use bregman_noise::Bernoulli;

use super::problems::{precise, simulate};
use crate::common::{on_threads, zeros};

fn binary(data: &Samples, l2: f64) -> Result<EdgeTests, Error> {
    let estimator = Estimator::new(SiteLoss::Pseudolikelihood).l2(l2);
    estimator.test_edges(&estimator.fit(zeros(data), data)?, data)
}

fn gaussian(data: &Samples, l2: f64) -> EdgeTests {
    let estimator = Estimator::new(ScoreMatching::new()).l2(l2);
    let fit = estimator.fit(Gaussian::standard(data.columns()).unwrap(), data);
    estimator.test_edges(&fit.unwrap(), data).unwrap()
}

fn coins(rows: usize, columns: usize, chance: f64, seed: u64) -> Samples {
    let mut rng = stream(seed, "coins", 0);
    let cells = (0..rows * columns).map(|_| u8::from(rng.random_bool(chance)));
    Samples::binary(columns, cells.collect()).unwrap()
}

fn normals(rows: usize, columns: usize, seed: u64, shape: fn(f64) -> f64) -> Samples {
    let law = Gaussian::standard(columns).unwrap();
    let draws = law.sample(rows, seed).unwrap().samples;
    Samples::real(
        columns,
        draws.rows().reals().iter().map(|&z| shape(z)).collect(),
    )
    .unwrap()
}

fn has_edge(tests: &EdgeTests) -> bool {
    tests.adjusted(Adjustment::Holm).iter().any(|&p| p < 0.05)
}

#[test]
fn p_values_and_intervals_follow_students_t() {
    // From SciPy: t, the degrees of freedom, both tails beyond t, and the 97.5% point.
    for (t, freedom, tails, critical) in [
        (2.0, 1.0, 0.2951672353008665, 12.706204736174705),
        (0.3, 2.5, 0.7873423714951973, 3.5746548420036834),
        (5.0, 7.0, 0.0015652779531728249, 2.3646242515927844),
        (30.0, 40.0, 4.850907660590205e-29, 2.0210753903062733),
        (1.9, 1e5, 0.05743599328410788, 1.95998770753461),
    ] {
        let edge = EdgeTest::new(EdgeScale::LogOddsRatio, t, t, 1.0, freedom);
        assert_relative_eq!(edge.p_value() / tails, 1.0, epsilon = 1e-8);
        assert_relative_eq!(edge.interval(0.95).unwrap().1, t + critical, epsilon = 1e-7);
    }
    let strong = EdgeTest::new(EdgeScale::PartialCorrelation, 0.9, 0.9, 0.19, f64::INFINITY);
    let (lower, upper) = strong.interval(0.95).unwrap();
    assert_relative_eq!(lower.atanh(), 0.9f64.atanh() - 1.959964, epsilon = 1e-6);
    assert_relative_eq!(upper.atanh(), 0.9f64.atanh() + 1.959964, epsilon = 1e-6);
}

#[test]
fn the_closed_hessian_is_the_derivative_of_the_gradient() {
    let (model, data) = simulate(4, 300, 1);
    for loss in [SiteLoss::Pseudolikelihood, SiteLoss::RatioMatching] {
        let mut objective = precise(loss).l2(3.0).objective(&model, &data).unwrap();
        let hessian = objective.hessian(model.parameters()).unwrap();
        for (k, row) in hessian.chunks(10).enumerate() {
            let [ahead, behind] = [1e-5, -1e-5].map(|step| {
                let (mut point, mut gradient) = (model.parameters().to_vec(), [0.0; 10]);
                point[k] += step;
                objective.evaluate(&point, &mut gradient);
                gradient
            });
            let expected: Vec<f64> = (0..10).map(|i| (ahead[i] - behind[i]) / 2e-5).collect();
            assert_relative_eq!(row, &expected[..], epsilon = 1e-8);
        }
    }
}

#[test]
fn in_large_samples_the_errors_are_the_sandwichs() {
    fn check<M: Network + Clone>(estimator: Estimator<M>, start: M, data: &Samples) {
        let fit = estimator.fit(start, data).unwrap();
        let sandwich = estimator.uncertainty(&fit, data).unwrap();
        let expected = sandwich.derived(fit.model(), M::edge_weights).unwrap();
        let tests = estimator.test_edges(&fit, data).unwrap();
        for (edge, at) in tests.edges.iter().zip([1, 2, 5]) {
            assert_relative_eq!(edge.estimate, expected[at].value, epsilon = 0.01);
            let ratio = edge.standard_error / expected[at].standard_error;
            assert!((0.99..1.05).contains(&ratio), "{estimator:?}: {ratio}");
        }
    }
    let (_, data) = simulate(3, 5000, 1);
    let nce = NoiseContrastive::new(Bernoulli::fair(3)).nu(1.0);
    check(Estimator::new(nce), zeros(&data), &data);
    check(precise(SiteLoss::Pseudolikelihood), zeros(&data), &data);
    let precision = [2.0, -1.5, 0.0, -1.5, 3.0, 1.0, 0.0, 1.0, 1.0];
    let truth = Gaussian::new(&[1.0; 3], &precision).unwrap();
    let data = truth.sample(5000, 1).unwrap().samples;
    check(Estimator::new(ScoreMatching::new()), truth, &data);
}

#[test]
fn short_skewed_and_rare_tables_of_noise_seldom_have_an_edge() {
    let kinds: [fn(u64) -> EdgeTests; 5] = [
        |seed| binary(&coins(40, 12, 0.3, seed), 1.0).unwrap(),
        |seed| binary(&coins(300, 10, 0.05, seed), 1.0).unwrap(),
        |seed| gaussian(&normals(30, 12, seed, |z| z), 0.0),
        |seed| gaussian(&normals(100, 10, seed, f64::exp), 0.0),
        |seed| gaussian(&normals(100, 10, seed, |z| z.max(0.8)), 0.0),
    ];
    for (kind, tests) in kinds.into_iter().enumerate() {
        let wrong = (0..40).filter(|&seed| has_edge(&tests(seed))).count();
        assert!(wrong <= 3, "kind {kind}: {wrong} of 40");
    }
}

#[test]
fn intervals_of_rare_items_cover_under_a_strong_penalty() {
    let mut truth = Boltzmann::zeros(2).unwrap();
    truth.parameters_mut().copy_from_slice(&[-3.7, -3.7, 2.5]);
    let (mut covered, mut found) = (0, 0);
    for seed in 0..100 {
        let data = truth.sample(1000, seed).unwrap().samples;
        let [weak, strong] = [1.0, 30.0].map(|l2| binary(&data, l2).unwrap().edges[0]);
        let (lower, upper) = strong.interval(0.95).unwrap();
        assert!(lower <= strong.weight && strong.weight < 1.0);
        assert_relative_eq!(strong.estimate, weak.estimate, epsilon = 1e-4);
        covered += usize::from(lower < 2.5 && 2.5 < upper);
        found += usize::from(strong.p_value() < 0.05);
    }
    assert!(covered >= 92 && found >= 90, "{covered} and {found}");
}

#[test]
fn edges_without_a_valid_error_are_named() {
    let rows = [[0, 0, 0, 1], [0, 1, 0, 1], [1, 0, 1, 1], [0, 0, 1, 1]];
    let data = Samples::binary(4, rows.concat().repeat(10)).unwrap();
    let tests = binary(&data, 1.0).unwrap();
    assert_eq!(tests.untested[0], ((0, 1), Untested::EmptyCell));
    assert_eq!(tests.untested[2], ((0, 3), Untested::ConstantColumn));
    assert!(tests.edges[0].p_value().is_nan() && tests.edges[0].interval(0.9).unwrap().0.is_nan());

    let short = gaussian(&normals(6, 5, 0, |z| z), 1.0);
    assert_eq!(short.untested.len(), 10);
    assert_eq!(short.untested[0].1, Untested::TooFewRows);
    let pairs = normals(50, 2, 0, |z| z);
    let sums = (pairs.rows().real_rows()).flat_map(|row| [row[0], row[1], row[0] + row[1]]);
    let dependent = gaussian(&Samples::real(3, sums.collect()).unwrap(), 1.0);
    assert_eq!(dependent.untested[2], ((1, 2), Untested::Undetermined));
}

#[test]
fn a_row_repeated_in_its_cluster_counts_once() {
    let (_, data) = simulate(4, 600, 2);
    let labels: Vec<usize> = (0..1800).map(|row| row % 600).collect();
    let repeated = Samples::binary(4, data.rows().states().repeat(3)).unwrap();
    let clustered = repeated.with_clusters(&labels).unwrap();
    let errors = |data: &Samples| -> Vec<f64> {
        let estimator = precise(SiteLoss::Pseudolikelihood);
        let fit = estimator.fit(zeros(data), data).unwrap();
        let sandwich = estimator.uncertainty(&fit, data).unwrap().estimates();
        let tests = estimator.test_edges(&fit, data).unwrap().edges;
        let tested = tests.iter().map(|edge| edge.standard_error);
        tested
            .chain(sandwich.iter().map(|e| e.standard_error))
            .collect()
    };
    let found = on_threads(1, || errors(&clustered));
    assert_relative_eq!(found[..], errors(&data)[..], max_relative = 0.03);
    assert_eq!(found, on_threads(3, || errors(&clustered)));
}

#[test]
fn sampling_weights_give_the_design_based_error_at_any_scale() {
    let (data, mut rng) = (coins(3000, 2, 0.4, 1), stream(1, "weights", 0));
    let weights: Vec<f64> = (0..3000).map(|_| rng.random_range(0.1..3.0)).collect();
    let mut cells = [[0.0; 2]; 4];
    for (row, weight) in data.rows().state_rows().zip(&weights) {
        let cell = &mut cells[usize::from(2 * row[0] + row[1])];
        *cell = [cell[0] + weight, cell[1] + weight * weight];
    }
    let variance: f64 = cells.iter().map(|[sum, squares]| squares / sum / sum).sum();
    let [small, large] = [1e-3, 1e4].map(|scale| {
        let scaled = weights.iter().map(|weight| weight * scale).collect();
        let survey = data.clone().with_sampling_weights(scaled).unwrap();
        binary(&survey, 20.0).unwrap().edges[0]
    });
    assert_relative_eq!(small.standard_error, variance.sqrt(), max_relative = 0.01);
    assert_relative_eq!(small.weight, large.weight, epsilon = 1e-9);
    assert_relative_eq!(small.p_value(), large.p_value(), epsilon = 1e-7);
    assert!(matches!(
        binary(&data.with_weights(weights).unwrap(), 1.0),
        Err(Error::Input(bregman_core::Error::FractionalCount { .. }))
    ));
}
