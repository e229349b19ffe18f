//! CP decomposition and power iteration, on planted tensors.

use bregman_bench::planted::{equiangular, normal_matrix};
use bregman_bench::relative::Relative;
use bregman_core::stream;
use bregman_tensor::{Cp, CpFit, Decomposition, PowerIteration, SymmetricTensor, Tensor};
use criterion::Criterion;

/// A cube with equiangular factors, plus noise of this relative size.
fn noisy(dim: usize, rank: usize, cosine: f64, noise: f64) -> Tensor {
    let rng = &mut stream(0, "benchmark", 0);
    let factors = (0..3)
        .map(|_| equiangular(dim, rank, cosine, rng))
        .collect();
    let clean = Cp::new(vec![1.0; rank], factors)
        .unwrap()
        .to_tensor()
        .unwrap();
    let errors = normal_matrix(dim.pow(3), 1, rng);
    let scale = noise * clean.norm() / errors.norm_l2();
    let entries = clean
        .as_slice()
        .iter()
        .zip(errors.col_as_slice(0))
        .map(|(x, e)| x + scale * e);
    Tensor::new(clean.shape(), entries.collect()).unwrap()
}

fn status(fit: CpFit) -> String {
    fit.report.to_string()
}

/// The baseline, a model's residual, is one matrix product and one pass over the tensor.
fn general(criterion: &mut Criterion) {
    for (name, dim, rank, cosine, noise) in
        [("large", 200, 20, 0.0, 0.1), ("swamp", 50, 5, 0.9, 0.01)]
    {
        let (tensor, decomposition) = (noisy(dim, rank, cosine, noise), Decomposition::new(rank));
        let model = decomposition.fit(&tensor).unwrap().cp;
        let mut group = Relative::new(criterion, &format!("cp {name}"));
        group.add(
            "one residual",
            || model.distance(&tensor),
            |_| String::new(),
        );
        group.add(
            "decomposition",
            || decomposition.fit(&tensor).unwrap(),
            status,
        );
        group.finish();
    }
}

fn symmetric(criterion: &mut Criterion) {
    let rng = &mut stream(0, "benchmark", 0);
    for (name, factor, order) in [
        ("correlated", equiangular(100, 20, 0.5, rng), 3),
        ("overcomplete", normal_matrix(10, 15, rng), 4),
    ] {
        let rank = factor.ncols();
        let weights = (0..rank).map(|r| 1.0 + r as f64 / rank as f64).collect();
        let dense = Cp::symmetric(weights, factor, order)
            .unwrap()
            .to_tensor()
            .unwrap();
        let packed = || SymmetricTensor::from_dense(&dense).unwrap();
        let error = |cp: Cp| {
            format!(
                "relative error {:.4e}",
                cp.distance(&dense).unwrap() / dense.norm()
            )
        };
        let mut group = Relative::new(criterion, &format!("symmetric {name}"));
        group.add(
            "power iteration",
            || {
                PowerIteration::new(rank)
                    .starts(100)
                    .clustered(&packed())
                    .unwrap()
            },
            error,
        );
        group.add(
            "decomposition",
            || Decomposition::new(rank).fit_symmetric(&packed()).unwrap(),
            status,
        );
        group.finish();
    }
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    general(&mut criterion);
    symmetric(&mut criterion);
}
