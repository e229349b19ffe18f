//! What a running job tells Python, and how Python stops it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bregman_core::{Dispatcher, Step};
use bregman_io::{Hint, Message, Observer};
use pyo3::prelude::*;

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A message with its options as Python's arguments, such as `method="nce"`.
pub fn spell(message: &Message) -> String {
    let literal = |value: &str| match value.parse::<f64>() {
        Ok(_) => value.to_owned(),
        // A placeholder, or a value that came with its quotes.
        _ if value == "N" || value.starts_with('"') => value.to_owned(),
        _ => format!("{value:?}"),
    };
    message.render(|Hint { option, value }| match value {
        Some(value) => format!(
            "{option}={}",
            Vec::from_iter(value.split(" or ").map(literal)).join(" or ")
        ),
        None => format!("`{option}`"),
    })
}

/// The first exception, which also cancels the job.
#[derive(Default)]
pub struct Interruption {
    is_set: AtomicBool,
    pub error: Mutex<Option<PyErr>>,
}

impl Interruption {
    pub fn set(&self, error: PyErr) {
        lock(&self.error).get_or_insert(error);
        self.is_set.store(true, Ordering::Relaxed);
    }

    pub fn is_set(&self) -> bool {
        self.is_set.load(Ordering::Relaxed)
    }
}

/// Keeps what the job says until the calling thread fetches it.
#[derive(Default)]
pub struct Watch {
    pub notices: Mutex<Vec<String>>,
    pub warnings: Mutex<Vec<String>>,
    pub step: Mutex<Option<Step>>,
    pub interruption: Arc<Interruption>,
    pub dispatcher: Option<Arc<dyn Dispatcher>>,
}

impl Observer for Watch {
    fn notice(&self, message: &Message) {
        lock(&self.notices).push(spell(message));
    }

    fn warning(&self, message: &Message) {
        lock(&self.warnings).push(spell(message));
    }

    fn progress(&self, step: Step) {
        *lock(&self.step) = Some(step);
    }

    fn is_cancelled(&self) -> bool {
        self.interruption.is_set()
    }

    fn dispatcher(&self) -> Option<Arc<dyn Dispatcher>> {
        self.dispatcher.clone()
    }
}
