use std::ops::ControlFlow;

use bregman_core::Monitor;
use bregman_scores::faer::Mat;
use bregman_scores::{Control, FeatureFit, Features, GaussianScore, Samples, Target, Warning};
use bregman_tensor::{Matching, SymmetricTensor};

use crate::support::{equiangular, identity, normal_rows, relative_gap, respond, standard_score};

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
fn fitted_units_bring_every_moment_nearer_its_true_value() {
    // For G = sin(2t + 1) with t standard normal, E[∇^m G] = 2^m sin(1 + mπ/2) e^(−2) w^⊗m.
    let (data, truth) = (normal_rows(40_000, 5, 7), equiangular(5, 1, 0.0));
    let target = Target::real(respond(&data, &truth, |t| (2.0 * t[0] + 1.0).sin())).unwrap();
    let fit = |control| {
        Features::new(1)
            .order(4)
            .control(control)
            .fit(&standard_score(5), &data, &target)
            .unwrap()
    };
    let (units, linear) = (fit(Control::Auto), fit(Control::Linear));
    assert_eq!(
        (units.control, linear.control),
        (Control::Units, Control::Linear)
    );
    for order in 1..=4 {
        let phase = 1.0 + order as f64 * std::f64::consts::FRAC_PI_2;
        let size = 2f64.powi(order as i32) * phase.sin() * (-2f64).exp();
        let exact = SymmetricTensor::from_fn(5, order, |index| {
            index.iter().fold(size, |all, &i| all * truth[(i, 0)])
        })
        .unwrap();
        let gap = |fit: &FeatureFit| {
            relative_gap(&fit.moments.as_ref().unwrap().of_order(order)[0], &exact)
        };
        assert!(
            gap(&units) < gap(&linear).min(0.1),
            "order {order}: {} against {}",
            gap(&units),
            gap(&linear)
        );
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
fn the_step_against_the_rows_beats_the_moment_and_reports_its_own_error() {
    let (data, truth) = (normal_rows(40_000, 8, 10), equiangular(8, 3, 0.3));
    let noise = normal_rows(40_000, 1, 11);
    // The trend along the first column is outside the directions' span, and must not pull on them.
    let y = respond(&data, &truth, sigmoid_units)
        .into_iter()
        .zip(noise.rows().reals())
        .zip(data.rows().real_rows());
    let target = Target::real(y.map(|((y, e), x)| y + 0.5 * e + x[0]).collect()).unwrap();
    let fit = Features::new(3)
        .fit(&standard_score(8), &data, &target)
        .unwrap();
    let moments = fit.moments.clone().unwrap();
    let (vectors, weights) = (fit.directions.vectors(), fit.directions.weights());
    let model = SymmetricTensor::from_fn(8, 3, |index| {
        (0..3)
            .map(|j| {
                index
                    .iter()
                    .fold(weights[(0, j)], |all, &i| all * vectors[(i, j)])
            })
            .sum()
    });
    let error = relative_gap(&model.unwrap(), &moments.of_order(3)[0]);
    assert!((error - fit.report.relative_error.unwrap()).abs() < 1e-8);

    let unmoved = Features::new(3).decompose(moments).unwrap();
    let [ours, theirs] = [&fit, &unmoved].map(|fit| 1.0 - worst_cosine(fit, &truth));
    assert!(ours < 0.8 * theirs, "{ours} against {theirs}");
}

#[test]
fn too_low_a_rank_still_gives_a_component_of_the_moment() {
    // Least squares on y prefers the quadratic part, which the third moment does not see.
    let (data, truth) = (normal_rows(40_000, 5, 12), equiangular(5, 2, 0.6));
    let y = respond(&data, &truth, |t| (3.0 * t[0]).tanh() + 0.2 * t[1] * t[1]);
    let fit = Features::new(1)
        .fit(&standard_score(5), &data, &Target::real(y).unwrap())
        .unwrap();
    assert!(worst_cosine(&fit, &truth.subcols(0, 1).to_owned()) > 0.995);
}

#[test]
fn each_loop_can_be_cancelled() {
    let (data, truth) = (normal_rows(40_000, 4, 1), equiangular(4, 2, 0.3));
    let target = Target::real(respond(&data, &truth, sigmoid_units)).unwrap();
    for (task, matrix_free) in [
        ("summing moments", false),
        ("power iteration", false),
        ("decomposing", false),
        ("applying the moment", true),
    ] {
        let monitor = Monitor::new(move |step| match step.task == task && step.done > 0 {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        });
        let features = Features::new(2).matrix_free(matrix_free).monitor(monitor);
        let error = features.fit(&standard_score(4), &data, &target).err();
        assert_eq!(error, Some(bregman_core::Error::Cancelled.into()), "{task}");
    }
}
