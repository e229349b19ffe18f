use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;

use crate::error::Error;

/// Hears the name of a loop and the steps that it has done, and cancels it by returning `Break`.
pub(crate) type Callback = dyn Fn(&'static str, usize) -> ControlFlow<()> + Send + Sync;

/// The caller's callback, if there is one.
#[derive(Clone, Default)]
pub(crate) struct Monitor(pub Option<Arc<Callback>>);

impl Monitor {
    pub(crate) fn report(&self, task: &'static str, done: usize) -> Result<(), Error> {
        match &self.0 {
            Some(callback) if callback(task, done).is_break() => Err(Error::Cancelled),
            _ => Ok(()),
        }
    }
}

impl fmt::Debug for Monitor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Monitor").finish_non_exhaustive()
    }
}
