//! A progress bar that appears only on a terminal, and only once a job proves long.

use std::io::{self, IsTerminal};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use bregman_core::Step;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const PATIENCE: Duration = Duration::from_millis(300);
/// A loop keeps the bar this long after its last step, so that loops inside it do not flicker.
const TENURE: Duration = Duration::from_secs(2);

#[derive(Debug)]
struct Shown {
    bar: ProgressBar,
    step: Step,
    at: Instant,
}

/// One bar for the whole command, which shows the task in hand.
#[derive(Debug)]
pub struct Progress {
    show_after: Option<Instant>,
    shown: Mutex<Option<Shown>>,
}

impl Progress {
    pub fn new(wanted: bool) -> Self {
        let visible = wanted && io::stderr().is_terminal();
        Self {
            show_after: visible.then(|| Instant::now() + PATIENCE),
            shown: Mutex::default(),
        }
    }

    pub fn show(&self, step: Step) {
        let at = Instant::now();
        if self.show_after.is_none_or(|time| at < time) {
            return;
        }
        let mut shown = self.shown();
        let is_running = |old: &Shown| {
            old.step
                .total
                .is_some_and(|total| old.step.done + 1 < total)
                && at < old.at + TENURE
        };
        let bar = match shown.take() {
            Some(old) if (old.step.task, old.step.total) == (step.task, step.total) => old.bar,
            Some(old) if old.step.task != step.task && is_running(&old) => {
                old.bar.tick();
                *shown = Some(old);
                return;
            }
            old => {
                drop(old);
                start(step)
            }
        };
        bar.set_position(step.done as u64);
        *shown = Some(Shown { bar, step, at });
    }

    /// Adds a detail to the bar. It is built only if the bar is showing.
    pub fn annotate(&self, detail: impl FnOnce() -> String) {
        if let Some(shown) = &*self.shown() {
            shown.bar.set_message(detail());
        }
    }

    /// Makes way for other text. The next step brings the bar back.
    pub fn clear(&self) {
        *self.shown() = None;
    }

    fn shown(&self) -> MutexGuard<'_, Option<Shown>> {
        self.shown.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn start(step: Step) -> ProgressBar {
    let (bar, template) = match step.total {
        Some(total) => (
            ProgressBar::new(total as u64),
            "{prefix} [{bar:30}] {percent}% {elapsed} {wide_msg}",
        ),
        None => (
            ProgressBar::new_spinner(),
            "{prefix} {spinner} {elapsed} step {pos} {wide_msg}",
        ),
    };
    let style = ProgressStyle::with_template(template).expect("the templates are valid");
    bar.with_style(style.progress_chars("=> "))
        .with_prefix(step.task)
        .with_finish(ProgressFinish::AndClear)
}
