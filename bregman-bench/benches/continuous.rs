//! The continuous estimators: single passes, whole fits, and the sampler.
//!
//! In each group the first entry is the yardstick for the others.

use bregman_bench::relative::Relative;
use bregman_core::generator::vector::{LogCosh, PseudoHuber};
use bregman_core::{Differentiable, Samples};
use bregman_estimators::{Denoising, Estimator, Fit, NoiseContrastive, Perturbed, ScoreMatching};
use bregman_models::{Expert, Experts, Gaussian, Hamiltonian, NonNegative, Sample};
use bregman_noise::Jitter;
use criterion::Criterion;

const ROWS: usize = 10_000;

/// A tridiagonal matrix, which serves as a precision and as filters.
fn chain(columns: usize) -> Vec<f64> {
    let entry = |k: usize| match (k / columns).abs_diff(k % columns) {
        0 => 1.0,
        1 => 0.3,
        _ => 0.0,
    };
    (0..columns * columns).map(entry).collect()
}

fn sources(columns: usize) -> Samples {
    let truth = Experts::new(Expert::LogCosh, columns, &chain(columns)).unwrap();
    truth.sample(ROWS, 0).unwrap().samples
}

fn estimators<M: Differentiable + Clone + 'static>(
    data: &Samples,
) -> [(&'static str, Estimator<M>); 6] {
    let noise = bregman_noise::Gaussian::fit(data).unwrap();
    let shifts = Jitter::new(data, 0.1).unwrap();
    [
        ("score matching", Estimator::new(ScoreMatching::new())),
        (
            "log-cosh",
            Estimator::new(ScoreMatching::new().generator(LogCosh)),
        ),
        (
            "pseudo-Huber",
            Estimator::new(ScoreMatching::new().generator(PseudoHuber)),
        ),
        ("denoising", Estimator::new(Denoising::new(0.1))),
        ("perturbation", Estimator::new(Perturbed::new(shifts))),
        ("NCE", Estimator::new(NoiseContrastive::new(noise).nu(2.0))),
    ]
}

fn ending<M>(fit: Fit<M>) -> String {
    format!("{} in {} passes", fit.report().stop, fit.report().passes)
}

fn passes(criterion: &mut Criterion) {
    let (data, mut group) = (sources(16), Relative::new(criterion, "pass of 32 experts"));
    let model = Experts::random(Expert::LogCosh, 16, 32, 0).unwrap();
    for (name, estimator) in estimators(&data) {
        let mut objective = estimator.objective(&model, &data).unwrap();
        let mut point = bregman_core::Model::parameters(&model).to_vec();
        point.resize(objective.dimension(), 0.0);
        let mut gradient = point.clone();
        group.add(
            name,
            || objective.evaluate(&point, &mut gradient),
            |_| String::new(),
        );
    }
    group.finish();
}

fn expert_fits(criterion: &mut Criterion) {
    let (data, mut group) = (sources(8), Relative::new(criterion, "fit of 8 experts"));
    let start = Experts::random(Expert::LogCosh, 8, 8, 0).unwrap();
    for (name, estimator) in estimators(&data) {
        group.add(
            name,
            || estimator.fit(start.clone(), &data).unwrap(),
            ending,
        );
    }
    group.finish();
}

fn graph_fits(criterion: &mut Criterion) {
    fn fit<M: Differentiable + Clone + 'static>(model: &M, data: &Samples) -> Fit<M> {
        Estimator::new(ScoreMatching::new())
            .fit(model.clone(), data)
            .unwrap()
    }
    for columns in [30, 200] {
        let mut group = Relative::new(criterion, &format!("graph of {columns} columns"));
        let real = sources(columns);
        let sizes = real.rows().reals().iter().map(|x| x.abs().sqrt());
        let positive = Samples::non_negative(columns, sizes.collect()).unwrap();
        let inverse = || bregman_noise::Gaussian::fit(&real).unwrap().precision();
        group.add("sample covariance", inverse, |_| String::new());
        let gaussian = Gaussian::standard(columns).unwrap();
        group.add("Gaussian", || fit(&gaussian, &real), ending);
        let non_negative = NonNegative::standard(columns).unwrap();
        group.add("non-negative", || fit(&non_negative, &positive), ending);
        group.finish();
    }
}

fn samplers(criterion: &mut Criterion) {
    let model = Experts::new(Expert::LogCosh, 16, &chain(16)).unwrap();
    let mut group = Relative::new(criterion, "sample of 16 experts");
    group.add(
        "exact",
        || model.sample(ROWS, 0).unwrap(),
        |_| String::new(),
    );
    let by_chains = || Hamiltonian::new().sample(&model, ROWS, 0).unwrap();
    group.add("Hamiltonian", by_chains, |_| String::new());
    group.finish();
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    passes(&mut criterion);
    expert_fits(&mut criterion);
    graph_fits(&mut criterion);
    samplers(&mut criterion);
}
