//! The options that every command takes, and the ways a command speaks to its user.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use anyhow::{Context as _, Result};
use serde_json::Value;

use crate::limits::{self, Memory};
use crate::outputs::Outputs;
use crate::progress::Progress;
use bregman_io::{Message, Observer, Run};

/// Options shared by all commands.
#[derive(Debug, Default, clap::Args)]
#[command(next_help_heading = "General options")]
pub struct GlobalOptions {
    /// Print one JSON object instead of the summary
    #[arg(long, global = true)]
    pub json: bool,
    /// Seed of every random choice
    #[arg(long, global = true, default_value_t = 0, value_name = "N")]
    pub seed: u64,
    /// Threads to use; the result does not depend on it [default: all cores]
    #[arg(long, global = true, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    /// Print no summary, notices or progress; warnings, errors and --json remain
    #[arg(long, short, global = true)]
    pub quiet: bool,
    /// Refuse a job that needs more, such as 4GB [default: the memory available]
    #[arg(long, global = true, value_name = "SIZE", value_parser = limits::parse_size)]
    pub max_memory: Option<u64>,
}

/// How a command that wrote its outputs ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    /// Exit status 0.
    Done,
    /// Exit status 3.
    NotConverged,
}

impl Outcome {
    pub fn from_converged(converged: bool) -> Self {
        if converged {
            Self::Done
        } else {
            Self::NotConverged
        }
    }
}

/// Options that cannot go together, found after parsing: exit status 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UsageError(pub String);

/// What every command is handed.
pub struct Context {
    run: Run,
    terminal: Arc<Terminal>,
    json: bool,
    quiet: bool,
    output_taken: AtomicBool,
    started: Instant,
}

struct Terminal {
    quiet: bool,
    notices: Mutex<Vec<String>>,
}

impl Observer for Terminal {
    fn notice(&self, message: &Message) {
        if !self.quiet {
            say("note", message);
        }
        lock(&self.notices).push(message.to_string());
    }

    fn warning(&self, message: &Message) {
        say("warning", message);
    }
}

impl std::ops::Deref for Context {
    type Target = Run;

    fn deref(&self) -> &Run {
        &self.run
    }
}

/// An error as the writer of an output returns it.
pub fn typed(error: anyhow::Error) -> bregman_io::Error {
    match error.downcast::<io::Error>() {
        Ok(error) => error.into(),
        Err(error) => error
            .downcast()
            .unwrap_or_else(|error| bregman_io::bad_input!("{error:#}")),
    }
}

impl Context {
    pub fn new(options: &GlobalOptions) -> Self {
        let terminal = Arc::new(Terminal {
            quiet: options.quiet,
            notices: Mutex::default(),
        });
        Self {
            run: Run::new(
                options.seed,
                Memory::new(options.max_memory),
                terminal.clone(),
            ),
            terminal,
            json: options.json,
            quiet: options.quiet,
            output_taken: AtomicBool::new(false),
            started: Instant::now(),
        }
    }

    /// Says what was assumed or left out. `--quiet` hides it.
    pub fn notice(&self, message: impl Display) {
        self.run.notice(message.to_string());
    }

    /// Says why the result may not be what the user wants. `--quiet` does not hide it.
    pub fn warn(&self, message: impl Display) {
        self.run.warn(message.to_string());
    }

    /// Seconds since the command started.
    pub fn seconds(&self) -> f64 {
        self.started.elapsed().as_secs_f64()
    }

    /// A progress bar, with the number of steps if it is known.
    pub fn progress(&self, label: &'static str, steps: Option<u64>) -> Progress {
        Progress::new(label, steps, !self.quiet)
    }

    /// Gives each standard stream one use. An output that goes there takes the summary's place.
    pub fn assign_streams(&self, destinations: &Outputs) -> Result<()> {
        if destinations.readers_of_standard_input() > 1 {
            return Err(UsageError("only one file can come from standard input".into()).into());
        }
        let taken = destinations.uses_standard_output();
        if taken && self.json {
            let message = "--json and the output - cannot share standard output";
            return Err(UsageError(message.into()).into());
        }
        self.output_taken.store(taken, Ordering::Relaxed);
        Ok(())
    }

    /// Prints the result: the object under `--json`, else the text, and builds only that one.
    ///
    /// The object gains `notices`, `warnings` and `seconds` unless it has them.
    pub fn report(
        &self,
        text: impl FnOnce() -> String,
        object: impl FnOnce() -> Value,
    ) -> Result<()> {
        let report = if self.json {
            let mut object = object();
            if let Value::Object(members) = &mut object {
                let notices = lock(&self.terminal.notices).clone();
                members.entry("notices").or_insert(notices.into());
                members.entry("warnings").or_insert(self.warnings().into());
                members.entry("seconds").or_insert(self.seconds().into());
            }
            object.to_string()
        } else if self.quiet || self.output_taken.load(Ordering::Relaxed) {
            return Ok(());
        } else {
            text()
        };
        match writeln!(io::stdout(), "{}", report.trim_end()) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            result => result.context("cannot write to standard output"),
        }
    }
}

/// Writes to standard error. If that is closed there is nobody left to tell.
pub fn say(kind: &str, message: &dyn Display) {
    let _ = io::stderr().write_all(format!("{kind}: {message}\n").as_bytes());
}

fn lock(list: &Mutex<Vec<String>>) -> std::sync::MutexGuard<'_, Vec<String>> {
    list.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
}
