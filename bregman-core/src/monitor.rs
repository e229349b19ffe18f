use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;

use crate::Error;

type Callback = dyn Fn(Step) -> ControlFlow<()> + Send + Sync;

/// How far a long loop has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// What the loop does, such as "annealing".
    pub task: &'static str,
    /// The steps that are done.
    pub done: usize,
    /// The steps in all, if that is known.
    pub total: Option<usize>,
}

/// Hears from long loops, and can cancel them. The default one does neither.
///
/// It may be called from several threads at once, and never changes a result.
///
/// ```
/// use std::ops::ControlFlow;
/// use bregman_core::{Error, Monitor};
///
/// let monitor = Monitor::new(|step| match step.done {
///     0..10 => ControlFlow::Continue(()),
///     _ => ControlFlow::Break(()),
/// });
/// assert_eq!(monitor.report("counting", 9, Some(20)), Ok(()));
/// assert_eq!(monitor.report("counting", 10, Some(20)), Err(Error::Cancelled));
/// ```
#[derive(Clone, Default)]
pub struct Monitor(Option<Arc<Callback>>);

impl Monitor {
    /// Calls `callback` at each step. It cancels the work by returning `Break`.
    pub fn new(callback: impl Fn(Step) -> ControlFlow<()> + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(callback)))
    }

    /// Says that `done` steps of `task` are done.
    ///
    /// # Errors
    /// [`Error::Cancelled`] if the loop should stop.
    pub fn report(
        &self,
        task: &'static str,
        done: usize,
        total: Option<usize>,
    ) -> Result<(), Error> {
        match &self.0 {
            Some(callback) if callback(Step { task, done, total }).is_break() => {
                Err(Error::Cancelled)
            }
            _ => Ok(()),
        }
    }
}

impl fmt::Debug for Monitor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Monitor").finish_non_exhaustive()
    }
}
