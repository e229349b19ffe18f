//! Removing unfinished files when a signal ends the process.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// The files that a signal will remove. No signal takes effect while this is held.
pub fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    #[cfg(unix)]
    {
        static WATCH: std::sync::Once = std::sync::Once::new();
        // Without it a signal leaves a stray temporary file, and nothing worse.
        WATCH.call_once(|| drop(watch()));
    }
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(unix)]
fn watch() -> std::io::Result<()> {
    use signal_hook::consts::{
        SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ,
    };
    // Where the system does not say what is ignored, `nohup` is the likeliest case.
    let ignored = ignored_signals().unwrap_or(1 << (SIGHUP - 1));
    let fatal = [
        SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ,
    ];
    let mut signals = signal_hook::iterator::Signals::new([0; 0])?;
    let handle = signals.handle();
    std::thread::Builder::new().spawn(move || {
        // Past `ulimit -f` the write itself fails, which gives a better message.
        for signal in signals.forever().filter(|&signal| signal != SIGXFSZ) {
            let unfinished = unfinished();
            unfinished
                .iter()
                .for_each(|path| drop(std::fs::remove_file(path)));
            // A shell ends its loop only if the command died of the signal.
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    })?;
    // Signals are caught only once there is a thread to act on them.
    let mut heeded = fatal
        .into_iter()
        .filter(|signal| ignored >> (signal - 1) & 1 == 0);
    heeded.try_for_each(|signal| handle.add_signal(signal))
}

/// A bit for each signal that the process was started to ignore.
#[cfg(unix)]
fn ignored_signals() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let mask = status
        .lines()
        .find_map(|line| line.strip_prefix("SigIgn:"))?;
    u64::from_str_radix(mask.trim(), 16).ok()
}
