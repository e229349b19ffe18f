//! Cross-moments and the directions found from them.

use bregman_bench::planted::{Network, UNITS, normal_matrix};
use bregman_bench::relative::Relative;
use bregman_core::kernel::linalg::multiply;
use bregman_core::{Noise, Samples, stream};
use bregman_models::{Expert, Experts};
use bregman_noise::Gaussian;
use bregman_scores::{Features, Moments, Score, Target};
use bregman_tensor::{SymmetricOperator, SymmetricTensor};
use criterion::Criterion;
use rayon::prelude::*;

fn problem(rows: usize, dim: usize) -> (Gaussian, Samples, Target) {
    let (score, rng) = (
        Gaussian::independent(vec![0.0; dim], &vec![1.0; dim]).unwrap(),
        &mut stream(0, "benchmark", 0),
    );
    let data = score.sample(rows, 0).unwrap();
    let target = Network::new(dim, rng).target(&data, false, rng).unwrap();
    (score, data, target)
}

fn no_remark<T>(_: T) -> String {
    String::new()
}

/// The baseline is faer's product of square matrices, one for each thread, with as many
/// multiply-adds as the rows times the moments' distinct entries.
fn moment(criterion: &mut Criterion) {
    const SIDE: usize = 1024;
    let square = normal_matrix(SIDE, SIDE, &mut stream(0, "benchmark", 0));
    let mut products = vec![square.clone(); rayon::current_num_threads()];
    for (dim, order) in [(50, 3), (20, 4)] {
        let entries: usize = (1..=order)
            .filter_map(|m| SymmetricTensor::packed_len(dim, m))
            .sum();
        let (gaussian, data, _) = problem(products.len() * SIDE.pow(3) / entries, dim);
        let experts = Experts::random(Expert::LogCosh, dim, dim, 0).unwrap();
        let mut group = Relative::new(
            criterion,
            &format!("order {order}, {} rows of {dim}", data.len()),
        );
        let product = || {
            products
                .par_iter_mut()
                .for_each(|out| multiply(out.as_mut(), square.as_ref(), square.as_ref()))
        };
        group.add("matrix product", product, no_remark);
        for (name, score) in [
            ("Gaussian moment", &gaussian as &dyn Score),
            ("experts' moment", &experts),
        ] {
            group.add(
                name,
                || {
                    score
                        .weighted_sums(data.rows(), data.weights(), order)
                        .unwrap()
                },
                no_remark,
            );
        }
        group.finish();
    }
}

fn features(criterion: &mut Criterion) {
    let (score, data, target) = problem(100_000, 20);
    let mut group = Relative::new(criterion, "features");
    group.add(
        "moments alone",
        || Moments::new(3).estimate(&score, &data, &target).unwrap(),
        no_remark,
    );
    for (name, features) in [
        ("default fit", Features::new(UNITS)),
        ("fit of order 3", Features::new(UNITS).order(3)),
        ("matrix-free fit", Features::new(UNITS).matrix_free(true)),
    ] {
        group.add(
            name,
            || features.fit(&score, &data, &target).unwrap(),
            |fit| fit.report.to_string(),
        );
    }
    group.finish();
}

fn operator(criterion: &mut Criterion) {
    let (score, data, target) = problem(20_000, 1000);
    let operators = Moments::new(3).operators(&score, &data, &target).unwrap();
    let mut group = Relative::new(criterion, "matrix-free step");
    for starts in [1, 8, 64] {
        let vectors = normal_matrix(1000, starts, &mut stream(0, "benchmark", 1));
        group.add(
            &format!("width {starts}"),
            || operators[0].apply(vectors.as_ref()).unwrap(),
            no_remark,
        );
    }
    group.finish();
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    moment(&mut criterion);
    features(&mut criterion);
    operator(&mut criterion);
}
