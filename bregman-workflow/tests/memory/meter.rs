use std::sync::{Mutex, MutexGuard, PoisonError};

use bregman_core::kernel::linalg::{multiply, view, view_mut};
use bregman_io::options::Options;
use bregman_io::{ErrorKind, Memory, Run};
use bregman_workflow::Result;
use peak_alloc::PeakAlloc;
use rayon::{ThreadPool, ThreadPoolBuilder};

#[global_allocator]
static ALLOCATOR: PeakAlloc = PeakAlloc;

/// The allocator counts for the whole process, so the tests take turns.
static TURN: Mutex<()> = Mutex::new(());

/// Jobs whose estimates allow for work that these data do not call for, such as a long history of
/// steps or a second preconditioner. They are held to 4.5 times their peak, and the rest to twice.
const LOOSE: [&str; 13] = [
    "gaussian by default",
    "potts likelihood",
    "potts l2=cv",
    "potts nodewise=and edges_only",
    "nonnegative score-matching",
    "nonnegative nce",
    "nonnegative density-matching",
    "experts score-matching",
    "perturbation",
    "eval kernel",
    "cp symmetric",
    "features",
    "ratio of",
];

/// Measures jobs, and collects those whose estimates are wrong.
pub struct Meter {
    pool: ThreadPool,
    faults: Vec<String>,
    _turn: MutexGuard<'static, ()>,
}

impl Meter {
    pub fn new(threads: usize) -> Self {
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let pool = ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        // A thread's first large product reserves a buffer, which the budget counts by itself.
        pool.broadcast(|_| {
            let (cells, mut out) = (vec![1.0; 300 * 300], vec![0.0; 300 * 300]);
            multiply(
                view_mut(&mut out, 300),
                view(&cells, 300),
                view(&cells, 300).transpose(),
            );
        });
        Self {
            pool,
            faults: Vec::new(),
            _turn,
        }
    }

    /// Holds the most that `job` asks of its budget against the most that it allocates.
    ///
    /// False if the job refuses its options as bad usage.
    pub fn check(&mut self, name: &str, job: impl FnOnce(&Run) -> Result<()> + Send) -> bool {
        let (run, before) = (Run::default(), ALLOCATOR.current_usage());
        ALLOCATOR.reset_peak_usage();
        let result = self.pool.install(|| job(&run));
        let (peak, estimate) = (
            (ALLOCATOR.peak_usage() - before) as f64,
            run.memory.largest(),
        );
        let line = format!(
            "{name}: {:.2} MB for a peak of {:.2}, or {:.2} times",
            estimate / 1e6,
            peak / 1e6,
            estimate / peak
        );
        // Several threads reach their worst case only if they happen to be busy at once.
        let is_loose = LOOSE.iter().any(|job| name.contains(job));
        let most = if is_loose { 4.5 } else { 2.0 } * self.pool.current_num_threads() as f64;
        match result {
            Err(error) if error.kind() == ErrorKind::Usage => return false,
            Err(error) => self.faults.push(format!("{name}: {error}")),
            Ok(()) if (peak..=most * peak + Memory::BUFFERS).contains(&estimate) => {}
            Ok(()) => self.faults.push(line.clone()),
        }
        println!("{line}");
        true
    }

    pub fn finish(self) {
        assert!(self.faults.is_empty(), "{}", self.faults.join("\n"));
    }
}

/// The options of a line such as `l1=cv errors=yes`.
pub fn options<O: Options>(line: &str) -> O {
    let mut options = O::default();
    for (name, value) in line
        .split_whitespace()
        .filter_map(|pair| pair.split_once('='))
    {
        options.set(name, value.as_ref()).unwrap();
    }
    options
}
