use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, PoisonError};

use bregman_core::{Dispatcher, Monitor, Step};

use crate::{Memory, Message};

/// Hears all that a [`Run`] has to say. By default it ignores everything.
///
/// Its methods may be called from several threads at once.
pub trait Observer: Send + Sync {
    /// Something was assumed or left out.
    fn notice(&self, _message: &Message) {}

    /// The result may not be what the user wants.
    fn warning(&self, _message: &Message) {}

    /// A long loop has come this far.
    fn progress(&self, _step: Step) {}

    /// A fit has reached this objective, and this largest entry of its gradient.
    fn objective(&self, _value: f64, _gradient: f64) {}

    /// Whether to stop. Every long loop asks.
    fn is_cancelled(&self) -> bool {
        false
    }

    /// Who computes resamples, permutations and regressions, if this process does not.
    #[doc(hidden)]
    fn dispatcher(&self) -> Option<Arc<dyn Dispatcher>> {
        None
    }
}

impl Observer for () {}

/// What every job is handed: its seed, its memory budget and its observer.
pub struct Run {
    /// The seed of every random choice.
    pub seed: u64,
    /// What the job may allocate.
    pub memory: Memory,
    observer: Arc<dyn Observer>,
    warnings: Mutex<Vec<String>>,
}

/// The seed 0, the memory that is available, and nobody watching.
impl Default for Run {
    fn default() -> Self {
        Self::new(0, Memory::default(), Arc::new(()))
    }
}

impl Run {
    /// A run with these three.
    pub fn new(seed: u64, memory: Memory, observer: Arc<dyn Observer>) -> Self {
        Self {
            seed,
            memory,
            observer,
            warnings: Mutex::default(),
        }
    }

    /// Says what was assumed or left out.
    pub fn notice(&self, message: impl Into<Message>) {
        self.observer.notice(&message.into());
    }

    /// Says why the result may not be what the user wants.
    pub fn warn(&self, message: impl Into<Message>) {
        let message = message.into();
        self.observer.warning(&message);
        let mut warnings = self.warnings.lock().unwrap_or_else(PoisonError::into_inner);
        warnings.push(message.to_string());
    }

    /// The warnings so far.
    pub fn warnings(&self) -> Vec<String> {
        let warnings = self.warnings.lock();
        warnings.unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Whoever is watching.
    pub fn observer(&self) -> Arc<dyn Observer> {
        self.observer.clone()
    }

    /// Passes a loop's progress to the observer, which may cancel it.
    pub fn monitor(&self) -> Monitor {
        self.watch(true)
    }

    /// The same for a loop whose parts other processes may compute.
    #[doc(hidden)]
    pub fn dispatching_monitor(&self) -> Monitor {
        self.monitor().dispatcher(self.observer.dispatcher())
    }

    /// The same without the progress, for a loop inside one that reports its own.
    pub fn silent_monitor(&self) -> Monitor {
        self.watch(false)
    }

    fn watch(&self, shown: bool) -> Monitor {
        let observer = self.observer();
        Monitor::new(move |step| {
            if shown {
                observer.progress(step);
            }
            match observer.is_cancelled() {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }
        })
    }
}
