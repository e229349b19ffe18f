//! The two ends of a loop whose parts other processes compute. Python carries the parts between.
//!
//! A worker runs the same job as the driver up to that loop, and stays in it to serve requests.

use std::ops::{ControlFlow, Range};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};

use bregman_core::{Dispatcher, Part};
use bregman_io::bad_input;
use bregman_workflow::Error;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;
use rayon::prelude::*;

use crate::call::{Call, raise};
use crate::jobs;
use crate::watch::{Interruption, Watch, lock};

/// A part on its way: the bytes of its numbers, or why it failed.
#[derive(FromPyObject)]
enum Packed {
    Failure(String),
    Numbers(PyBackedBytes),
}

/// The driver's end. Its function gives an iterator of lists of parts, which are empty while it waits.
pub struct Spreader(pub Py<PyAny>, pub Arc<Interruption>);

impl Dispatcher for Spreader {
    fn dispatch(
        &self,
        task: &'static str,
        total: usize,
        _: &(dyn Fn(usize) -> Part + Sync),
        take: &mut dyn FnMut(Part) -> ControlFlow<()>,
    ) {
        let Self(spread, interruption) = self;
        let unpack = |packed| match packed {
            Packed::Failure(cause) => Err(cause),
            Packed::Numbers(bytes) => Ok(bytes
                .as_chunks()
                .0
                .iter()
                .map(|&x| f64::from_le_bytes(x))
                .collect()),
        };
        let mut carry = || -> PyResult<()> {
            let batches = Python::attach(|py| spread.call1(py, (task, total)))?;
            while !interruption.is_set() {
                let next = Python::attach(|py| -> PyResult<Option<Vec<Packed>>> {
                    let batch = batches.bind(py).try_iter()?.next().transpose()?;
                    batch.map(|batch| batch.extract()).transpose()
                })?;
                if next.is_none_or(|parts| {
                    parts
                        .into_iter()
                        .map(unpack)
                        .try_for_each(&mut *take)
                        .is_break()
                }) {
                    break;
                }
            }
            Python::attach(|py| batches.call_method0(py, "close").map(drop))
        };
        carry().unwrap_or_else(|error| interruption.set(error));
    }
}

type Order = (Range<usize>, Sender<Vec<Part>>);

struct Serving(Mutex<Option<Receiver<Order>>>);

impl Dispatcher for Serving {
    fn dispatch(
        &self,
        _: &'static str,
        total: usize,
        compute: &(dyn Fn(usize) -> Part + Sync),
        _: &mut dyn FnMut(Part) -> ControlFlow<()>,
    ) {
        let orders = lock(&self.0).take();
        for (Range { start, end }, reply) in orders.into_iter().flatten() {
            let _ = reply.send(
                (start..end.min(total))
                    .into_par_iter()
                    .map(compute)
                    .collect(),
            );
        }
    }
}

/// A worker's end. The job ends when this is dropped.
#[pyclass(frozen)]
pub struct Server {
    orders: Sender<Order>,
    failure: Arc<Mutex<Option<Error>>>,
}

#[pymethods]
impl Server {
    #[new]
    fn new(py: Python<'_>, call: &Call, task: String) -> PyResult<Self> {
        let (mut request, (orders, receiver)) = (call.take()?, channel());
        request.task = Some(task);
        let dispatcher = Some(Arc::new(Serving(Mutex::new(Some(receiver)))) as _);
        let watch = Arc::new(Watch {
            dispatcher,
            ..Watch::default()
        });
        let (run, pool) = request.start(watch).map_err(|error| raise(py, &error))?;
        let failure = Arc::<Mutex<_>>::default();
        let slot = failure.clone();
        // Dropping the run closes the channel, so whoever waits on it then finds the failure.
        std::thread::spawn(move || {
            *lock(&slot) = pool.install(|| jobs::run(&mut request, &run)).err()
        });
        Ok(Self { orders, failure })
    }

    /// The parts from `start` up to `end`.
    fn parts<'py>(
        &self,
        py: Python<'py>,
        start: usize,
        end: usize,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let (reply, answer) = channel();
        let _ = self.orders.send((start..end, reply));
        let parts = py
            .detach(move || answer.recv())
            .map_err(|_| match &*lock(&self.failure) {
                Some(error) => raise(py, error),
                None => raise(
                    py,
                    &bad_input!("a worker's job ended before its loop").into(),
                ),
            })?;
        let pack = |part: Part| match part {
            Ok(numbers) => PyBytes::new(
                py,
                Vec::from_iter(numbers.iter().map(|x| x.to_le_bytes())).as_flattened(),
            )
            .into_any(),
            Err(cause) => pyo3::types::PyString::new(py, &cause).into_any(),
        };
        Ok(parts.into_iter().map(pack).collect())
    }
}
