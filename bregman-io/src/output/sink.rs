use std::io::{self, Write};

use super::Format;

/// Where an output goes, and the format that its name asks for.
pub struct Sink<'a> {
    writer: &'a mut dyn Write,
    format: Option<Format>,
}

impl<'a> Sink<'a> {
    pub fn new(writer: &'a mut dyn Write, format: Option<Format>) -> Self {
        Self { writer, format }
    }

    pub fn format(&self) -> Option<Format> {
        self.format
    }
}

impl Write for Sink<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}
