//! Closed forms, invariances, and the agreement of fast paths with plain ones.

use bregman_core::generator::vector::{ScoreGenerator, VectorGenerator};
use bregman_core::{Differentiable, Domain, Model, Noise, Samples, Weighting, gradient_error};
use bregman_estimators::{Estimator, NoiseContrastive, ScoreMatching, Solver};
use bregman_models::{ContinuousFamily, Expert, Experts, Gaussian, NonNegative};

use super::support::*;
use crate::common::{assert_close, evaluate};

const UNITS: [f64; 3] = [1e-8, 1.0, 1e8];

#[test]
fn score_matching_of_a_gaussian_is_the_closed_form_in_any_units() {
    let plain = draw(&gaussian(), 500, 0)
        .with_weights((0..500).map(|k| f64::from(k % 3)).collect())
        .unwrap();
    let closed = bregman_noise::Gaussian::fit(&plain).unwrap();
    let data = mapped(&plain, |column, x| x * UNITS[column]);
    let fit = Estimator::new(ScoreMatching::new())
        .fit(Gaussian::standard(3).unwrap(), &data)
        .unwrap();
    assert_eq!(fit.report().passes, 2);
    let model = fit.into_converged().unwrap();
    let precision: Vec<f64> = model
        .precision()
        .iter()
        .enumerate()
        .map(|(k, p)| p * UNITS[k / 3] * UNITS[k % 3])
        .collect();
    let mean: Vec<f64> = model
        .mean()
        .unwrap()
        .iter()
        .zip(UNITS)
        .map(|(m, unit)| m / unit)
        .collect();
    assert_close(&precision, &closed.precision(), 1e-12, "precision");
    assert_close(&mean, closed.mean(), 1e-12, "mean");
}

fn ignores_units<M: Differentiable + Clone + 'static>(start: &M, plain: &Samples) {
    let scaled = mapped(plain, |column, x| x * UNITS[2 - 2 * (column % 2)]);
    for (first, second) in suitable(start, plain).iter().zip(suitable(start, &scaled)) {
        let [found, expected] = [(&second, &scaled), (first, plain)].map(|(estimator, data)| {
            let fit = estimator.fit(start.clone(), data).unwrap();
            fit.into_converged().unwrap().log_densities(data).unwrap()
        });
        assert_close(&found, &expected, 1e-5, first);
    }
}

#[test]
fn no_estimate_depends_on_the_units() {
    ignores_units(&Gaussian::standard(3).unwrap(), &draw(&gaussian(), 600, 1));
    ignores_units(
        &NonNegative::standard(3).unwrap(),
        &draw(&non_negative(), 1500, 1),
    );
    ignores_units(
        &Experts::random(Expert::LogCosh, 2, 2, 0).unwrap(),
        &draw(&sources(Expert::LogCosh), 1500, 1),
    );
}

fn has_the_gradient_and_counts_weights<M: Differentiable + Clone + 'static>(
    mut model: M,
    data: &Samples,
) {
    model.prepare(data, false);
    let mut counts = vec![1.0; data.len()];
    counts[3] = 2.0;
    let weighted = data.clone().with_weights(counts).unwrap();
    let repeated = on(
        data.domain(),
        [data.rows().reals(), data.rows().block(3..4).reals()].concat(),
    );
    for estimator in suitable(&model, data) {
        let mut objective = estimator.objective(&model, &weighted).unwrap();
        let mut point = model.parameters().to_vec();
        point.resize(objective.dimension(), -1.0);
        assert!(
            gradient_error(&mut *objective, &point).unwrap() < 1e-6,
            "{estimator:?}"
        );
        let [once, twice] =
            [&weighted, &repeated].map(|data| evaluate(&estimator, &model, 0.0, data).1);
        assert_close(&once, &twice, 1e-12, &estimator);
    }
}

#[test]
fn every_objective_has_its_gradient_and_takes_weights_as_counts() {
    let data = mapped(&draw(&gaussian(), 30, 2), |column, x| x * UNITS[column]);
    has_the_gradient_and_counts_weights(Gaussian::standard(3).unwrap(), &data);
    for kind in [Expert::LogCosh, Expert::Student, Expert::Softplus] {
        has_the_gradient_and_counts_weights(Experts::random(kind, 3, 4, 0).unwrap(), &data);
    }
    let with_zeros = mapped(&draw(&non_negative(), 30, 2), |_, x| (x - 0.1).max(0.0));
    has_the_gradient_and_counts_weights(NonNegative::standard(3).unwrap(), &with_zeros);
}

/// ½‖g‖² that does not say so, and therefore takes the most general path.
#[derive(Debug)]
struct Disguised;

impl VectorGenerator for Disguised {
    fn name(&self) -> String {
        "disguised".into()
    }

    fn psi(&self, columns: usize, points: &[f64], values: &mut [f64]) {
        bregman_core::generator::vector::Quadratic.psi(columns, points, values);
    }

    fn gradient(&self, _: usize, points: &[f64], gradients: &mut [f64]) {
        gradients.copy_from_slice(points);
    }
}

impl ScoreGenerator for Disguised {
    fn is_separable(&self) -> bool {
        false
    }

    fn hessian(&self, _: usize, _: &[f64], diagonals: &mut [f64], outer: &mut [f64]) {
        diagonals.fill(1.0);
        outer.fill(0.0);
    }

    fn trace_gradient(&self, _: usize, _: &[f64], _: &[f64], _: &[f64], gradients: &mut [f64]) {
        gradients.fill(0.0);
    }
}

/// Rows of a chain in which each column leans on the one before.
fn chain(columns: usize, rows: usize) -> Samples {
    let entry = |k: usize| {
        [1.0, -0.4]
            .get((k / columns).abs_diff(k % columns))
            .copied()
            .unwrap_or(0.0)
    };
    let precision: Vec<f64> = (0..columns * columns).map(entry).collect();
    draw(
        &Gaussian::new(&vec![1.0; columns], &precision).unwrap(),
        rows,
        0,
    )
}

fn folded(data: &Samples) -> Samples {
    let cells = data
        .rows()
        .reals()
        .iter()
        .map(|x| (x.abs() - 0.05).max(0.0));
    on(&Domain::NonNegative(data.columns()), cells.collect())
}

fn statistics_agree_with_rows<M: Differentiable + Clone + 'static>(
    mut model: M,
    data: &Samples,
    method: ScoreMatching,
) {
    model.prepare(data, true);
    let mut fast = Estimator::new(method.clone())
        .objective(&model, data)
        .unwrap();
    // Sparse and dense points, before and after the statistics are tabulated.
    for spacing in [1, 31, 1, 31, 1, 31] {
        let point = (0..fast.dimension()).map(|k| {
            if k % spacing == 0 {
                (k as f64).cos()
            } else {
                0.0
            }
        });
        model
            .parameters_mut()
            .copy_from_slice(&point.collect::<Vec<_>>());
        let (value, gradient) = evaluate(
            &Estimator::new(method.clone().generator(Disguised)),
            &model,
            0.0,
            data,
        );
        let mut found = vec![f64::NAN; gradient.len()];
        assert_close(
            &[fast.evaluate(model.parameters(), &mut found)],
            &[value],
            1e-10,
            "value",
        );
        assert_close(&found, &gradient, 1e-10, "gradient");
    }
}

#[test]
fn sufficient_statistics_agree_with_the_rows() {
    for (columns, rows) in [(1, 5), (12, 4), (12, 300), (70, 150)] {
        let data = chain(columns, rows);
        statistics_agree_with_rows(
            Gaussian::standard(columns).unwrap(),
            &data,
            ScoreMatching::new(),
        );
        for weighting in [
            Weighting::default(),
            Weighting::new(2, f64::INFINITY).unwrap(),
        ] {
            let method = ScoreMatching::new().weighting(weighting);
            statistics_agree_with_rows(
                NonNegative::standard(columns).unwrap(),
                &folded(&data),
                method,
            );
        }
    }
}

#[test]
fn quadratic_objectives_take_one_step_and_wide_ones_few() {
    let passes = |columns: usize| {
        let estimator = Estimator::new(ScoreMatching::new());
        let fit = estimator
            .fit(
                NonNegative::standard(columns).unwrap(),
                &folded(&chain(columns, 3000)),
            )
            .unwrap();
        assert!(fit.report().gradient_norm < 1e-5, "{fit}");
        fit.report().passes
    };
    assert_eq!(passes(10), 2);
    assert!(passes(45) < 25, "{}", passes(45));

    let data = chain(25, 2000);
    let method = NoiseContrastive::new(bregman_noise::Gaussian::fit(&data).unwrap()).nu(2.0);
    let fit = Estimator::new(method)
        .fit(Gaussian::standard(25).unwrap(), &data)
        .unwrap();
    assert!(fit.converged() && fit.report().passes < 40, "{fit}");
}

#[test]
fn a_users_family_is_one_linear_solve() {
    let data = mapped(
        &bregman_noise::Gaussian::new(vec![3.0], vec![1.0])
            .unwrap()
            .sample(400, 0)
            .unwrap(),
        |_, x| 1e3 * x,
    );
    let family = ContinuousFamily::new(Domain::Real(1), 2, |x, features| {
        features.push(x[0]).first(0, 1.0);
        features
            .push(-0.5 * x[0] * x[0])
            .first(0, -x[0])
            .second(0, 0, -1.0);
    });
    let estimator = Estimator::new(ScoreMatching::new()).solver(Solver::new().max_passes(2));
    let model = estimator
        .fit(family.unwrap(), &data)
        .unwrap()
        .into_converged()
        .unwrap();
    let (closed, theta) = (
        bregman_noise::Gaussian::fit(&data).unwrap(),
        model.parameters(),
    );
    assert_close(
        &[theta[0] / theta[1], 1.0 / theta[1]],
        &[closed.mean()[0], closed.covariance()[0]],
        1e-9,
        "moments",
    );
}
