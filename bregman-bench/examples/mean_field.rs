//! An estimator of your own, beside pseudolikelihood and exact maximum likelihood.
//!
//! `cargo run --release --example mean_field -- mean_field.svg`

use bregman_bench::anyhow::Result;
use bregman_bench::{Axis, Benchmark, Measure, Results};
use bregman_core::{Model, Samples};
use bregman_models::Boltzmann;
use bregman_noise::Gaussian;

/// Naive mean-field inversion (Kappen and Rodríguez, 1998): the couplings of spins are minus their
/// inverse covariance.
fn mean_field(data: &Samples) -> Result<Vec<f64>> {
    let (n, states) = (data.columns(), data.rows().states());
    let spins = states.iter().map(|&x| 2.0 * f64::from(x) - 1.0).collect();
    let moments = Gaussian::fit(&Samples::real(n, spins)?.weighted_like(data)?)?;
    let (means, precision) = (moments.mean(), moments.precision());
    let coupling = |i: usize, j: usize| -f64::from(i != j) * precision[i.min(j) * n + i.max(j)];
    let bias = |i: usize| means[i].atanh() - (0..n).map(|j| coupling(i, j) * means[j]).sum::<f64>();
    let biases = Vec::from_iter((0..n).map(bias));
    let couplings = Vec::from_iter((0..n * n).map(|k| coupling(k / n, k % n)));
    Ok(Boltzmann::from_spins(&biases, &couplings)?
        .parameters()
        .to_vec())
}

fn sweep() -> Result<Results> {
    Benchmark::ising(0.2, 0.2)
        .replicates(7)
        .with_baselines()
        .enter("mean field", |data, _| mean_field(data))
        .sweep(Axis::Rows(&[1000, 10_000, 100_000]))
}

fn main() -> Result<()> {
    let results = sweep()?;
    println!("{}", results.table(Measure::Error));
    println!("{}", results.table(Measure::Seconds));
    if let Some(path) = std::env::args().nth(1) {
        std::fs::write(path, results.svg(Measure::Error)?)?;
    }
    Ok(())
}

#[test]
fn mean_field_has_a_bias_that_rows_do_not_remove() {
    let slopes = sweep().unwrap().slopes(Measure::Error);
    assert!(
        slopes[..2].iter().all(|slope| (slope + 1.0).abs() < 0.2),
        "{slopes:?}"
    );
    assert!((-0.7..0.0).contains(&slopes[2]), "{slopes:?}");
}
