use std::time::Instant;

use anyhow::Result;
use bregman_bench::planted::{Network, UNITS};
use bregman_core::rand::RngExt;
use bregman_core::{Samples, stream};
use bregman_noise::Gaussian;
use bregman_scores::Features;
use bregman_tensor::Matching;
use rand_distr::StandardNormal;
use rayon::prelude::*;

/// Peak memory never falls, so the sizes run from the smallest.
pub fn run(dim: usize, sizes: &[usize]) -> Result<()> {
    let mut sizes = sizes.to_vec();
    sizes.sort_unstable();
    println!("| rows | worst cosine | warned | seconds | data | peak memory over data |");
    println!("| --- | --- | --- | --- | --- | --- |");
    for rows in sizes {
        let mut cells = vec![0.0; rows * dim];
        cells
            .par_chunks_mut(1 << 16)
            .enumerate()
            .for_each(|(block, cells)| {
                let mut rng = stream(0, "wide rows", block as u64);
                cells.fill_with(|| rng.sample(StandardNormal));
            });
        let (data, rng) = (Samples::real(dim, cells)?, &mut stream(0, "wide", 0));
        let network = Network::new(dim, rng);
        let target = network.target(&data, false, rng)?;

        let started = Instant::now();
        let fit =
            Features::new(UNITS)
                .matrix_free(true)
                .fit(&Gaussian::fit(&data)?, &data, &target)?;
        let (seconds, bytes) = (started.elapsed().as_secs_f64(), 8.0 * (rows * dim) as f64);
        let worst =
            Matching::of_columns(fit.directions.vectors(), network.directions.as_ref())?.worst();
        let warned = if fit.warnings.is_empty() && fit.report.converged {
            "no"
        } else {
            "yes"
        };
        let peak = peak_bytes().map_or("unknown".into(), |peak| format!("{:.2}", peak / bytes));
        println!(
            "| {rows} | {worst:.3} | {warned} | {seconds:.0} | {:.1} GB | {peak} |",
            bytes / 1e9
        );
        eprintln!("{}", fit.report);
        fit.warnings
            .iter()
            .for_each(|warning| eprintln!("warning: {warning}"));
    }
    Ok(())
}

/// The process's peak resident memory, on Linux.
fn peak_bytes() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes: f64 = status
        .split_once("VmHWM:")?
        .1
        .split_whitespace()
        .next()?
        .parse()
        .ok()?;
    Some(1024.0 * kilobytes)
}
