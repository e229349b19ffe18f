use std::ops::ControlFlow;

use bregman_core::Objective;
use bregman_estimators::{Error, Solver, Stop};

use crate::common::assert_close;

struct Function<F>(usize, F);

impl<F: FnMut(&[f64], &mut [f64]) -> f64 + Send> Objective for Function<F> {
    fn dimension(&self) -> usize {
        self.0
    }

    fn evaluate(&mut self, point: &[f64], gradient: &mut [f64]) -> f64 {
        (self.1)(point, gradient)
    }
}

fn rosenbrock(point: &[f64], gradient: &mut [f64]) -> f64 {
    let (along, across) = (1.0 - point[0], point[1] - point[0] * point[0]);
    gradient.copy_from_slice(&[-2.0 * along - 400.0 * point[0] * across, 200.0 * across]);
    along * along + 100.0 * across * across
}

#[test]
fn finds_the_bottom_of_rosenbrocks_valley() {
    let mut point = [-1.2, 1.0];
    let solution = Solver::new()
        .tolerance(1e-10)
        .minimize(&mut Function(2, rosenbrock), &mut point)
        .unwrap();
    assert_eq!(solution.stop, Stop::Converged);
    assert_close(&point, &[1.0, 1.0], 1e-9, "minimum");
    assert!(solution.progress.passes < 70, "{solution:?}");
}

#[test]
fn backs_away_from_where_the_objective_is_undefined() {
    let barrier = |x: &[f64], gradient: &mut [f64]| {
        gradient[0] = 1.0 - 1e-3 / x[0];
        x[0] - 1e-3 * x[0].ln()
    };
    let mut point = [50.0];
    assert_eq!(
        Solver::new()
            .minimize(&mut Function(1, barrier), &mut point)
            .unwrap()
            .stop,
        Stop::Converged
    );
    assert_close(&point, &[1e-3], 1e-7, "minimum");
    let outside = Solver::new().minimize(&mut Function(1, barrier), &mut [-1.0]);
    assert!(matches!(outside, Err(Error::NotFiniteAtStart { .. })));
}

#[test]
fn every_way_of_failing_has_its_reason() {
    let valley = |solver: Solver| {
        solver
            .minimize(&mut Function(2, rosenbrock), &mut [-1.2, 1.0])
            .unwrap()
    };
    for limit in 1..20 {
        let solution = valley(Solver::new().max_passes(limit));
        assert_eq!(
            (solution.stop, solution.progress.passes),
            (Stop::MaxPasses, limit)
        );
    }
    let impatient = Solver::new().on_progress(|progress| match progress.objective < 1.0 {
        true => ControlFlow::Break(()),
        false => ControlFlow::Continue(()),
    });
    assert_eq!(valley(impatient).stop, Stop::Cancelled);

    let line = |claimed: f64| {
        let line = |x: &[f64], gradient: &mut [f64]| {
            gradient[0] = claimed;
            x[0]
        };
        Solver::new()
            .minimize(&mut Function(1, line), &mut [0.0])
            .unwrap()
            .stop
    };
    assert_eq!((line(1.0), line(-1.0)), (Stop::Diverged, Stop::Stalled));
}

#[test]
fn a_rough_binary_pass_is_the_exact_one_to_single_precision() {
    use bregman_core::{Model, SiteLoss};
    use bregman_models::{Boltzmann, Sample};

    let mut model = Boltzmann::zeros(70).unwrap();
    let data = model.sample(900, 0).unwrap().samples;
    let estimator = bregman_estimators::Estimator::new(SiteLoss::Pseudolikelihood);
    let mut objective = estimator.objective(&model, &data).unwrap();
    // The larger scale reaches far into both tails.
    for scale in [0.3, 30.0] {
        (model.parameters_mut().iter_mut().zip(0..))
            .for_each(|(x, k)| *x = scale * f64::from(k * k).sin());
        let [(exact, slopes), (rough, rough_slopes)] = [false, true].map(|allowed| {
            assert_eq!(objective.allow_rough(allowed).is_some(), allowed);
            let mut gradient = vec![0.0; objective.dimension()];
            (
                objective.evaluate(model.parameters(), &mut gradient),
                gradient,
            )
        });
        assert!(
            rough != exact && (rough / exact - 1.0).abs() < 3e-7,
            "{rough}, {exact}"
        );
        approx::assert_abs_diff_eq!(&slopes[..], &rough_slopes[..], epsilon = 1e-5);
    }
}
