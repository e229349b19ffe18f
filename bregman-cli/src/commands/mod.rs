//! The command line: one file a command.

mod compare;
mod cp;
mod eval;
mod features;
mod fit;
mod ratio;
mod sample;
mod show;

use std::process::ExitCode;

use anyhow::{Context as _, Result};
use clap::{Parser, Subcommand};

use crate::context::{self, Context, GlobalOptions, Outcome, UsageError};

/// More threads than this are a slip of the keyboard, and would take long to start.
const MOST_THREADS: usize = 1024;

/// Fits probability models whose normaliser cannot be computed
#[derive(Debug, Parser)]
#[command(
    name = "bregman",
    version,
    after_help = "\
Example:
  bregman fit survey.csv -o survey.npz --edges edges.csv

Exit status: 0 done, 1 bad input or failure, 2 bad usage, 3 not converged (outputs are written, and marked so)"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: GlobalOptions,
}

#[derive(Debug, Subcommand)]
enum Command {
    Fit(Box<fit::Args>),
    Show(show::Args),
    Eval(eval::Args),
    Sample(sample::Args),
    Compare(compare::Args),
    Ratio(ratio::Args),
    Features(features::Args),
    Cp(cp::Args),
}

/// Runs the process's command line.
pub fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(Outcome::Done) => ExitCode::SUCCESS,
        Ok(Outcome::NotConverged) => ExitCode::from(3),
        Err(error) => {
            context::say("error", &format_args!("{error:#}"));
            let kind = error.downcast_ref().map(bregman_io::Error::kind);
            let is_usage = error.is::<UsageError>() || kind == Some(bregman_io::ErrorKind::Usage);
            ExitCode::from(if is_usage { 2 } else { 1 })
        }
    }
}

fn run(cli: Cli) -> Result<Outcome> {
    let context = &Context::new(&cli.global);
    let threads = cli
        .global
        .threads
        .map_or(0, |threads| threads.get().min(MOST_THREADS));
    // As a member of the pool, this thread works instead of sleeping at each parallel step.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads);
    (pool.use_current_thread().build_global()).context("cannot start the threads")?;
    match cli.command {
        Command::Fit(args) => fit::run(*args, context),
        Command::Show(args) => show::run(args, context),
        Command::Eval(args) => eval::run(args, context),
        Command::Ratio(args) => ratio::run(args, context),
        Command::Sample(args) => sample::run(args, context),
        Command::Compare(args) => compare::run(args, context),
        Command::Features(args) => features::run(args, context),
        Command::Cp(args) => cp::run(args, context),
    }
}
