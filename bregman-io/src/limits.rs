//! The stated limits on input, and the check that precedes a large allocation.

use std::sync::OnceLock;

use crate::{Error, Message, Result, message};

/// Columns of a table or an alignment.
pub const COLUMNS: usize = 100_000;
/// Distinct values of a categorical column.
pub const LEVELS: usize = 240;
/// Bytes in one line, or in one row whose quoted cells span lines.
pub const LINE_BYTES: usize = 16 << 20;
/// Axes of an array.
pub const TENSOR_ORDER: usize = 16;
/// Compressed input may always expand to this many bytes.
pub const FREE_EXPANSION_BYTES: u64 = 64 << 20;
/// Past that, it may expand to this multiple of its compressed size.
pub const EXPANSION_RATIO: u64 = 250;

/// Below this, asking the system what is available would cost more than the job.
const SMALL_JOB_BYTES: f64 = 64e6;

/// How much memory a job may use: `--max-memory`, or else what the machine has available.
#[derive(Debug, Default)]
pub struct Memory {
    stated: Option<u64>,
    available: OnceLock<u64>,
}

impl Memory {
    /// A budget of this many bytes, or else of what is available.
    pub fn new(stated: Option<u64>) -> Self {
        let available = OnceLock::new();
        Self { stated, available }
    }

    /// Refuses `job` ("reading x.csv") if its peak of `bytes` is past the limit.
    ///
    /// Sizes are `f64` so that a product of dimensions cannot overflow.
    pub fn check(&self, bytes: f64, job: impl Into<Message>) -> Result<()> {
        let (limit, origin) = match self.stated {
            Some(limit) => (limit, message!("set by " max_memory)),
            None if bytes <= SMALL_JOB_BYTES => return Ok(()),
            None => (
                *self.available.get_or_init(available_bytes),
                message!("available (" max_memory " overrides this)"),
            ),
        };
        if bytes <= limit as f64 {
            return Ok(());
        }
        let limit = format_size(limit as f64);
        Err(refusal(
            bytes,
            job,
            message!("more than the {limit} "(origin)),
        ))
    }

    /// Makes room for `extra` more items in a vector whose final size is unknown.
    #[inline]
    pub fn grow<T>(&self, vector: &mut Vec<T>, extra: usize, job: &str) -> Result<()> {
        if vector.capacity() - vector.len() >= extra {
            return Ok(());
        }
        let extra = extra.max(vector.len() / 4).max((64 << 10) / size_of::<T>());
        let bytes = (vector.len() as f64 + extra as f64) * size_of::<T>() as f64;
        self.check(bytes, job)?;
        vector
            .try_reserve_exact(extra)
            .map_err(|_| refusal(bytes, job, "which the system refused".into()))
    }
}

fn refusal(needed: f64, job: impl Into<Message>, reason: Message) -> Error {
    let size = format_size(needed);
    let message = message!((job.into()) " needs about {size} of memory, " (reason));
    Error::new(crate::ErrorKind::Memory { needed }, message)
}

fn available_bytes() -> u64 {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    let container = system.cgroup_limits().map(|limits| limits.total_memory);
    [Some(system.available_memory()), container, address_space()]
        .into_iter()
        .flatten()
        .filter(|&bytes| bytes > 0)
        .min()
        .unwrap_or(isize::MAX as u64)
}

/// The cap of `ulimit -v`, which is how cluster schedulers often limit a job.
fn address_space() -> Option<u64> {
    let limits = std::fs::read_to_string("/proc/self/limits").ok()?;
    let (_, rest) = limits.split_once("Max address space")?;
    rest.split_whitespace().next()?.parse().ok()
}

/// A size such as `1.5 GB`.
pub fn format_size(bytes: f64) -> String {
    let units = [(1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB")];
    match units.into_iter().find(|&(unit, _)| bytes >= unit) {
        Some((unit, name)) => format!("{:.1} {name}", bytes / unit),
        None => format!("{bytes} bytes"),
    }
}

/// Parses `4G`, `500MB`, `2GiB` or a number of bytes.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let lower = text.trim().to_ascii_lowercase();
    let number = lower.trim_end_matches(char::is_alphabetic);
    let unit = match lower[number.len()..].trim_end_matches('b') {
        "" => Some(1.0),
        "k" => Some(1e3),
        "m" => Some(1e6),
        "g" => Some(1e9),
        "t" => Some(1e12),
        "ki" => Some(1024.0),
        "mi" => Some(1024f64.powi(2)),
        "gi" => Some(1024f64.powi(3)),
        "ti" => Some(1024f64.powi(4)),
        _ => None,
    };
    match (number.trim().parse::<f64>(), unit) {
        (Ok(number), Some(unit)) if number * unit >= 1.0 => Ok((number * unit) as u64),
        _ => Err("expected a size such as 500MB or 4GB".into()),
    }
}
