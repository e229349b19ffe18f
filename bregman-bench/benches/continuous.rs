//! The continuous estimators: single passes, whole fits, and the sampler.
//!
//! In each group the first entry is the yardstick for the others.

use bregman_core::generator::vector::{LogCosh, PseudoHuber};
use bregman_core::{Differentiable, Samples};
use bregman_estimators::{Denoising, Estimator, NoiseContrastive, Perturbed, ScoreMatching};
use bregman_models::{Expert, Experts, Gaussian, Hamiltonian, NonNegative, Sample};
use bregman_noise::Jitter;
use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};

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

fn passes(criterion: &mut Criterion) {
    let (data, mut group) = (sources(16), criterion.benchmark_group("pass of 32 experts"));
    let model = Experts::random(Expert::LogCosh, 16, 32, 0).unwrap();
    for (name, estimator) in estimators(&data) {
        let mut objective = estimator.objective(&model, &data).unwrap();
        let mut point = bregman_core::Model::parameters(&model).to_vec();
        point.resize(objective.dimension(), 0.0);
        let mut gradient = point.clone();
        group.bench_function(name, |bencher| {
            bencher.iter(|| objective.evaluate(&point, &mut gradient))
        });
    }
}

fn expert_fits(criterion: &mut Criterion) {
    let (data, mut group) = (sources(8), criterion.benchmark_group("fit of 8 experts"));
    let start = Experts::random(Expert::LogCosh, 8, 8, 0).unwrap();
    for (name, estimator) in estimators(&data) {
        group.bench_function(name, |bencher| {
            bencher.iter(|| estimator.fit(start.clone(), &data).unwrap())
        });
    }
}

fn graph_fits(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("fit of a graph");
    for columns in [30, 200] {
        let real = sources(columns);
        let sizes = real.rows().reals().iter().map(|x| x.abs().sqrt());
        let positive = Samples::non_negative(columns, sizes.collect()).unwrap();
        group.bench_function(BenchmarkId::new("sample covariance", columns), |bencher| {
            bencher.iter(|| bregman_noise::Gaussian::fit(&real).unwrap().precision())
        });
        group.bench_function(BenchmarkId::new("Gaussian", columns), |bencher| {
            let estimator = Estimator::new(ScoreMatching::new());
            bencher.iter(|| {
                estimator
                    .fit(Gaussian::standard(columns).unwrap(), &real)
                    .unwrap()
            })
        });
        group.bench_function(BenchmarkId::new("non-negative", columns), |bencher| {
            let estimator = Estimator::new(ScoreMatching::new());
            bencher.iter(|| {
                estimator
                    .fit(NonNegative::standard(columns).unwrap(), &positive)
                    .unwrap()
            })
        });
    }
}

fn samplers(criterion: &mut Criterion) {
    let model = Experts::new(Expert::LogCosh, 16, &chain(16)).unwrap();
    let mut group = criterion.benchmark_group("sample of 16 experts");
    group.bench_function("exact", |bencher| {
        bencher.iter(|| model.sample(ROWS, 0).unwrap())
    });
    group.bench_function("Hamiltonian", |bencher| {
        bencher.iter(|| Hamiltonian::new().sample(&model, ROWS, 0).unwrap())
    });
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10);
    targets = passes, expert_fits, graph_fits, samplers
}
criterion_main!(benches);
