//! Reading says how far it has come, and stops when it is told to or memory is short.

use std::sync::{Arc, Mutex};

use bregman_core::Step;
use bregman_io::{
    ErrorKind, Memory, Observer, Result, Run, TableOptions, read_alignment, read_table,
};

use crate::support::*;

/// Cancels after this many steps.
struct Patience(usize, Mutex<Vec<Step>>);

impl Observer for Patience {
    fn progress(&self, step: Step) {
        self.1.lock().unwrap().push(step);
    }

    fn is_cancelled(&self) -> bool {
        self.1.lock().unwrap().len() > self.0
    }
}

/// A file for each path through the readers, and whether its size can be known.
fn long_files() -> [(Vec<u8>, bool); 6] {
    let array = |step: f64| npy_f64(&[50_000, 2], &[0.0, step, step, 0.0].repeat(25_000));
    [
        (body().repeat(500).into_bytes(), true),
        (gzip(body().repeat(500)), false),
        (array(1.0), true),
        (array(0.5), true),
        (gzip(array(0.5)), true),
        (">a\nMKVLEMKVLE\n".repeat(30_000).into_bytes(), true),
    ]
}

fn read_any(content: &[u8], run: &Run) -> Result<()> {
    match content[0] {
        b'>' => read_alignment(file(content), None, run).map(drop),
        _ => read_table(file(content), &TableOptions::default(), run).map(drop),
    }
}

#[test]
fn every_reader_reports_and_can_be_cancelled() {
    for (content, is_sized) in long_files() {
        let watch = |steps| {
            let observer = Arc::new(Patience(steps, Mutex::default()));
            let result = read_any(&content, &Run::new(0, Memory::default(), observer.clone()));
            let steps = observer.1.lock().unwrap().clone();
            (result.map_err(|error| error.kind()), steps)
        };
        let (result, steps) = watch(usize::MAX);
        let last = steps.iter().max_by_key(|step| step.done).unwrap();
        assert_eq!((result, last.total.is_some()), (Ok(()), is_sized));
        assert!(steps.len() > 5 && last.done > 400_000);
        assert!(last.total.is_none_or(|total| last.done <= total));
        assert_eq!(watch(2).0, Err(ErrorKind::Cancelled));
    }
}

#[test]
fn every_reader_is_held_to_the_budget() {
    for (content, _) in long_files() {
        let run = Run::new(0, Memory::new(Some(80_000)), Arc::new(()));
        let kind = read_any(&content, &run).unwrap_err().kind();
        assert!(matches!(kind, ErrorKind::Memory { needed } if needed > 80_000.0));
    }
}

#[test]
fn a_job_gets_the_most_threads_that_fit() {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(4)
        .build()
        .unwrap();
    let threads = |budget: u64| {
        let budget = budget + Memory::BUFFERS as u64;
        let bytes = |threads: usize| 1000.0 + 100.0 * threads as f64;
        let found = pool.install(|| Memory::new(Some(budget)).threads_for(bytes, "a job"));
        found.map_err(|error| error.kind())
    };
    assert_eq!([1400, 1399, 1100].map(threads), [Ok(4), Ok(3), Ok(1)]);
    let needed = 1100.0 + Memory::BUFFERS;
    assert_eq!(threads(1099), Err(ErrorKind::Memory { needed }));
}
