//! The default features.

use bregman_scores::faer::Mat;
use bregman_scores::{FeatureFit, Features, Samples, Target, Warning};
use bregman_tensor::Matching;

use crate::support::{equiangular, normal_rows, respond};

fn fit(rank: usize, data: &Samples, y: Vec<f64>) -> FeatureFit {
    Features::new(rank)
        .fit_pooled(data, &Target::real(y).unwrap())
        .unwrap()
}

fn matching(fit: &FeatureFit, truth: &Mat<f64>) -> Matching {
    Matching::of_columns(fit.directions.vectors(), truth.as_ref()).unwrap()
}

/// The values plus normal noise of this deviation.
fn noisy(values: Vec<f64>, deviation: f64) -> Vec<f64> {
    let noise = normal_rows(values.len(), 1, 77);
    (values.iter().zip(noise.rows().reals()))
        .map(|(y, e)| y + deviation * e)
        .collect()
}

#[test]
fn odd_and_even_units_are_found_in_few_rows() {
    let (data, truth) = (normal_rows(5000, 20, 1), equiangular(20, 3, 0.2));
    let y = respond(&data, &truth, |t| {
        (2.0 * t[0]).tanh() + t[1].abs() + (2.0 * t[2]).sin()
    });
    let found = fit(3, &data, noisy(y, 0.3));
    assert!(matching(&found, &truth).worst() > 0.995);
    assert!(found.report.converged && found.warnings.is_empty());
    let held_out = found.held_out.unwrap();
    assert!(held_out.features > 0.8 && held_out.principal_components < 0.4);
}

#[test]
fn importance_is_the_share_of_the_variance_and_a_spare_direction_is_weak() {
    // The terms have the variances 2 and 1/2, and the noise 1/4.
    let (data, truth) = (normal_rows(20_000, 6, 2), equiangular(6, 2, 0.0));
    let y = respond(&data, &truth, |t| {
        2f64.sqrt() * t[0] + (3.0 * t[1]).tanh() * (0.5f64 / 0.745).sqrt()
    });
    let y = noisy(y, 0.5);
    let found = fit(2, &data, y.clone());
    for (found, share) in found.importance.iter().zip([2.0 / 2.75, 0.5 / 2.75]) {
        assert!((found - share).abs() < 0.05, "{found}");
    }
    assert!(
        fit(3, &data, y)
            .warnings
            .contains(&Warning::WeakDirections(vec![2]))
    );
}

#[test]
fn noise_gives_only_weak_directions() {
    for (seed, (rows, dim)) in (0..).zip([(6, 2), (40, 100), (100, 10), (500, 30), (5000, 5)]) {
        let found = fit(
            2,
            &normal_rows(rows, dim, seed),
            noisy(vec![0.0; rows], 1.0),
        );
        assert_eq!(
            found.warnings,
            [Warning::WeakDirections(vec![0, 1])],
            "{rows} x {dim}"
        );
    }
}

#[test]
fn the_rows_of_a_cluster_are_no_evidence_for_each_other() {
    for seed in 0..8 {
        let people = normal_rows(50, 7, seed);
        let rows = || people.rows().real_rows().flat_map(|row| [row; 10]);
        let data = Samples::real(6, rows().flat_map(|row| &row[..6]).copied().collect()).unwrap();
        let data = data
            .with_clusters(&Vec::from_iter((0..500).map(|row| row / 10)))
            .unwrap();
        let found = fit(2, &data, rows().map(|row| row[6]).collect());
        assert_eq!(found.warnings, [Warning::WeakDirections(vec![0, 1])]);
    }
}

#[test]
fn a_target_that_is_no_sum_of_units_gets_its_span_and_says_so() {
    let (data, truth) = (normal_rows(5000, 8, 3), equiangular(8, 2, 0.0));
    let y = respond(&data, &truth, |t| {
        (-0.5 * (t[0] * t[0] + t[1] * t[1])).exp()
    });
    let found = fit(2, &data, noisy(y, 0.05));
    let inside = truth.transpose() * found.directions.vectors();
    assert!(inside.col_iter().all(|part| part.norm_l2() > 0.995));
    assert_eq!(found.warnings, [Warning::SpanOnly]);
}

#[test]
fn weights_choose_the_rows() {
    let (data, truth) = (normal_rows(4000, 5, 4), equiangular(5, 2, 0.0));
    let inputs = respond(&data, &truth, <[f64]>::to_vec);
    let y = Vec::from_iter(inputs.iter().enumerate().map(|(row, t)| t[row % 2].tanh()));
    for kept in [0, 1] {
        let weights = (0..4000).map(|row| if row % 2 == kept { 3.0 } else { 0.0 });
        let found = fit(
            1,
            &data.clone().with_weights(weights.collect()).unwrap(),
            y.clone(),
        );
        assert!(matching(&found, &truth.subcols(kept, 1).to_owned()).worst() > 0.999);
    }
}

#[test]
fn columns_may_be_many_constant_or_repeated() {
    let (data, truth) = (normal_rows(3000, 300, 5), equiangular(300, 1, 0.0));
    let y = noisy(respond(&data, &truth, |t| t[0].tanh()), 0.1);
    assert!(matching(&fit(1, &data, y), &truth).worst() > 0.98);

    let plain = normal_rows(1000, 2, 6);
    let cells = plain
        .rows()
        .real_rows()
        .flat_map(|x| [x[0], 7.0, x[0], x[1]]);
    let y = plain.rows().real_rows().map(|x| x[0].tanh()).collect();
    let found = fit(6, &Samples::real(4, cells.collect()).unwrap(), y);
    let half = Mat::from_fn(4, 1, |i, _| f64::from(i % 2 == 0) * 0.5f64.sqrt());
    assert!((half.transpose() * found.directions.vectors())[(0, 0)] > 0.999);
    assert!(
        matches!(&found.warnings[..], [Warning::WeakDirections(weak)] if weak.ends_with(&[2, 3, 4, 5]))
    );
}
