use std::ops::ControlFlow;

use bregman_core::Monitor;
use bregman_scores::faer::Mat;
use bregman_scores::{Control, FeatureFit, Features, GaussianScore, Samples, Target, Warning};
use bregman_tensor::Matching;

use crate::support::{equiangular, identity, normal_rows, respond, standard_score};

fn worst_cosine(fit: &FeatureFit, truth: &Mat<f64>) -> f64 {
    Matching::of_columns(fit.directions.vectors(), truth.as_ref())
        .unwrap()
        .worst()
}

fn sigmoid_units(inputs: &[f64]) -> f64 {
    let unit = |(j, t): (usize, &f64)| {
        (1.0 + 0.25 * j as f64) / (1.0 + (1.5 - 0.2 * j as f64 - 3.0 * t).exp())
    };
    inputs.iter().enumerate().map(unit).sum()
}

#[test]
fn correlated_units_are_recovered_whatever_the_columns_units() {
    let (data, truth) = (normal_rows(60_000, 10, 1), equiangular(10, 4, 0.3));
    let target = Target::real(respond(&data, &truth, sigmoid_units)).unwrap();
    let fit = Features::new(4)
        .fit(&standard_score(10), &data, &target)
        .unwrap();
    assert!(worst_cosine(&fit, &truth) > 0.995);
    assert!(
        fit.report.converged && fit.report.warnings.is_empty() && fit.warnings.is_empty(),
        "{}",
        fit.report
    );

    let scale = |i: usize| [1e-8, 1.0, 1e8][i % 10 % 3];
    let scaled = Samples::real(
        10,
        data.rows()
            .reals()
            .iter()
            .enumerate()
            .map(|(at, x)| x * scale(at))
            .collect(),
    )
    .unwrap();
    let covariance: Vec<f64> = identity(10)
        .iter()
        .enumerate()
        .map(|(at, one)| one * scale(at).powi(2))
        .collect();
    let again = Features::new(4)
        .fit(
            &GaussianScore::new(&[0.0; 10], &covariance).unwrap(),
            &scaled,
            &target,
        )
        .unwrap();
    let features = |fit: &FeatureFit, data| {
        let features = fit.directions.project(data).unwrap();
        Mat::from_fn(1000, 4, |row, j| features[4 * row + j])
    };
    let matching = Matching::of_columns(
        features(&again, &scaled).as_ref(),
        features(&fit, &data).as_ref(),
    )
    .unwrap();
    assert!(matching.worst() > 1.0 - 1e-6 && matching.partners() == [0, 1, 2, 3]);
}

#[test]
fn every_order_gives_the_derivative_of_a_polynomial() {
    let (data, truth) = (normal_rows(100_000, 4, 2), equiangular(4, 1, 0.0));
    let hermite: [fn(f64) -> f64; 4] = [
        |t| t,
        |t| t * t - 1.0,
        |t| t.powi(3) - 3.0 * t,
        |t| t.powi(4) - 6.0 * t * t + 3.0,
    ];
    for (order, (polynomial, factorial)) in
        (1..).zip(hermite.into_iter().zip([1.0, 2.0, 6.0, 24.0]))
    {
        let target = Target::real(respond(&data, &truth, |t| -polynomial(t[0]))).unwrap();
        for matrix_free in [false, true] {
            let fit = Features::new(1)
                .order(order)
                .matrix_free(matrix_free)
                .fit(&standard_score(4), &data, &target)
                .unwrap();
            let cosine = fit.directions.vectors().col(0).transpose() * truth.col(0);
            let derivative = fit.directions.weights()[(0, 0)] * cosine.powi(order as i32);
            assert!(
                cosine.abs() > 0.995 && (derivative / factorial + 1.0).abs() < 0.25,
                "order {order}: {derivative}"
            );
        }
    }
}

#[test]
fn classes_share_their_directions() {
    let (data, truth) = (normal_rows(60_000, 6, 3), equiangular(6, 2, 0.4));
    // Each class but the last is a slab across one direction, in its own half of the rows.
    let inputs = respond(&data, &truth, <[f64]>::to_vec);
    let labels = inputs
        .iter()
        .enumerate()
        .map(|(row, t)| if t[row % 2] > 0.0 { (row % 2) as u8 } else { 2 });
    let target = Target::classes(labels.collect());
    for matrix_free in [false, true] {
        let fit = Features::new(2)
            .matrix_free(matrix_free)
            .fit(&standard_score(6), &data, &target)
            .unwrap();
        assert!(worst_cosine(&fit, &truth) > 0.99);
        assert_eq!(fit.directions.weights().shape(), (3, 2));
    }
}

#[test]
fn the_matrix_free_fit_reaches_the_dense_one_and_doubts_noise() {
    let (data, truth, score) = (
        normal_rows(30_000, 40, 4),
        equiangular(40, 3, 0.3),
        standard_score(40),
    );
    let target = Target::real(respond(&data, &truth, sigmoid_units)).unwrap();
    let fit = |matrix_free, target| {
        Features::new(3)
            .control(Control::Linear)
            .matrix_free(matrix_free)
            .fit(&score, &data, target)
            .unwrap()
    };
    let free = fit(true, &target);
    assert!(
        worst_cosine(&free, &truth) > 0.98 && free.report.converged && free.warnings.is_empty()
    );
    assert!(worst_cosine(&free, &fit(false, &target).directions.vectors().to_owned()) > 0.9999);

    let noise = Target::real(normal_rows(30_000, 1, 5).rows().reals().to_vec()).unwrap();
    let doubts = fit(true, &noise).warnings;
    assert!(matches!(doubts[..], [Warning::WeakDirections(_)]));
}

#[test]
fn the_thread_count_changes_no_bit() {
    let (data, truth) = (normal_rows(5000, 7, 6), equiangular(7, 2, 0.3));
    let target = Target::real(respond(&data, &truth, sigmoid_units)).unwrap();
    for matrix_free in [false, true] {
        let fit = |threads| {
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap();
            pool.install(|| {
                Features::new(2)
                    .matrix_free(matrix_free)
                    .fit(&standard_score(7), &data, &target)
                    .unwrap()
            })
        };
        assert_eq!(fit(1).directions, fit(3).directions);
    }
}

#[test]
fn the_dense_fit_doubts_a_target_whose_moment_is_zero() {
    // So small a tensor leaves too little residual for the decomposition to see that it is noise.
    let (data, truth) = (normal_rows(6000, 4, 8), equiangular(4, 1, 0.0));
    let noise = normal_rows(6000, 1, 9).rows().reals().to_vec();
    let warnings = |y: Vec<f64>, order| {
        let features = Features::new(1).order(order);
        features
            .fit(&standard_score(4), &data, &Target::real(y).unwrap())
            .unwrap()
            .warnings
    };
    let weak = [Warning::WeakDirections(vec![0])];
    for scale in [1e-200, 1.0, 1e200] {
        let scaled = noise.iter().map(|y| scale * y).collect();
        assert_eq!(warnings(scaled, 3), weak, "noise times {scale:e}");
        assert_eq!(
            warnings(respond(&data, &truth, |t| scale * (2.0 * t[0]).tanh()), 3),
            []
        );
    }
    let line = respond(&data, &truth, |t| t[0]);
    assert_eq!(warnings(line.clone(), 3), weak);
    assert_eq!(warnings(line, 1), []);
}

#[test]
fn each_loop_can_be_cancelled() {
    let (data, truth) = (normal_rows(40_000, 4, 1), equiangular(4, 2, 0.3));
    let target = Target::real(respond(&data, &truth, sigmoid_units)).unwrap();
    let two = || Features::new(2);
    for (task, features) in [
        ("refining", two()),
        ("summing moments", two().order(3)),
        ("power iteration", two().order(3)),
        ("decomposing", two().order(3)),
        ("applying the moment", two().matrix_free(true)),
    ] {
        let monitor = Monitor::new(move |step| match step.task == task && step.done > 0 {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        });
        let features = features.monitor(monitor);
        let error = features.fit(&standard_score(4), &data, &target).err();
        assert_eq!(error, Some(bregman_core::Error::Cancelled.into()), "{task}");
    }
}
