//! The check that precedes a large allocation.

mod system;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use self::system::{Cap, Threads};
use crate::limits::format_size;
use crate::{Error, ErrorKind, Message, Result, message};

/// Below this, asking the system what is available would cost more than the job.
const SMALL_JOB_BYTES: f64 = 16e6;
/// The share of a cap that threads may reserve before the job is known.
const THREADS_SHARE: f64 = 0.25;

/// How much memory a job may use.
///
/// By default that is what the machine and the process's control groups have left. A budget takes
/// their place. The caps of `ulimit -v` and `ulimit -d` always hold, as passing one is fatal.
#[derive(Debug, Clone)]
pub struct Memory {
    stated: Option<u64>,
    caps: Vec<Cap>,
    largest: Arc<AtomicU64>,
}

impl Default for Memory {
    fn default() -> Self {
        Self::new(None)
    }
}

impl Memory {
    /// What every job is allowed besides, for the buffers of its files.
    #[doc(hidden)]
    pub const BUFFERS: f64 = 1e6;

    /// A budget of this many bytes, or else of what is available.
    pub fn new(stated: Option<u64>) -> Self {
        Self {
            stated,
            caps: Cap::all(),
            largest: Arc::default(),
        }
    }

    /// Refuses `job` ("reading x.csv") if its peak of `bytes` is past the limit.
    ///
    /// Sizes are `f64` so that a product of dimensions cannot overflow.
    #[doc(hidden)]
    pub fn check(&self, bytes: f64, job: impl Into<Message>) -> Result<()> {
        self.check_growth(0.0, bytes + Self::BUFFERS, job)
    }

    /// The most threads, up to those of the present pool, on which `job` fits. If they are fewer,
    /// the caller is to run it in a new pool.
    #[doc(hidden)]
    pub fn threads_for(
        &self,
        bytes: impl Fn(usize) -> f64,
        job: impl Into<Message>,
    ) -> Result<usize> {
        let (pool, bare) = (rayon::current_num_threads(), bytes);
        let bytes = |threads| bare(threads) + Self::BUFFERS;
        let limit = self.limit(bytes(pool));
        let fits = |&working: &usize| {
            let idle = if working == pool { 0 } else { pool };
            let cap = self.tightest_cap(Threads { working, idle });
            limit
                .iter()
                .chain(&cap)
                .all(|room| bytes(working) <= room.bytes)
        };
        match (1..=pool).rev().find(fits) {
            Some(threads) => {
                self.largest
                    .fetch_max(bytes(threads) as u64, Ordering::Relaxed);
                Ok(threads)
            }
            // One thread needs the least, so that is the size to name if it is too much.
            None => {
                let job = job.into();
                self.check(bare(1), job.clone())?;
                self.check(bare(pool), job).map(|()| pool)
            }
        }
    }

    /// How many of `wanted` threads a process should start. Each reserves much address space.
    #[doc(hidden)]
    pub fn threads_to_start(&self, wanted: usize) -> usize {
        let allowed = self
            .caps
            .iter()
            .map(|cap| cap.threads_within(THREADS_SHARE));
        allowed.fold(wanted, usize::min).max(1)
    }

    /// The most bytes that any job has asked for.
    #[doc(hidden)]
    pub fn largest(&self) -> f64 {
        self.largest.load(Ordering::Relaxed) as f64
    }

    /// Makes room for `extra` more items in a vector whose final size is unknown.
    #[inline]
    pub(crate) fn grow<T>(&self, vector: &mut Vec<T>, extra: usize, job: &str) -> Result<()> {
        if vector.capacity() - vector.len() >= extra {
            return Ok(());
        }
        let extra = extra.max(vector.len() / 4).max((64 << 10) / size_of::<T>());
        let [held, more] = [vector.len(), extra].map(|items| items as f64 * size_of::<T>() as f64);
        self.check_growth(held, more, job)?;
        let refused = |_| refusal(held + more, job, "which the system refused".into());
        vector.try_reserve_exact(extra).map_err(refused)
    }

    /// Refuses to go on unless the caps leave `bytes`. This is for a generous bound on small
    /// allocations, which should not count against a budget.
    pub(crate) fn check_caps(&self, bytes: f64, job: &str) -> Result<()> {
        Room::check(self.present_cap(), 0.0, bytes, job)
    }

    fn check_growth(&self, held: f64, more: f64, job: impl Into<Message>) -> Result<()> {
        self.largest
            .fetch_max((held + more) as u64, Ordering::Relaxed);
        let mut limit = self.limit(held + more);
        // What the system has left excludes what is held, and a budget does not.
        if let (Some(budget), Some(_)) = (&mut limit, self.stated) {
            budget.bytes -= held;
        }
        let tightest = limit
            .into_iter()
            .chain(self.present_cap())
            .reduce(Room::least);
        Room::check(tightest, held, more, job)
    }

    /// The budget, or else the memory that is available to a job of `bytes`.
    fn limit(&self, bytes: f64) -> Option<Room> {
        let (bytes, origin) = match self.stated {
            Some(limit) => (limit as f64, message!("set by " max_memory)),
            None if bytes <= SMALL_JOB_BYTES => return None,
            None => (
                system::available_bytes(),
                message!("available (" max_memory " overrides this)"),
            ),
        };
        Some(Room { bytes, origin })
    }

    fn present_cap(&self) -> Option<Room> {
        // Counting the threads starts them, which a process without caps is spared.
        self.caps.first()?;
        let (working, idle) = (rayon::current_num_threads(), 0);
        self.tightest_cap(Threads { working, idle })
    }

    fn tightest_cap(&self, threads: Threads) -> Option<Room> {
        let room = |cap: &Cap| {
            let advice = match threads.working {
                1 => message!(),
                _ => message!("; " threads="1" " leaves more"),
            };
            let origin = message!("left under "(cap.name())(advice));
            Room {
                bytes: cap.room(threads),
                origin,
            }
        };
        self.caps.iter().map(room).reduce(Room::least)
    }
}

/// The bytes that one limit leaves, and the words that say which.
struct Room {
    bytes: f64,
    origin: Message,
}

impl Room {
    fn least(self, other: Self) -> Self {
        if other.bytes < self.bytes {
            other
        } else {
            self
        }
    }

    fn check(room: Option<Self>, held: f64, more: f64, job: impl Into<Message>) -> Result<()> {
        let Some(Self { bytes, origin }) = room.filter(|room| more > room.bytes) else {
            return Ok(());
        };
        let limit = format_size((held + bytes).max(0.0).floor());
        Err(refusal(
            held + more,
            job,
            message!("more than the {limit} "(origin)),
        ))
    }
}

fn refusal(needed: f64, job: impl Into<Message>, reason: Message) -> Error {
    let size = format_size(needed);
    let message = message!((job.into()) " needs about {size} of memory, " (reason));
    Error::new(ErrorKind::Memory { needed }, message)
}
