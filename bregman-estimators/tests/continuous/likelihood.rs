//! Maximum likelihood where ln Z has a closed form, and experts of many mixed columns.

use bregman_core::kernel::linalg::{multiply, view, view_mut};
use bregman_core::rand::RngExt;
use bregman_core::{Model, Objective, Samples, Warning, stream};
use bregman_estimators::{
    Denoising, Estimator, Likelihood, NoiseContrastive, ScoreMatching, Solver, Stop,
};
use bregman_models::{Expert, Experts, Gaussian, NonNegative, Normalize};
use rand_distr::{Exp1, StandardNormal};

use super::support::*;

fn log_likelihood(model: &(impl Model + Normalize), data: &Samples) -> f64 {
    let mean = data.mean(&model.log_densities(data).unwrap()).unwrap();
    mean - model.log_normalizer(0).unwrap().value
}

/// Laplace sources under a random mixing matrix, and that matrix.
fn mixed_sources(columns: usize, rows: usize) -> (Samples, Vec<f64>) {
    let mut rng = stream(0, "mixed sources", 0);
    let mixing = Vec::from_iter((0..columns * columns).map(|_| rng.sample(StandardNormal)));
    let laplace = |_| rng.sample::<f64, _>(Exp1) - rng.sample::<f64, _>(Exp1);
    let sources = Vec::from_iter((0..rows * columns).map(laplace));
    let mut cells = vec![0.0; sources.len()];
    let out = view_mut(&mut cells, columns);
    multiply(
        out,
        view(&sources, columns),
        view(&mixing, columns).transpose(),
    );
    (Samples::real(columns, cells).unwrap(), mixing)
}

/// The least share, over the sources, that one of them has of any filter's output.
fn worst_recovery(model: &Experts, mixing: &[f64]) -> f64 {
    let (d, filters) = (model.columns(), model.filters());
    let mut gains = vec![0.0; filters.len()];
    multiply(view_mut(&mut gains, d), view(&filters, d), view(mixing, d));
    let share = |row: &[f64], j: usize| row[j].powi(2) / row.iter().map(|g| g * g).sum::<f64>();
    let best = |j| gains.chunks(d).map(|row| share(row, j)).fold(0.0, f64::max);
    (0..d).map(best).fold(1.0, f64::min)
}

/// Returns the value at `point`.
fn assert_has_gradient(objective: &mut dyn Objective, point: &[f64]) -> f64 {
    let [mut gradient, mut spare] = [(); 2].map(|()| vec![0.0; point.len()]);
    let value = objective.evaluate(point, &mut gradient);
    for (k, slope) in gradient.iter().enumerate() {
        let [above, below] = [1e-6, -1e-6].map(|step| {
            let mut moved = point.to_vec();
            moved[k] += step;
            objective.evaluate(&moved, &mut spare)
        });
        assert!(((above - below) / 2e-6 - slope).abs() < 1e-6, "{k}");
    }
    value
}

#[test]
fn the_objective_is_the_likelihood_and_has_its_gradient() {
    fn check<M: Model + Normalize + Clone + 'static>(model: M, data: &Samples) {
        let mut objective = Estimator::new(Likelihood::new())
            .objective(&model, data)
            .unwrap();
        let value = assert_has_gradient(&mut *objective, model.parameters());
        assert!((value + log_likelihood(&model, data)).abs() < 1e-12);
    }
    let weights = Vec::from_iter((0..300).map(|row| f64::from(row % 3)));
    let weighted = |data: Samples| data.with_weights(weights.clone()).unwrap();
    check(gaussian(), &weighted(draw(&gaussian(), 300, 0)));
    let data = weighted(draw(&sources(Expert::LogCosh), 300, 0));
    for kind in [Expert::LogCosh, Expert::Student, Expert::Laplace] {
        check(sources(kind), &data);
        check(sources(kind).without_biases().unwrap(), &data);
    }
}

#[test]
fn a_gaussian_gets_the_estimate_of_score_matching() {
    let (data, start) = (draw(&gaussian(), 500, 0), Gaussian::standard(3).unwrap());
    let [ours, theirs] = [
        Estimator::new(Likelihood::new()),
        Estimator::new(ScoreMatching::new()),
    ]
    .map(|estimator| {
        estimator
            .fit(start.clone(), &data)
            .unwrap()
            .into_converged()
            .unwrap()
    });
    for (a, b) in ours.precision().iter().zip(theirs.precision()) {
        assert!((a - b).abs() < 1e-3);
    }
}

#[test]
fn a_model_without_a_closed_form_is_refused() {
    let fit = Estimator::new(Likelihood::new()).fit(
        NonNegative::standard(3).unwrap(),
        &draw(&non_negative(), 50, 0),
    );
    assert!(fit.unwrap_err().to_string().contains("no closed form"));
}

#[test]
fn unwhitened_sources_are_recovered_in_few_passes() {
    let likelihood = || Estimator::new(Likelihood::new());
    let scores = || Estimator::new(ScoreMatching::new());
    // The curvature of score matching is dense up to 21 columns.
    for (estimator, columns, rows, passes) in [
        (likelihood(), 25, 4000, 30),
        (likelihood(), 64, 8000, 30),
        (scores(), 21, 4000, 150),
        (scores(), 25, 5000, 150),
    ] {
        let (data, mixing) = mixed_sources(columns, rows);
        let start = Experts::random(Expert::LogCosh, columns, columns, 0).unwrap();
        let fit = estimator.fit(start, &data).unwrap();
        assert!(fit.converged() && fit.report().passes < passes, "{fit}");
        assert!(worst_recovery(fit.model(), &mixing) > 0.9, "{fit}");
    }
}

#[test]
fn many_experts_are_preconditioned_under_every_method() {
    let (data, _) = mixed_sources(25, 1500);
    let start = Experts::random(Expert::LogCosh, 25, 25, 0).unwrap();
    let best = Estimator::new(Likelihood::new())
        .fit(start.clone(), &data)
        .unwrap();
    let noise = best.model().sources().unwrap();
    let term = start
        .with_gaussian(&Gaussian::standard(25).unwrap())
        .unwrap();
    let solver = Solver::new().tolerance(5e-2).max_passes(150);
    let by_noise = Estimator::new(NoiseContrastive::new(noise).nu(2.0)).weak_prior();
    let fit = by_noise.solver(solver.clone()).fit(term, &data).unwrap();
    assert!(
        fit.converged() && fit.model().improper_column().is_none(),
        "{fit}"
    );
    let by_denoising = Estimator::new(Denoising::new(0.1)).solver(solver.max_passes(400));
    let fit = by_denoising.fit(best.model().clone(), &data).unwrap();
    assert!(fit.converged(), "{fit}");
}

#[test]
fn whitened_scores_and_the_weak_prior_have_their_gradients() {
    let (data, _) = mixed_sources(3, 200);
    let start = Experts::random(Expert::LogCosh, 3, 4, 0).unwrap();
    let mut model = start
        .with_gaussian(&Gaussian::standard(3).unwrap())
        .unwrap();
    model.prepare(&data, false);
    let estimator = Estimator::new(ScoreMatching::new()).weak_prior();
    assert_has_gradient(
        &mut *estimator.objective(&model, &data).unwrap(),
        model.parameters(),
    );
}

#[test]
fn an_expert_that_collapses_onto_a_repeated_value_has_run_away() {
    let data = draw(&sources(Expert::LogCosh), 2000, 0);
    let data = mapped(
        &data,
        |column, x| if column == 0 && x < 1.0 { 0.0 } else { x },
    );
    let start = Experts::random(Expert::Student, 2, 2, 0).unwrap();
    let fit = Estimator::new(Likelihood::new()).fit(start, &data).unwrap();
    assert_eq!(fit.report().stop, Stop::Diverged, "{fit}");
    assert!(matches!(
        fit.report().warnings[..],
        [Warning::RunAway { .. }]
    ));
}
