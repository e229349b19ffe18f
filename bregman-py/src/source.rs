//! Inputs that Python names or holds.

use std::io::{self, BufReader, Read};
use std::path::PathBuf;
use std::sync::Arc;

use bregman_io::input::Input;
use bregman_workflow::Result;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

/// Bytes that are fetched under the GIL at a time. They stay in cache on their way across.
const PIECE: usize = 256 << 10;

#[derive(FromPyObject)]
pub enum Source {
    /// What messages call it, a function from a start and an end to those of its bytes, and the
    /// JSON of its frame if it is one.
    Held(String, Py<PyAny>, Option<String>),
    Path(PathBuf),
}

impl Source {
    pub fn open(self) -> Result<Input> {
        let (name, slice, frame) = match self {
            Self::Path(path) => return Ok(Input::open(&path)?),
            Self::Held(name, slice, frame) => (name, Arc::new(slice), frame),
        };
        let stream = BufReader::with_capacity(PIECE, Stream(slice.clone(), 0));
        let mut input = Input::from_reader(&name, stream)?;
        input.frame = frame.as_deref().map(serde_json::from_str).transpose()?;
        input.read_at = Some(Box::new(move |bytes, at| {
            Stream(slice.clone(), at).read_exact(bytes)
        }));
        Ok(input)
    }
}

/// The function and a place. An array is never copied whole.
struct Stream(Arc<Py<PyAny>>, u64);

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(slice, at) = self;
        let end = *at + buffer.len().min(PIECE) as u64;
        let piece = Python::attach(|py| -> PyResult<PyBackedBytes> {
            Ok(slice.bind(py).call1((*at, end))?.extract()?)
        });
        let count =
            (&piece.map_err(|error| io::Error::other(error.to_string()))?[..]).read(buffer)?;
        *at += count as u64;
        Ok(count)
    }
}
