//! The ways a command speaks to its user.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use bregman_core::Step;
use bregman_io::{Message, Observer, Run, Within, require};
use bregman_workflow::{Result, Summary};
use serde_json::Value;

use crate::outputs::Outputs;
use crate::progress::Progress;

/// How a command that wrote its outputs ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    /// Exit status 0.
    Done,
    /// Exit status 3.
    Unsound,
}

/// Results go to standard output, and all else to standard error.
#[derive(Debug)]
pub struct Terminal {
    json: bool,
    quiet: bool,
    output_taken: AtomicBool,
    started: Instant,
    notices: Mutex<Vec<String>>,
    progress: Progress,
}

impl Terminal {
    pub fn new(json: bool, quiet: bool) -> Self {
        Self {
            json,
            quiet,
            output_taken: AtomicBool::new(false),
            started: Instant::now(),
            notices: Mutex::default(),
            progress: Progress::new(!quiet),
        }
    }

    /// Gives each standard stream one use. An output that goes there takes the summary's place.
    pub fn assign_streams(&self, outputs: &Outputs) -> Result<()> {
        require!(
            outputs.readers_of_standard_input() <= 1,
            "only one file can come from standard input"
        );
        let taken = outputs.uses_standard_output();
        require!(!(taken && self.json), json " and the output - cannot share standard output");
        self.output_taken.store(taken, Ordering::Relaxed);
        Ok(())
    }

    /// Prints the result. As JSON it gains `notices`, `warnings` and `seconds` unless it has them.
    pub fn report(&self, result: &dyn Summary, run: &Run) -> Result<Status> {
        self.progress.clear();
        let status = if result.is_sound() {
            Status::Done
        } else {
            Status::Unsound
        };
        let report = if self.json {
            let mut object = result.object();
            if let Value::Object(members) = &mut object {
                let notices = self.notices.lock().unwrap_or_else(PoisonError::into_inner);
                let seconds = self.started.elapsed().as_secs_f64();
                members.entry("notices").or_insert(notices.clone().into());
                members.entry("warnings").or_insert(run.warnings().into());
                members.entry("seconds").or_insert(seconds.into());
            }
            object.to_string()
        } else if self.quiet || self.output_taken.load(Ordering::Relaxed) {
            return Ok(status);
        } else {
            result.text()
        };
        match writeln!(io::stdout(), "{}", report.trim_end()) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => {}
            written => written.within("cannot write to standard output")?,
        }
        Ok(status)
    }

    /// Writes to standard error. If that is closed there is nobody left to tell.
    pub fn say(&self, kind: &str, message: &dyn Display) {
        self.progress.clear();
        let _ = io::stderr().write_all(format!("{kind}: {message}\n").as_bytes());
    }
}

impl Observer for Terminal {
    fn notice(&self, message: &Message) {
        if !self.quiet {
            self.say("note", message);
        }
        let mut notices = self.notices.lock().unwrap_or_else(PoisonError::into_inner);
        notices.push(message.to_string());
    }

    fn warning(&self, message: &Message) {
        self.say("warning", message);
    }

    fn progress(&self, step: Step) {
        self.progress.show(step);
    }

    fn objective(&self, value: f64, gradient: f64) {
        (self.progress).annotate(|| format!("objective {value:.6}, gradient {gradient:.1e}"));
    }
}
