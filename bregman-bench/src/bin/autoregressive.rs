//! The autoregressive model at the command's defaults: as a generator of rows, and as noise.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use bregman_bench::spins::random_model;
use bregman_bench::statistics::{slope, squared_error};
use bregman_core::kernel::{pairs, shards};
use bregman_core::{Model, Samples, stream};
use bregman_io::Run;
use bregman_io::alignment::{self, Alignment};
use bregman_io::input::Input;
use bregman_io::table::{self, Columns};
use bregman_models::{Autoregressive, Boltzmann, Potts, Sample};
use bregman_workflow::families::ModelName;
use bregman_workflow::methods::MethodName;
use bregman_workflow::settings::{NoiseName, Penalty};
use bregman_workflow::{Job, Outcome, Spec};
use clap::Parser;

/// Prints Markdown tables.
#[derive(Parser)]
enum Experiment {
    /// How well the covariances of the model's draws correlate with those of the data
    Draws {
        /// Alignments, or tables of two-valued columns
        files: Vec<PathBuf>,
        #[arg(long, default_value_t = 30_000)]
        draws: usize,
        /// The penalty, in place of the default
        #[arg(long)]
        l2: Option<f64>,
    },
    /// The error of each method's couplings on planted Boltzmann machines
    Noise {
        #[arg(long, default_value_t = 100)]
        columns: usize,
        #[arg(long, default_value_t = 4000)]
        rows: usize,
        /// The deviation of the couplings of spins, times the root of the columns
        #[arg(long, default_value_t = 0.4)]
        coupling: f64,
        #[arg(long, default_value_t = 3)]
        models: u64,
    },
}

/// The fit, and its seconds without those of reading.
fn fit(path: &Path, spec: &Spec) -> Result<(Outcome, f64)> {
    let run = Run::default();
    let job = Job::new(Input::open(path)?, spec, &run)?;
    let started = Instant::now();
    Ok((job.fit(&run)?, started.elapsed().as_secs_f64()))
}

fn read(path: &Path) -> Result<Samples> {
    let (input, spec, run) = (Input::open(path)?, Spec::default(), Run::default());
    if !alignment::is_alignment(&input) {
        let table = table::read_input(input, &spec.table, Columns::all(), &run)?;
        return Ok(table.into_binary()?.into_discrete_samples()?.1);
    }
    let mut alignment = Alignment::read(input, &spec.alignment, &spec.table, &run)?;
    alignment.weigh(&spec.alignment, &run, |rows, identity| {
        bregman_models::sequence_weights(rows, identity)
            .map_err(|error| bregman_io::bad_input!("{error}"))
    })?;
    Ok(alignment.samples)
}

/// The covariance of every two states of different columns, or of the ones of a binary table.
fn covariances(data: &Samples) -> Result<Vec<f64>> {
    let levels = data.domain().levels();
    let (features, q): (Box<dyn Model>, _) = match levels[0] {
        2 => (Box::new(Boltzmann::zeros(levels.len())?), 1),
        q => (Box::new(Potts::zeros(&levels)?), q),
    };
    let shares = Vec::from_iter(data.weights().iter().map(|w| w / data.total_weight()));
    let mut means = vec![0.0; features.parameters().len()];
    for rows in shards::blocks(0..data.len()) {
        features.add_gradient(data.rows().block(rows.clone()), &shares[rows], &mut means);
    }
    let mut products = means.split_off(levels.len() * q);
    for (block, (i, j)) in products.chunks_mut(q * q).zip(pairs::all(levels.len())) {
        for (cell, product) in block.iter_mut().enumerate() {
            *product -= means[i * q + cell / q] * means[j * q + cell % q];
        }
    }
    Ok(products)
}

fn correlation(a: &[f64], b: &[f64]) -> f64 {
    let along = |x: &[f64], y: &[f64]| slope(&Vec::from_iter(x.iter().copied().zip(y.to_vec())));
    (along(a, b) * along(b, a)).sqrt().copysign(along(a, b))
}

fn draws(files: &[PathBuf], draws: usize, l2: Option<f64>) -> Result<()> {
    println!("| data | r of draws | r of a resample | seconds | of the pairwise model |");
    println!("| --- | --- | --- | --- | --- |");
    for path in files {
        let mut spec = Spec::default();
        spec.estimation.method = Some(MethodName::Pseudolikelihood);
        let (_, pairwise) = fit(path, &spec)?;
        spec.estimation.method = None;
        spec.estimation.model = Some(ModelName::Autoregressive);
        spec.settings.l2 = l2.map(Penalty::Fixed);
        let (outcome, seconds) = fit(path, &spec)?;
        ensure!(outcome.converged(), "{} did not converge", path.display());
        let model: &Autoregressive = outcome.model().context("another family")?;
        let data = read(path)?;
        let observed = covariances(&data)?;
        let drawn = correlation(&observed, &covariances(&model.sample(draws, 0)?.samples)?);
        let resample = data.resample(&mut stream(0, "resample", 0));
        let resampled = correlation(&observed, &covariances(&resample)?);
        let name = path.file_name().unwrap_or_default().display();
        println!("| {name} | {drawn:.3} | {resampled:.3} | {seconds:.2} | {pairwise:.2} |");
    }
    Ok(())
}

fn noise(columns: usize, rows: usize, coupling: f64, models: u64) -> Result<()> {
    let path = std::env::temp_dir().join(format!("bregman-planted-{}.csv", std::process::id()));
    println!("| model | method | noise | error | converged | seconds |");
    println!("| --- | --- | --- | --- | --- | --- |");
    for seed in 0..models {
        let truth = random_model(columns, 0.3, coupling / (columns as f64).sqrt(), seed)?;
        let data = truth.sample(rows, seed)?.samples;
        let line = |row: &[u8]| Vec::from_iter(row.iter().map(u8::to_string)).join(",") + "\n";
        std::fs::write(&path, String::from_iter(data.rows().state_rows().map(line)))?;
        for (method, noise) in [
            (MethodName::Pseudolikelihood, None),
            (MethodName::Nce, None),
            (MethodName::DensityMatching, None),
            (MethodName::Nce, Some(NoiseName::Independent)),
            (MethodName::DensityMatching, Some(NoiseName::Independent)),
        ] {
            let mut spec = Spec::default();
            (spec.estimation.method, spec.settings.noise) = (Some(method), noise);
            let (outcome, seconds) = fit(&path, &spec)?;
            let found: &Boltzmann = outcome.model().context("another family")?;
            let [found, truth] = [found, &truth].map(|model| &model.parameters()[columns..]);
            let error = (squared_error(found, truth) / truth.len() as f64).sqrt();
            let noise = noise.map_or("default".into(), |name| name.to_string());
            let converged = outcome.converged();
            println!("| {seed} | {method} | {noise} | {error:.4} | {converged} | {seconds:.2} |");
        }
    }
    Ok(std::fs::remove_file(path)?)
}

fn main() -> Result<()> {
    match Experiment::parse() {
        Experiment::Draws {
            files,
            draws: count,
            l2,
        } => draws(&files, count, l2),
        Experiment::Noise {
            columns,
            rows,
            coupling,
            models,
        } => noise(columns, rows, coupling, models),
    }
}
