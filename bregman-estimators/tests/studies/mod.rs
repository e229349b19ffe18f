//! The graphical lasso, predictability and the permutation test, against known answers.

use approx::assert_abs_diff_eq;
use bregman_core::kernel::linalg::Cholesky;
use bregman_core::shared::moments::Moments;
use bregman_core::{Monitor, Samples, Scaling};
use bregman_estimators::{
    Error, Estimator, Likelihood, Margins, Permutations, Predictability, ScoreMatching,
};
use bregman_models::{Gaussian, Sample};

/// Columns in a chain, with partial correlations of 0.4.
fn chain(d: usize, mean: f64, rows: usize, seed: u64) -> Samples {
    let entry = |at: usize| {
        [1.0, -0.4]
            .get((at / d).abs_diff(at % d))
            .copied()
            .unwrap_or(0.0)
    };
    let model = Gaussian::new(&vec![mean; d], &Vec::from_iter((0..d * d).map(entry))).unwrap();
    model.sample(rows, seed).unwrap().samples
}

#[test]
fn the_graphical_lasso_meets_its_conditions_with_few_rows_or_many() {
    for (rows, penalty) in [(12, 3.0), (500, 20.0)] {
        let data = chain(30, 1.0, rows, 0);
        let fit = Estimator::new(Likelihood::new())
            .l1(penalty)
            .fit(Gaussian::standard(30).unwrap(), &data);
        let (model, scaling) = (
            fit.unwrap().into_converged().unwrap(),
            Scaling::centred(&data).unwrap(),
        );
        let (precision, observed) = (
            model.precision(),
            Moments::standardised(&data, &scaling).covariance,
        );
        let unit = |at: usize| scaling.scale()[at / 30] * scaling.scale()[at % 30];
        let precision = Vec::from_iter((0..900).map(|at| precision[at] * unit(at)));
        let fitted = Cholesky::new(&precision, 30).unwrap().inverse();
        for at in 0..900 {
            let gap = (fitted[at] - observed[at]) * rows as f64 / penalty;
            match precision[at] {
                _ if at % 31 == 0 => assert_abs_diff_eq!(gap, 0.0, epsilon = 1e-3),
                0.0 => assert!(gap.abs() < 1.001),
                entry => assert_abs_diff_eq!(gap, entry.signum(), epsilon = 1e-3),
            }
        }
    }
}

#[test]
fn predictability_is_the_share_of_the_variance_that_the_others_explain() {
    let (data, estimator) = (
        chain(2, 0.0, 20_000, 1),
        Estimator::new(ScoreMatching::new()),
    );
    let fit = |rows: &Samples| {
        estimator
            .fit(Gaussian::standard(2)?, rows)
            .map_err(Box::<dyn std::error::Error>::from)
            .and_then(|fit| Ok(fit.into_converged()?))
    };
    let found = Predictability::new(&data, &[false; 2], (5, 0), &Monitor::default(), fit).unwrap();
    assert_abs_diff_eq!(found.shares()[..], [0.16; 2][..], epsilon = 0.015);
}

#[test]
fn equal_networks_are_rejected_at_the_stated_rate_though_their_means_differ() {
    let correlations = |rows: &Samples, _| -> Result<_, Error> {
        Ok(Moments::standardised(rows, &Scaling::centred(rows)?).covariance[1..3].to_vec())
    };
    let (groups, mut rejected) = (
        Vec::from_iter((0..90).map(|row| usize::from(row >= 30))),
        [0; 2],
    );
    for seed in 0..400 {
        let cells = [chain(3, 0.0, 30, 2 * seed), chain(3, 3.0, 60, 2 * seed + 1)]
            .map(|it| it.rows().reals().to_vec());
        let test = Permutations::new(39)
            .margins(Margins::Standardised)
            .seed(seed);
        let found = test
            .run(
                &Samples::real(3, cells.concat()).unwrap(),
                &groups,
                correlations,
            )
            .unwrap();
        rejected[0] += usize::from(found.structure.p_value <= 0.05);
        rejected[1] += usize::from(found.strength.p_value <= 0.05);
    }
    assert!(
        rejected.iter().all(|count| (10..=32).contains(count)),
        "{rejected:?}"
    );
}

#[test]
fn paired_rows_change_places_only_with_each_other() {
    // Each of three people rises by 1. Of the eight arrangements, two have all on one side.
    let data = Samples::real(1, vec![0.0, 1.0, 100.0, 101.0, 50.0, 51.0]).unwrap();
    let data = data.with_clusters(&[0, 0, 1, 1, 2, 2]).unwrap();
    let mean = |rows: &Samples, _| rows.mean(rows.rows().reals()).map(|mean| vec![mean]);
    let found = Permutations::new(4000)
        .run(&data, &[0, 1, 0, 1, 0, 1], mean)
        .unwrap();
    assert_abs_diff_eq!(found.structure.p_value, 0.25, epsilon = 0.025);
}

#[test]
fn a_small_group_with_skew_or_heavy_tails_is_not_taken_for_a_different_one() {
    let groups = Vec::from_iter((0..240).map(|row| usize::from(row >= 60)));
    let skewed: fn(f64, f64) -> f64 = |x, _| (1.5 * x).exp();
    for (name, reshape) in [("skewed", skewed), ("Student", |x, scale| x / scale)] {
        let rejects = |seed: &u64| {
            let normal = Gaussian::standard(12).unwrap().sample(240, *seed).unwrap();
            let mut cells = Vec::new();
            for (row, &group) in normal.samples.rows().real_rows().zip(&groups) {
                let scale = row[8..].iter().map(|x| x * x).sum::<f64>().sqrt();
                cells.extend(row[..8].iter().map(|&x| [reshape(x, scale), x][group]));
            }
            let correlations = |rows: &Samples, _| {
                let covariance = Moments::new(rows).covariance;
                let precision = bregman_core::kernel::linalg::Cholesky::new(&covariance, 8)
                    .unwrap()
                    .inverse();
                let partial = |at: usize| {
                    precision[at] / (precision[at / 8 * 9] * precision[at % 8 * 9]).sqrt()
                };
                Ok::<_, Error>(Vec::from_iter((0..64).map(partial)))
            };
            let test = Permutations::new(39)
                .margins(Margins::Standardised)
                .seed(*seed);
            let found = test.run(&Samples::real(8, cells).unwrap(), &groups, correlations);
            found.unwrap().structure.p_value <= 0.05
        };
        // A plain shuffle rejects 16 to 21% of these. Tails this heavy leave about 7%.
        let rejected = (0..600).filter(rejects).count();
        assert!(rejected <= 54, "{name}: {rejected} of 600");
    }
}
