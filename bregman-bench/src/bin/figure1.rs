//! Figure 1 of Gutmann and Hirayama (2011): the error of three estimators of a Boltzmann machine.

use std::path::PathBuf;

use anyhow::Result;
use bregman_bench::spins::random_model;
use bregman_bench::statistics::squared_error;
use bregman_bench::{Axis, Benchmark, Measure, Results};
use bregman_core::Model;
use bregman_estimators::{Estimator, NoiseContrastive, SiteLoss};
use bregman_models::{Boltzmann, Normalize, Sample};
use bregman_noise::{Bernoulli, BernoulliMixture};
use clap::Parser;

const SITES: usize = 5;

/// Reproduces Figure 1 as a table and an SVG.
#[derive(Parser)]
struct Arguments {
    /// Random problems for each sample size
    #[arg(long, default_value_t = 1000)]
    problems: usize,
    /// Where to write the figure
    #[arg(long, default_value = "figure1.svg")]
    svg: PathBuf,
}

/// The parameters of Eq. 24: biases, couplings for i < j, and c, which is −ln Z unless it is given.
fn on_spins(estimate: &[f64]) -> Result<Vec<f64>> {
    let mut model = Boltzmann::zeros(SITES)?;
    let (parameters, given) = estimate.split_at(model.parameters().len());
    model.parameters_mut().copy_from_slice(parameters);
    let constant = given
        .first()
        .copied()
        .unwrap_or(-model.log_normalizer(0)?.value);
    let mut all = model.spin_biases();
    all.extend(parameters[SITES..].iter().map(|coupling| coupling / 4.0));
    all.push(constant - model.spin_offset());
    Ok(all)
}

fn sweep(problems: usize) -> Result<Results> {
    Benchmark::new(|case| {
        let truth = random_model(SITES, 0.5, 0.5, case.seed)?;
        let data = truth.sample(case.rows, case.seed)?.samples.merged();
        Ok((truth, data))
    })
    .replicates(problems)
    .error(|found, truth| {
        Ok(squared_error(
            &on_spins(found)?,
            &on_spins(truth.parameters())?,
        ))
    })
    .estimator("NCE, fair bits", |_, _| {
        Ok(Estimator::new(NoiseContrastive::new(Bernoulli::fair(
            SITES,
        ))))
    })
    .estimator("NCE, mixture of 4", |data, case| {
        let noise = BernoulliMixture::fit(data, 4, case.seed)?;
        Ok(Estimator::new(NoiseContrastive::new(noise)))
    })
    .estimator("pseudolikelihood", |_, _| {
        Ok(Estimator::new(SiteLoss::Pseudolikelihood))
    })
    .sweep(Axis::Rows(&[500, 2000, 8000, 32_000]))
}

fn main() -> Result<()> {
    let Arguments { problems, svg } = Arguments::parse();
    let results = sweep(problems)?;
    print!("{}", results.table(Measure::Error));
    Ok(std::fs::write(svg, results.svg(Measure::Error)?)?)
}

#[test]
fn errors_fall_in_proportion_to_the_sample_size() {
    let results = sweep(40).unwrap();
    for ((name, cells), slope) in results.curves.iter().zip(results.slopes(Measure::Error)) {
        assert!((slope + 1.0).abs() < 0.2, "{name}: {slope}");
        let error = cells[2].median(Measure::Error).log10();
        assert!((error + 1.99).abs() < 0.25, "{name}: {error}");
    }
}
