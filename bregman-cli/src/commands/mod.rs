//! The command line: one file a command.

mod check;
mod compare;
mod cp;
mod difference;
mod eval;
mod features;
mod fit;
mod looks;
mod mutate;
mod predict;
mod ratio;
mod sample;
mod show;
mod views;

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use bregman_io::input::Input;
use bregman_io::{ErrorKind, Memory, Run, bad_input, limits};
use bregman_workflow::Result;
use clap::{Parser, Subcommand};

use crate::terminal::{Status, Terminal};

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

Exit status: 0 done, 1 bad input or failure, 2 bad usage, 3 not converged or not to be trusted (outputs are written, and marked so)"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: GlobalOptions,
}

/// Options shared by all commands.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "General options")]
struct GlobalOptions {
    /// Print one JSON object instead of the summary
    #[arg(long, global = true)]
    json: bool,
    /// Seed of every random choice
    #[arg(long, global = true, default_value_t = 0, value_name = "N")]
    seed: u64,
    /// Threads to use; the result does not depend on it [default: all cores, or fewer if memory is short]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Print no summary, notices or progress; warnings, errors and --json remain
    #[arg(long, short, global = true)]
    quiet: bool,
    /// Refuse a job that needs more, such as 4GB [default: the memory available]
    #[arg(long, global = true, value_name = "SIZE", value_parser = limits::parse_size)]
    max_memory: Option<u64>,
}

#[derive(Debug, Subcommand)]
enum Command {
    Fit(Box<fit::Args>),
    Show(Box<show::Args>),
    Eval(eval::Args),
    Sample(sample::Args),
    Predict(predict::Args),
    Mutate(mutate::Args),
    Check(check::Args),
    Compare(compare::Args),
    Difference(Box<difference::Args>),
    Ratio(ratio::Args),
    Features(features::Args),
    Cp(cp::Args),
}

/// Runs a command line, once in a process, and returns the exit status.
pub fn main(arguments: Vec<OsString>) -> u8 {
    let Cli { command, global } = Cli::parse_from(arguments);
    let terminal = Arc::new(Terminal::new(global.json, global.quiet));
    match run(command, &global, &terminal) {
        Ok(Status::Done) => 0,
        Ok(Status::Unsound) => 3,
        Err(error) => {
            terminal.say("error", &error);
            1 + u8::from(error.kind() == ErrorKind::Usage)
        }
    }
}

fn run(command: Command, global: &GlobalOptions, terminal: &Arc<Terminal>) -> Result<Status> {
    let run = &Run::new(
        global.seed,
        Memory::new(global.max_memory),
        terminal.clone(),
    );
    let most = run.memory.threads_to_start(MOST_THREADS);
    // Rayon takes 0 for its own default, which is one thread a core.
    let threads = match global.threads.or(std::thread::available_parallelism().ok()) {
        Some(wanted) if wanted.get() > most => most,
        _ => global.threads.map_or(0, NonZeroUsize::get),
    };
    // As a member of the pool, this thread works instead of sleeping at each parallel step.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads);
    (pool.use_current_thread().build_global())
        .map_err(|error| bad_input!("cannot start the threads: {error}"))?;
    match command {
        Command::Fit(args) => fit::run(*args, terminal, run),
        Command::Show(args) => show::run(*args, terminal, run),
        Command::Predict(args) => predict::run(args, terminal, run),
        Command::Difference(args) => difference::run(*args, terminal, run),
        Command::Eval(args) => eval::run(args, terminal, run),
        Command::Ratio(args) => ratio::run(args, terminal, run),
        Command::Sample(args) => sample::run(args, terminal, run),
        Command::Mutate(args) => mutate::run(args, terminal, run),
        Command::Check(args) => check::run(args, terminal, run),
        Command::Compare(args) => compare::run(args, terminal, run),
        Command::Features(args) => features::run(args, terminal, run),
        Command::Cp(args) => cp::run(args, terminal, run),
    }
}

fn open_optional(path: &Option<PathBuf>) -> Result<Option<Input>> {
    Ok(path.as_deref().map(Input::open).transpose()?)
}
