//! How well score-tensor features recover planted directions, and what they give on real tables.

mod learnt;
mod real;
mod table;
mod wide;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, Subcommand};

/// Prints the tables of docs/features.md
#[derive(Parser)]
struct Cli {
    #[command(subcommand)]
    experiment: Option<Experiment>,
    /// Problems to average over, in `table` and `learnt`
    #[arg(long, global = true, default_value_t = 10, value_parser = clap::value_parser!(u64).range(1..))]
    seeds: u64,
}

#[derive(Subcommand)]
enum Experiment {
    /// Power iteration against the default, under known and learnt scores (the default)
    Table,
    /// The default under scores learnt by score matching and by denoising
    Learnt,
    /// Recovery without forming the tensor
    Wide {
        #[arg(long, default_value_t = 1000, value_parser = clap::value_parser!(u32).range(6..))]
        dim: u32,
        #[arg(long, default_values_t = [400_000])]
        rows: Vec<usize>,
    },
    /// Three features against three principal components
    Real {
        /// The folder with wine_quality_white.csv, phoneme.csv and magic_gamma.csv
        data: PathBuf,
    },
}

fn main() -> Result<()> {
    let cli = Cli::parse();
    match cli.experiment.unwrap_or(Experiment::Table) {
        Experiment::Table => table::run(cli.seeds),
        Experiment::Learnt => learnt::run(cli.seeds),
        Experiment::Wide { dim, rows } => wide::run(dim as usize, &rows),
        Experiment::Real { data } => real::run(&data),
    }
}
