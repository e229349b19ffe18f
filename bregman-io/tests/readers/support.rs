//! Reading bytes with options written as on a command line.

use std::io::Cursor;
use std::sync::{Arc, Mutex};

use bregman_io::input::Input;
use bregman_io::options::Options;
use bregman_io::{
    Memory, Message, Observer, Result, Run, Samples, Schema, TableOptions, read_table,
};
use tempfile::NamedTempFile;

pub use crate::files::*;

pub fn file(content: impl AsRef<[u8]>) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, content).unwrap();
    file
}

pub fn input(bytes: impl AsRef<[u8]>) -> Result<Input> {
    Input::from_reader("t", Cursor::new(bytes.as_ref().to_vec()))
}

#[derive(Default)]
struct Notices(Mutex<String>);

impl Observer for Notices {
    fn notice(&self, message: &Message) {
        *self.0.lock().unwrap() += &format!("{message}\n");
    }
}

/// A table that was read, and what was said of it.
#[derive(Debug)]
pub struct Read {
    pub schema: Schema,
    pub samples: Samples,
    pub notices: String,
}

impl Read {
    #[track_caller]
    pub fn says(self, phrase: &str) -> Self {
        assert!(self.notices.contains(phrase), "{}", self.notices);
        self
    }
}

pub fn read(content: impl AsRef<[u8]>, flags: &str) -> Result<Read> {
    let mut options = TableOptions::default();
    for [flag, value] in Vec::from_iter(flags.split_whitespace()).as_chunks().0 {
        options
            .set(&flag[2..].replace('-', "_"), value.as_ref())
            .unwrap();
    }
    let notices = Arc::new(Notices::default());
    let run = Run::new(0, Memory::default(), notices.clone());
    let (schema, samples) = read_table(file(content), &options, &run)?;
    let notices = notices.0.lock().unwrap().clone();
    Ok(Read {
        schema,
        samples,
        notices,
    })
}

/// Reading gives the states of [`bits`].
#[track_caller]
pub fn same_rows(content: impl AsRef<[u8]>, flags: &str) -> Read {
    let found = read(content, flags).unwrap();
    assert_eq!(found.samples.rows().states(), bits().concat());
    found
}

#[track_caller]
pub fn refused(content: impl AsRef<[u8]>, flags: &str, phrases: &[&str]) {
    let message = read(content, flags).unwrap_err().to_string();
    assert!(
        phrases.iter().all(|phrase| message.contains(phrase)),
        "{message}"
    );
}

/// A file that another program wrote, with the rows of [`bits`].
pub fn book(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/books/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// A zip archive with one member's bytes changed.
pub fn repacked(archive: &[u8], member: &str, change: impl Fn(Vec<u8>) -> Vec<u8>) -> Vec<u8> {
    let mut old = zip::ZipArchive::new(Cursor::new(archive)).unwrap();
    let mut new = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let stored =
        zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for name in Vec::from_iter(
        (0..old.len()).map(|at| old.by_index(at).unwrap().name().unwrap().to_string()),
    ) {
        let mut bytes = Vec::new();
        std::io::copy(&mut old.by_name(&name).unwrap(), &mut bytes).unwrap();
        new.start_file(&name, stored).unwrap();
        let bytes = if name == member { change(bytes) } else { bytes };
        std::io::Write::write_all(&mut new, &bytes).unwrap();
    }
    new.finish().unwrap().into_inner()
}
