use std::io::{ErrorKind, Read};

use crate::limits::LINE_BYTES;
use crate::{Result, bad_input, ensure};

/// Small enough to stay in cache between the read and the parse.
const BLOCK_BYTES: usize = 64 << 10;

/// The lines of a stream, ended by LF, CRLF or CR, each within the limit on line length.
pub struct Lines<R> {
    reader: R,
    buffer: Vec<u8>,
    /// The unread part of the buffer.
    start: usize,
    end: usize,
    /// Where the current line lies.
    line: (usize, usize),
    number: usize,
    after_return: bool,
}

impl<R: Read> Lines<R> {
    pub fn new(reader: R) -> Self {
        Self {
            reader,
            buffer: vec![0; BLOCK_BYTES],
            start: 0,
            end: 0,
            line: (0, 0),
            number: 0,
            after_return: false,
        }
    }

    /// The current line, without its ending.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.buffer[self.line.0..self.line.1]
    }

    /// The current line as text.
    pub fn text(&self) -> Result<&str> {
        let text = str::from_utf8(self.bytes()).ok();
        text.filter(|text| memchr::memchr(0, text.as_bytes()).is_none())
            .ok_or_else(|| {
                let line = self.number;
                bad_input!(
                    "line {line} has bytes that are not UTF-8 text; save the file as UTF-8, or name \
                     its encoding, as in " encoding="windows-1252"
                )
            })
    }

    /// The number of the current line, from 1.
    pub fn number(&self) -> usize {
        self.number
    }

    /// Moves to the next line, if there is one.
    #[inline]
    pub fn advance(&mut self) -> Result<bool> {
        if self.after_return
            && (self.start < self.end || self.refill()?)
            && self.buffer[self.start] == b'\n'
        {
            self.start += 1;
        }
        let mut searched = 0;
        let (length, ending) = loop {
            let unread = &self.buffer[self.start..self.end];
            if let Some(at) = memchr::memchr2(b'\n', b'\r', &unread[searched..]) {
                break (searched + at, Some(unread[searched + at]));
            }
            searched = unread.len();
            if !self.refill()? {
                break (searched, None);
            }
        };
        self.after_return = ending == Some(b'\r');
        self.line = (self.start, self.start + length);
        self.start += length + usize::from(ending.is_some());
        let found = length > 0 || ending.is_some();
        self.number += usize::from(found);
        Ok(found)
    }

    fn refill(&mut self) -> Result<bool> {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        if self.end == self.buffer.len() {
            ensure!(
                self.end < LINE_BYTES,
                "line {} is longer than the limit of {} MiB",
                self.number + 1,
                LINE_BYTES >> 20
            );
            self.buffer.resize(2 * self.end, 0);
        }
        loop {
            match self.reader.read(&mut self.buffer[self.end..]) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                result => {
                    let count = result?;
                    self.end += count;
                    return Ok(count > 0);
                }
            }
        }
    }
}
