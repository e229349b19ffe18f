//! One job, run on threads of its own while the calling thread attends to Python.

use std::collections::HashMap;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bregman_io::options::{Options, Syntax};
use bregman_io::{ErrorKind, Memory, Message, Run, bad_usage, limits};
use bregman_workflow::jobs::ratio::Ratio;
use bregman_workflow::{Error, Outcome, Result};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::cluster::Spreader;
use crate::jobs::{self, Reply};
use crate::source::Source;
use crate::watch::{Watch, lock, spell};

/// How often signals are checked and progress is shown.
const POLL: Duration = Duration::from_millis(50);
const MOST_THREADS: usize = 1024;

/// A result that later jobs work on.
pub enum Held {
    Model(Box<Outcome>),
    Ratio(Box<Ratio>),
}

#[pyclass(frozen)]
pub struct Handle(pub Arc<Held>);

/// What is asked. A job takes each input and option that it knows.
pub struct Request {
    pub job: String,
    inputs: HashMap<String, Source>,
    options: Vec<(String, OsString)>,
    pub held: Option<Arc<Held>>,
    /// The one loop to run, if this process serves another.
    pub task: Option<String>,
}

impl Request {
    pub fn optional_input(&mut self, name: &str) -> Result<Option<bregman_io::input::Input>> {
        self.inputs.remove(name).map(Source::open).transpose()
    }

    pub fn input(&mut self, name: &'static str) -> Result<bregman_io::input::Input> {
        Ok((self.optional_input(name)?)
            .ok_or_else(|| bad_usage!((Message::option(name)) " is needed"))?)
    }

    /// Takes an option that belongs to no group.
    pub fn value<T: 'static>(
        &mut self,
        name: &'static str,
        syntax: Syntax<T>,
    ) -> Result<Option<T>> {
        let given = self.options.extract_if(.., |(own, _)| own == name).last();
        given
            .map(|(_, text)| {
                syntax
                    .parse(&text)
                    .map_err(|expected| invalid(name, &text, &expected))
            })
            .transpose()
    }

    pub fn needed<T: 'static>(&mut self, name: &'static str, syntax: Syntax<T>) -> Result<T> {
        Ok((self.value(name, syntax)?)
            .ok_or_else(|| bad_usage!((Message::option(name)) " is needed"))?)
    }

    pub fn group<O: Options>(&mut self) -> Result<O> {
        let mut group = O::default();
        for option in O::declarations() {
            let given = Vec::from_iter(self.options.extract_if(.., |(own, _)| own == option.name));
            if given.len() > 1 && !option.repeats {
                return Err(bad_usage!((Message::option(option.name)) " takes one value").into());
            }
            // `False` for an option that `True` stands alone for.
            for (_, text) in given
                .iter()
                .filter(|(_, text)| !(option.optional && text == "no"))
            {
                (group.set(option.name, text))
                    .map_err(|expected| invalid(option.name, text, &expected))?;
            }
        }
        Ok(group)
    }

    /// Refuses the options that the job did not take.
    pub fn finish(&self) -> Result<()> {
        match self.options.first() {
            Some((name, _)) => Err(bad_usage!("{} has no option `{name}`", self.job).into()),
            None => Ok(()),
        }
    }

    /// Takes the options that every job has.
    pub fn start(&mut self, watch: Arc<Watch>) -> Result<(Run, ThreadPool)> {
        let seed = Syntax::new("N", |text| {
            text.parse()
                .map_err(|_| "expected a whole number of 0 or more".into())
        });
        let (seed, budget) = (
            self.value("seed", seed)?,
            self.value("max_memory", Syntax::new("SIZE", limits::parse_size))?,
        );
        let run = Run::new(seed.unwrap_or(0), Memory::new(budget), watch);
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let threads = self
            .value("threads", Syntax::at_least("N", 1))?
            .unwrap_or(cores);
        // A pool that lasts no longer than its call cannot hang a forked child.
        let pool = ThreadPoolBuilder::new()
            .num_threads(threads.min(run.memory.threads_to_start(MOST_THREADS)));
        Ok((run, pool.build().map_err(std::io::Error::other)?))
    }
}

fn invalid(name: &'static str, text: &OsString, expected: &str) -> Error {
    bad_usage!((Message::setting(name, text.display())) ": {expected}").into()
}

/// The package's exception for an error.
pub fn raise(py: Python<'_>, error: &Error) -> PyErr {
    let class = match error.kind() {
        ErrorKind::Usage => "OptionError",
        ErrorKind::Memory { .. } => "MemoryLimitError",
        ErrorKind::Io(std::io::ErrorKind::NotFound) => "MissingFileError",
        ErrorKind::Io(_) => "FileError",
        _ => "DataError",
    };
    let made = py
        .import("bregman.errors")
        .and_then(|errors| errors.getattr(class)?.call1((spell(error.message()),)));
    made.map_or_else(|failure| failure, PyErr::from_value)
}

#[pyclass(frozen)]
pub struct Call(Mutex<Option<Request>>);

impl Call {
    pub fn take(&self) -> PyResult<Request> {
        (lock(&self.0).take())
            .ok_or_else(|| pyo3::exceptions::PyRuntimeError::new_err("a call runs once"))
    }
}

#[pymethods]
impl Call {
    #[new]
    fn new(
        job: String,
        inputs: HashMap<String, Source>,
        options: Vec<(String, OsString)>,
        handle: Option<Py<Handle>>,
    ) -> Self {
        let held = handle.map(|handle| handle.get().0.clone());
        Self(Mutex::new(Some(Request {
            job,
            inputs,
            options,
            held,
            task: None,
        })))
    }

    /// Runs the job. `progress` hears of its steps, and `spread` computes the parts of its loops.
    fn run<'py>(
        &self,
        py: Python<'py>,
        progress: Py<PyAny>,
        spread: Option<Py<PyAny>>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let (mut request, mut watch) = (self.take()?, Watch::default());
        watch.dispatcher =
            spread.map(|spread| Arc::new(Spreader(spread, watch.interruption.clone())) as _);
        let watch = Arc::new(watch);
        let (run, pool) = request
            .start(watch.clone())
            .map_err(|error| raise(py, &error))?;
        let attend = |py: Python<'_>| -> PyResult<()> {
            py.check_signals()?;
            let step = lock(&watch.step).take();
            step.map_or(Ok(()), |step| {
                progress
                    .call1(py, (step.task, step.done, step.total))
                    .map(drop)
            })
        };
        let reply = py.detach(|| {
            pool.in_place_scope(|scope| {
                let (sender, receiver) = channel();
                scope.spawn(move |_| drop(sender.send(jobs::run(&mut request, &run))));
                loop {
                    match receiver.recv_timeout(POLL) {
                        Err(RecvTimeoutError::Timeout) => Python::attach(attend)
                            .unwrap_or_else(|error| watch.interruption.set(error)),
                        ended => return ended.ok(),
                    }
                }
            })
        });
        if let Some(error) = lock(&watch.interruption.error).take() {
            return Err(error);
        }
        // The scope has passed on any panic, so there is a reply.
        let Reply {
            summary,
            files,
            held,
        } = reply
            .unwrap_or_else(|| Ok(Reply::default()))
            .map_err(|error| raise(py, &error))?;
        let answer = PyDict::new(py);
        answer.set_item("summary", summary)?;
        answer.set_item(
            "files",
            HashMap::<_, _>::from_iter(
                files
                    .into_iter()
                    .map(|(name, bytes)| (name, PyBytes::new(py, &bytes))),
            ),
        )?;
        answer.set_item("handle", held.map(|held| Handle(Arc::new(held))))?;
        answer.set_item("notices", lock(&watch.notices).clone())?;
        answer.set_item("warnings", lock(&watch.warnings).clone())?;
        Ok(answer)
    }
}
