//! How often 95% intervals hold the true value, over simulated problems.
//!
//! It fails unless every estimator's coverage lies between 93.5% and 96.5%.

use anyhow::{Result, ensure};
use bregman_core::{Model, Noise, Samples, stream};
use bregman_estimators::{
    DensityMatching, Estimate, Estimator, NoiseContrastive, ScoreMatching, SiteLoss,
};
use bregman_models::{Boltzmann, Gaussian, NonNegative, Sample};
use bregman_noise::Bernoulli;
use clap::Parser;
use rand_distr::{Distribution, StandardNormal};
use rayon::prelude::*;

const COLUMNS: usize = 5;

/// Measures the coverage of the sandwich's 95% intervals
#[derive(Parser)]
struct Options {
    /// Simulated problems for each estimator
    #[arg(long, default_value_t = 2000)]
    problems: u64,
    /// Rows of each binary problem
    #[arg(long, default_value_t = 8000)]
    binary_rows: usize,
    /// Rows of each Gaussian problem
    #[arg(long, default_value_t = 1000)]
    real_rows: usize,
}

/// Each edge's estimate, with its true weight.
type Edges = Vec<(Estimate, f64)>;

fn main() -> Result<()> {
    let options = Options::parse();
    let fair = || Bernoulli::fair(COLUMNS);
    println!(
        "{:40}{:>9}{:>8}{:>10}",
        "estimator", "coverage", "error", "no answer"
    );
    let mut within = true;
    for (name, estimator) in [
        (
            "pseudolikelihood",
            Estimator::new(SiteLoss::Pseudolikelihood),
        ),
        ("ratio matching", Estimator::new(SiteLoss::RatioMatching)),
        (
            "probability flow",
            Estimator::new(SiteLoss::ProbabilityFlow),
        ),
        ("NCE", Estimator::new(NoiseContrastive::new(fair()))),
        (
            "NCE with ν = 1",
            Estimator::new(NoiseContrastive::new(fair()).nu(1.0)),
        ),
        (
            "density matching",
            Estimator::new(DensityMatching::new(fair())),
        ),
    ] {
        within &= measure(&format!("Boltzmann, {name}"), options.problems, |seed| {
            let spins = normals(COLUMNS * (COLUMNS + 1), 0.5, seed);
            let (biases, cells) = spins.split_at(COLUMNS);
            let truth = Boltzmann::from_spins(biases, &symmetric(cells))?;
            let data = truth.sample(options.binary_rows, seed)?.samples.merged();
            let start = Boltzmann::zeros(COLUMNS)?;
            edges(
                estimator.clone().seed(seed),
                start,
                &data,
                &truth,
                Boltzmann::couplings,
            )
        });
    }
    type Build = fn(&Samples) -> Result<Estimator<Gaussian>>;
    let continuous: [(&str, Build); 2] = [
        ("score matching", |_| {
            Ok(Estimator::new(ScoreMatching::new()))
        }),
        ("NCE with ν = 2", |data| {
            let noise = bregman_noise::Gaussian::fit(data)?;
            Ok(Estimator::new(NoiseContrastive::new(noise).nu(2.0)))
        }),
    ];
    for (name, build) in continuous {
        within &= measure(&format!("Gaussian, {name}"), options.problems, |seed| {
            let (mean, covariance) = (vec![3.0; COLUMNS], random_covariance(seed));
            let law = bregman_noise::Gaussian::new(mean.clone(), covariance)?;
            let truth = Gaussian::new(&mean, &law.precision())?;
            let data = law.sample(options.real_rows, seed)?;
            let start = Gaussian::standard(COLUMNS)?;
            edges(
                build(&data)?.seed(seed),
                start,
                &data,
                &truth,
                Gaussian::partial_correlations,
            )
        });
    }
    within &= measure("non-negative, score matching", options.problems, |seed| {
        truncated(4 * options.real_rows, seed)
    });
    ensure!(within, "some coverage is outside 93.5% to 96.5%");
    Ok(())
}

/// Fits those of some normal draws that have no negative cell.
fn truncated(draws: usize, seed: u64) -> Result<Edges> {
    let law = bregman_noise::Gaussian::new(vec![2.0; COLUMNS], random_covariance(seed))?;
    let (precision, draws) = (law.precision(), law.sample(draws, seed)?);
    let linear = precision
        .chunks(COLUMNS)
        .map(|row| 2.0 * row.iter().sum::<f64>());
    let truth = NonNegative::new(&linear.collect::<Vec<_>>(), &precision)?;
    let kept = (draws.rows().real_rows()).filter(|row| row.iter().all(|&cell| cell >= 0.0));
    let data = Samples::non_negative(COLUMNS, kept.flatten().copied().collect())?;
    let (estimator, start) = (
        Estimator::new(ScoreMatching::new()),
        NonNegative::standard(COLUMNS)?,
    );
    edges(
        estimator,
        start,
        &data,
        &truth,
        NonNegative::partial_correlations,
    )
}

/// Prints one estimator's row, and says whether its coverage is within bounds.
fn measure(name: &str, problems: u64, solve: impl Fn(u64) -> Result<Edges> + Sync) -> bool {
    let share_covered = |seed| -> Result<f64> {
        let (edges, mut covered) = (solve(seed)?, 0.0);
        for (estimate, truth) in &edges {
            let (lower, upper) = estimate.interval(0.95)?;
            covered += f64::from((lower..=upper).contains(truth));
        }
        Ok(100.0 * covered / edges.len() as f64)
    };
    let shares: Vec<f64> = (0..problems)
        .into_par_iter()
        .flat_map(share_covered)
        .collect();
    let count = shares.len() as f64;
    let mean = shares.iter().sum::<f64>() / count;
    let error = shares
        .iter()
        .map(|share| (share - mean).powi(2))
        .sum::<f64>()
        .sqrt()
        / count;
    println!(
        "{name:40}{mean:8.2}%{error:7.2}%{:10}",
        problems - shares.len() as u64
    );
    (93.5..=96.5).contains(&mean)
}

/// The entries above the diagonal of the matrix `weights`, fitted and true.
fn edges<M: Model + Clone>(
    estimator: Estimator<M>,
    start: M,
    data: &Samples,
    truth: &M,
    weights: fn(&M) -> Vec<f64>,
) -> Result<Edges> {
    let fit = estimator.fit(start, data)?;
    let estimates = estimator
        .uncertainty(&fit, data)?
        .derived(fit.model(), weights)?;
    let entries = estimates.into_iter().zip(weights(truth)).enumerate();
    let upper = entries.filter(|(at, _)| at / COLUMNS < at % COLUMNS);
    Ok(upper.map(|(_, edge)| edge).collect())
}

fn normals(count: usize, deviation: f64, seed: u64) -> Vec<f64> {
    let draws = StandardNormal.sample_iter(stream(seed, "coverage problem", 0));
    draws.take(count).map(|z: f64| deviation * z).collect()
}

/// The symmetric matrix with this upper triangle and a zero diagonal.
fn symmetric(cells: &[f64]) -> Vec<f64> {
    let entry = |(i, j): (usize, usize)| {
        if i == j {
            0.0
        } else {
            cells[i.min(j) * COLUMNS + i.max(j)]
        }
    };
    (0..cells.len())
        .map(|at| entry((at / COLUMNS, at % COLUMNS)))
        .collect()
}

/// AAᵀ + I, for A with standard normal entries.
fn random_covariance(seed: u64) -> Vec<f64> {
    let factor = normals(COLUMNS * COLUMNS, 1.0, seed);
    let entry = |(i, j): (usize, usize)| {
        let terms = (0..COLUMNS).map(|k| factor[i * COLUMNS + k] * factor[j * COLUMNS + k]);
        terms.sum::<f64>() + f64::from(i == j)
    };
    (0..factor.len())
        .map(|at| entry((at / COLUMNS, at % COLUMNS)))
        .collect()
}
