use std::io::{self, Read};

use bregman_core::Monitor;

use crate::{Error, Memory, Result, Run};

/// The most that a parser allocates for each byte of a line.
pub const BYTES_PER_BYTE: f64 = 32.0;

/// Hears how far reading has come, and stops it if it is cancelled or memory is about to run out.
#[derive(Debug, Clone)]
pub struct Watch {
    monitor: Monitor,
    memory: Memory,
}

impl Watch {
    pub fn new(run: &Run) -> Self {
        let (monitor, memory) = (run.monitor(), run.memory.clone());
        Self { monitor, memory }
    }

    /// Says that `done` bytes are read, and that a block of `next` is about to be parsed.
    pub fn report(&self, done: usize, total: Option<usize>, next: usize) -> Result<()> {
        // Text can grow as it is decoded.
        let done = done.min(total.unwrap_or(done));
        self.monitor.report("reading", done, total)?;
        (self.memory).check_caps(BYTES_PER_BYTE * next as f64, "reading further")
    }
}

/// A stream that reports before each read.
pub struct Watched<R> {
    pub stream: R,
    pub watch: Watch,
    pub done: usize,
    pub total: Option<usize>,
}

impl<R: Read> Read for Watched<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (self.watch.report(self.done, self.total, buffer.len()))
            .map_err(io::Error::other::<Error>)?;
        let count = self.stream.read(buffer)?;
        self.done += count;
        Ok(count)
    }
}
