use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;

use rayon::prelude::*;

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

/// What one of a loop's independent parts gave, such as a resample, or why it failed.
#[doc(hidden)]
pub type Part = Result<Vec<f64>, String>;

/// Has the parts of a loop computed elsewhere, by processes that run the same loop.
#[doc(hidden)]
pub trait Dispatcher: Send + Sync {
    /// Gives `take` the parts `0..total` in order, until it breaks. Stopping sooner cancels the loop.
    fn dispatch(
        &self,
        task: &'static str,
        total: usize,
        compute: &(dyn Fn(usize) -> Part + Sync),
        take: &mut dyn FnMut(Part) -> ControlFlow<()>,
    );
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
pub struct Monitor {
    callback: Option<Arc<Callback>>,
    dispatcher: Option<Arc<dyn Dispatcher>>,
}

impl Monitor {
    /// Calls `callback` at each step. It cancels the work by returning `Break`.
    pub fn new(callback: impl Fn(Step) -> ControlFlow<()> + Send + Sync + 'static) -> Self {
        Self {
            callback: Some(Arc::new(callback)),
            dispatcher: None,
        }
    }

    /// Hands the loops of [`for_parts`](Self::for_parts) to a dispatcher.
    #[doc(hidden)]
    #[must_use]
    pub fn dispatcher(self, dispatcher: Option<Arc<dyn Dispatcher>>) -> Self {
        Self { dispatcher, ..self }
    }

    /// Computes `total` parts, `each` for every thread at a time, and gives them to `take` in order.
    ///
    /// `take` says whether to go on.
    #[doc(hidden)]
    pub fn for_parts<E: From<Error>>(
        &self,
        (task, total, each): (&'static str, usize, usize),
        compute: &(dyn Fn(usize) -> Part + Sync),
        take: &mut dyn FnMut(usize, Part) -> Result<bool, E>,
    ) -> Result<(), E> {
        let (mut done, mut goes_on) = (0, Ok(true));
        let mut take = |part| {
            goes_on = take(done, part).and_then(|goes_on| {
                done += 1;
                self.report(task, done, Some(total))?;
                Ok(goes_on)
            });
            match goes_on {
                Ok(true) => ControlFlow::Continue(()),
                _ => ControlFlow::Break(()),
            }
        };
        if let Some(dispatcher) = &self.dispatcher {
            dispatcher.dispatch(task, total, compute, &mut take);
        } else {
            let wave = each * rayon::current_num_threads();
            let _ = (0..total).step_by(wave).try_for_each(|first| {
                let parts = (first..total.min(first + wave))
                    .into_par_iter()
                    .map(compute);
                parts
                    .collect::<Vec<_>>()
                    .into_iter()
                    .try_for_each(&mut take)
            });
        }
        match goes_on? && done < total {
            true => Err(Error::Cancelled.into()),
            false => Ok(()),
        }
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
        match &self.callback {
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
