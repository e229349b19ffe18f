//! The error of imputing missing cells, against dropping their rows and against having them all.

use anyhow::Result;
use bregman_core::rand::RngExt;
use bregman_core::{Model, Samples, stream};
use bregman_estimators::{Estimator, Imputation, SiteLoss};
use bregman_models::{Boltzmann, Sample};
use clap::Parser;
use rayon::prelude::*;

const GAP: u8 = 2;

/// Measures the root mean squared error of the couplings, with cells missing at random
#[derive(Parser)]
struct Options {
    /// Simulated problems of each size
    #[arg(long, default_value_t = 40)]
    problems: u64,
    /// Rows of each problem
    #[arg(long, default_value_t = 2000)]
    rows: usize,
    /// The chance that a cell is missing
    #[arg(long, default_value_t = 0.25)]
    missing: f64,
}

fn main() -> Result<()> {
    let options = Options::parse();
    println!("variables  no gaps  imputing  dropping  imputing/dropping  rounds");
    for sites in [5, 8, 10, 16] {
        let problems = (0..options.problems).into_par_iter();
        let found: Vec<_> = problems
            .map(|seed| solve(sites, &options, seed))
            .collect::<Result<_>>()?;
        let mean = |k: usize| found.iter().map(|row| row[k]).sum::<f64>() / found.len() as f64;
        let [full, imputing, dropping] = [0, 1, 2].map(|k| mean(k).sqrt());
        let (ratio, rounds) = (imputing / dropping, mean(3));
        println!("{sites:9}{full:9.3}{imputing:10.3}{dropping:10.3}{ratio:19.2}{rounds:8.1}");
    }
    Ok(())
}

/// The mean squared errors with no gaps, imputing and dropping, and the rounds of the imputation.
fn solve(sites: usize, options: &Options, seed: u64) -> Result<[f64; 4]> {
    let (zeros, mut rng) = (
        Boltzmann::zeros(sites)?,
        stream(seed, "imputation problem", 0),
    );
    let mut truth = zeros.clone();
    truth
        .parameters_mut()
        .fill_with(|| rng.random_range(-1.0..1.0));
    let full = truth.sample(options.rows, seed)?.samples;
    let hide = |&state: &u8| {
        if rng.random::<f64>() < options.missing {
            GAP
        } else {
            state
        }
    };
    let gappy = Samples::categorical(
        vec![3; sites],
        full.rows().states().iter().map(hide).collect(),
    )?;
    let complete = gappy.rows().state_rows().filter(|row| !row.contains(&GAP));
    let complete = Samples::binary(sites, complete.flatten().copied().collect())?;

    let estimator = Estimator::new(SiteLoss::Pseudolikelihood).l2(1.0);
    let refit = |model, rows: &Samples| estimator.fit(model, rows);
    let imputed = Imputation::new()
        .seed(seed)
        .fit(zeros.clone(), &gappy, refit)?;
    let rounds = imputed.rounds() as f64;
    let error = |model: Boltzmann| {
        let misses = model
            .parameters()
            .iter()
            .zip(truth.parameters())
            .skip(sites);
        let count = misses.len() as f64;
        misses
            .map(|(found, truth)| (found - truth).powi(2))
            .sum::<f64>()
            / count
    };
    Ok([
        error(refit(zeros.clone(), &full)?.into_converged()?),
        error(imputed.into_fit().into_converged()?),
        error(refit(zeros, &complete)?.into_converged()?),
        rounds,
    ])
}
