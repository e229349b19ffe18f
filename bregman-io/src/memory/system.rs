//! What the operating system will give this process.

use std::fs;
use std::sync::LazyLock;

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use crate::limits::parse_size;

const MIB: f64 = (1 << 20) as f64;
/// A thread's stack, with its guard pages.
const STACK_BYTES: f64 = 2.5 * MIB;
/// The address space that glibc's allocator reserves for each thread but the first.
const ARENA_BYTES: f64 = 64.0 * MIB;
/// For the main stack, and for allocations too small to be estimated.
const SLACK_BYTES: f64 = 16.0 * MIB;

/// faer reserves twice the last-level cache for each thread that multiplies large matrices. Until
/// one does, the readers count on the least of this for their small allocations.
static PRODUCT_BYTES: LazyLock<f64> = LazyLock::new(|| {
    let size = fs::read_to_string("/sys/devices/system/cpu/cpu0/cache/index3/size");
    let cache = size
        .ok()
        .and_then(|size| parse_size(&format!("{}i", size.trim())).ok());
    (2.0 * cache.unwrap_or(0) as f64).max(64.0 * MIB)
});

/// The least that the machine, and this process's control group with its parents, have left.
pub fn available_bytes() -> f64 {
    let least = || {
        let (mut system, pid) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
        system.refresh_memory();
        let wanted = ProcessRefreshKind::nothing().without_tasks().with_memory();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, wanted);
        let process = system.process(pid);
        // macOS calls every page available that it could compress, ours included.
        let own = process
            .filter(|_| cfg!(target_os = "macos"))
            .map_or(0, |own| own.memory());
        let machine = Some(system.available_memory()).filter(|&bytes| bytes > 0);
        // A group's free memory leaves out cached files, which it would give up.
        let group = process.and_then(|own| own.cgroup_limits());
        let group = group.map(|group| group.total_memory.saturating_sub(group.rss));
        machine
            .map(|bytes| bytes.saturating_sub(own))
            .into_iter()
            .chain(group)
            .min()
    };
    least().unwrap_or(isize::MAX as u64) as f64
}

/// The threads that run a job, and those of another pool that wait for it.
#[derive(Clone, Copy)]
pub struct Threads {
    pub working: usize,
    pub idle: usize,
}

/// A limit on what the process maps, touched or not. Cluster schedulers often set one.
#[derive(Debug, Clone)]
pub struct Cap {
    /// Whether it counts all address space, and not only what can be written.
    counts_all: bool,
    bytes: f64,
    /// What was mapped, but not resident, before the job began.
    untouched: f64,
}

impl Cap {
    #[cfg(target_os = "linux")]
    pub fn all() -> Vec<Self> {
        use nix::sys::resource::{RLIM_INFINITY, Resource, getrlimit};
        let cap = |(resource, counts_all)| {
            let (soft, _) = getrlimit(resource)
                .ok()
                .filter(|limit| limit.0 != RLIM_INFINITY)?;
            let (mapped, resident) = usage(counts_all);
            Some(Self {
                counts_all,
                bytes: soft as f64,
                untouched: (mapped - resident).max(0.0),
            })
        };
        let resources = [(Resource::RLIMIT_AS, true), (Resource::RLIMIT_DATA, false)];
        resources.into_iter().filter_map(cap).collect()
    }

    #[cfg(not(target_os = "linux"))]
    pub fn all() -> Vec<Self> {
        Vec::new()
    }

    pub fn name(&self) -> &'static str {
        if self.counts_all {
            "ulimit -v"
        } else {
            "ulimit -d"
        }
    }

    /// The bytes that are left once these threads have all that they will reserve.
    pub fn room(&self, Threads { working, idle }: Threads) -> f64 {
        let (mapped, resident) = usage(self.counts_all);
        // The threads may have mapped their part already, but have hardly touched it.
        let reserved =
            (working + idle - 1) as f64 * self.thread_bytes() + working as f64 * *PRODUCT_BYTES;
        self.bytes - SLACK_BYTES - mapped.max(resident + self.untouched + reserved)
    }

    /// How many threads reserve no more than this share of the cap.
    pub fn threads_within(&self, share: f64) -> usize {
        (share * self.bytes / (self.thread_bytes() + *PRODUCT_BYTES)) as usize
    }

    fn thread_bytes(&self) -> f64 {
        STACK_BYTES + if self.counts_all { ARENA_BYTES } else { 0.0 }
    }
}

/// The bytes that are mapped and resident: in all, or else of private data.
fn usage(all: bool) -> (f64, f64) {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let bytes = |key: &str| {
        let kib = status
            .lines()
            .find_map(|line| line.strip_prefix(key)?.strip_suffix("kB"));
        1024.0 * kib.and_then(|kib| kib.trim().parse().ok()).unwrap_or(0.0)
    };
    match all {
        true => (bytes("VmSize:"), bytes("VmRSS:")),
        false => (bytes("VmData:"), bytes("RssAnon:")),
    }
}
