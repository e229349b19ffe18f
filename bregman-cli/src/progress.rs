//! A progress bar that appears only on a terminal, and only once a job proves long.

use std::io::{self, IsTerminal};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const PATIENCE: Duration = Duration::from_millis(300);

/// Cleared when dropped.
#[derive(Debug)]
pub struct Progress {
    label: &'static str,
    steps: Option<u64>,
    show_after: Option<Instant>,
    bar: OnceLock<ProgressBar>,
}

impl Progress {
    pub(crate) fn new(label: &'static str, steps: Option<u64>, wanted: bool) -> Self {
        let visible = wanted && io::stderr().is_terminal();
        Self {
            label,
            steps,
            show_after: visible.then(|| Instant::now() + PATIENCE),
            bar: OnceLock::new(),
        }
    }

    /// Moves to `step`. The detail is built only if the bar is showing.
    pub fn update(&self, step: u64, detail: impl FnOnce() -> String) {
        if self.show_after.is_some_and(|time| Instant::now() >= time) {
            let bar = self.bar.get_or_init(|| self.start());
            bar.set_position(step);
            bar.set_message(detail());
        }
    }

    fn start(&self) -> ProgressBar {
        let (bar, template) = match self.steps {
            Some(steps) => (
                ProgressBar::new(steps),
                "{prefix} [{bar:30}] {elapsed} {msg}",
            ),
            None => (
                ProgressBar::new_spinner(),
                "{prefix} {spinner} {elapsed} {msg}",
            ),
        };
        let style = ProgressStyle::with_template(template).expect("the templates are valid");
        bar.with_style(style.progress_chars("=> "))
            .with_prefix(self.label)
            .with_finish(ProgressFinish::AndClear)
    }
}
