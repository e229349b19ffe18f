use bregman_scores::faer::Mat;
use bregman_scores::{
    Control, Error, ExpertScore, Features, GaussianScore, Moments, Samples, Target, Warning,
};
use bregman_tensor::SymmetricOperator;

use crate::reference::{model, numbers};
use crate::support::{equiangular, log_cosh, normal_rows, relative_gap, respond, standard_score};

fn bent(data: &Samples) -> Target {
    Target::real(respond(data, &equiangular(data.columns(), 2, 0.3), |t| {
        t[0] + 0.3 * (t[1] - 0.5).tanh()
    }))
    .unwrap()
}

#[test]
fn a_weight_of_two_is_a_repeated_row_and_zero_a_missing_one() {
    let data = normal_rows(300, 3, 1);
    let counts: Vec<usize> = (0..300).map(|row| row % 3).collect();
    let repeated = data
        .rows()
        .real_rows()
        .zip(&counts)
        .flat_map(|(row, &count)| row.repeat(count));
    let repeated = Samples::real(3, repeated.collect()).unwrap();
    let weighted = data
        .with_weights(counts.iter().map(|&count| count as f64).collect())
        .unwrap();
    let estimate = |data: &Samples| {
        Moments::new(3)
            .estimate(&standard_score(3), data, &bent(data))
            .unwrap()
    };
    let (weighted, repeated) = (estimate(&weighted), estimate(&repeated));
    assert!((1..=3).all(|order| relative_gap(
        &weighted.of_order(order)[0],
        &repeated.of_order(order)[0]
    ) < 1e-11));
}

#[test]
fn classes_are_indicators() {
    let (data, score) = (normal_rows(500, 3, 2), standard_score(3));
    let estimate = |target: Target| {
        Moments::new(2)
            .control(Control::Linear)
            .estimate(&score, &data, &target)
            .unwrap()
    };
    for (classes, response, class) in [(2, 0, 1), (3, 0, 0), (3, 2, 2)] {
        let labels: Vec<u8> = data
            .rows()
            .real_rows()
            .map(|x| (x[0].abs() * 2.0) as u8 % classes)
            .collect();
        let indicator = Target::real(
            labels
                .iter()
                .map(|&label| f64::from(label == class))
                .collect(),
        )
        .unwrap();
        assert_eq!(
            estimate(Target::classes(labels)).of_order(2)[response],
            estimate(indicator).of_order(2)[0]
        );
    }
}

#[test]
fn the_guard_keeps_the_regression_only_under_a_score_that_fits() {
    let (normal, score) = (normal_rows(20_000, 4, 3), standard_score(4));
    let fits = Moments::new(3)
        .estimate(&score, &normal, &bent(&normal))
        .unwrap();
    assert_eq!(
        (fits.control(), fits.warnings()),
        (Control::Linear, &[][..])
    );

    // Standardised log-normal columns, and a target that levels off in their long tail.
    let skewed = normal
        .rows()
        .reals()
        .iter()
        .map(|z| ((0.7 * z).exp() - 1.278) / 1.016);
    let skewed = Samples::real(4, skewed.collect()).unwrap();
    let target = Target::real(
        skewed
            .rows()
            .real_rows()
            .map(|x| (x[0] + x[1]).tanh())
            .collect(),
    )
    .unwrap();
    let misfit = Moments::new(3).estimate(&score, &skewed, &target).unwrap();
    assert_eq!(misfit.control(), Control::Mean);
    assert!(matches!(misfit.warnings(), [Warning::ScoreMisfit { ratio }] if *ratio > 10.0));
    let operator = &Moments::new(3).operators(&score, &skewed, &target).unwrap()[0];
    assert_eq!(
        (operator.control(), operator.warnings().len()),
        (Control::Mean, 1)
    );
}

#[test]
fn the_operator_acts_as_the_tensor_does() {
    let mixture = model("gaussian_mixture");
    let [weights, means, covariances] =
        ["weights", "means", "covariances"].map(|name| numbers(&mixture[name]));
    let score = GaussianScore::mixture(&weights, &means, &covariances).unwrap();
    let (data, vectors) = (
        normal_rows(3000, 3, 4),
        Mat::from_fn(3, 2, |i, j| (i + 2 * j) as f64 - 1.5),
    );
    for order in 1..=4 {
        let moments = Moments::new(order).control(Control::Linear);
        let dense = moments
            .estimate(&score, &data, &bent(&data))
            .unwrap()
            .of_order(order)[0]
            .apply(vectors.as_ref())
            .unwrap();
        let free = moments.operators(&score, &data, &bent(&data)).unwrap()[0]
            .apply(vectors.as_ref())
            .unwrap();
        assert!(
            (&free - &dense).norm_l2() < 1e-11 * dense.norm_l2(),
            "order {order}"
        );
    }
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let (data, score) = (normal_rows(4, 3, 5), standard_score(3));
    let refusal = |features: Features, data: &Samples, y: &[f64]| {
        Target::real(y.to_vec())
            .and_then(|target| features.fit(&score, data, &target))
            .unwrap_err()
            .to_string()
    };
    let (one, y) = (|| Features::new(1), [1.0, 1.0, 1.0, 2.0]);
    assert!(refusal(one(), &data, &[1.0; 4]).contains("constant"));
    assert!(
        refusal(
            one(),
            &data.clone().with_weights(vec![1.0, 1.0, 1.0, 0.0]).unwrap(),
            &y
        )
        .contains("constant")
    );
    assert!(
        refusal(one(), &data, &[1.0, f64::NAN, 0.0, 0.0]).contains("entry 2 of the target is NaN")
    );
    assert!(refusal(one(), &data, &y[1..]).contains("expected 4 target values"));
    assert!(refusal(one(), &normal_rows(4, 2, 0), &y).contains("expected 3 columns"));
    assert!(refusal(one(), &Samples::binary(3, vec![0; 12]).unwrap(), &y).contains("real cells"));
    assert!(refusal(Features::new(0), &data, &y).contains("the rank is 0"));
    assert!(refusal(one().order(5), &data, &y).contains("the order is 5"));
    assert!(refusal(one(), &Samples::real(3, vec![1e200; 12]).unwrap(), &y).contains("not finite"));

    let experts = ExpertScore::new(vec![1.0; 3], vec![0.0], log_cosh).unwrap();
    let target = Target::real(y.to_vec()).unwrap();
    assert_eq!(
        one()
            .matrix_free(true)
            .fit(&experts, &data, &target)
            .unwrap_err(),
        Error::NeedsGaussian
    );
    assert!(matches!(
        GaussianScore::new(&[0.0; 2], &[1.0, 2.0, 2.0, 1.0]),
        Err(Error::NotPositiveDefinite(_))
    ));
    assert!(one().order(3).memory(1000, 1000, 1, 1) > 16e9);
    assert!(one().matrix_free(true).memory(100_000, 1000, 1, 1) < 800e6);
}
