//! What a path leads to, and whether it may be written.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use bregman_io::{Result, bail, ensure};
use same_file::Handle;

/// More symbolic links in a row than this are a loop.
const MOST_LINKS: usize = 40;

#[derive(Debug, Clone, PartialEq)]
pub enum Target {
    StandardOutput,
    StandardError,
    /// A device, a pipe or a file that the shell has opened. It is added to, and never replaced.
    Stream(PathBuf),
    /// A regular file, which need not exist, with symbolic links resolved.
    File(PathBuf),
}

impl Target {
    pub fn of(path: &Path, inputs: &[PathBuf]) -> Result<Self> {
        if path == Path::new("-") {
            return Ok(Self::StandardOutput);
        }
        ensure!(!path.is_dir(), "it is a folder");
        let path = resolve(path)?;
        let descriptor = descriptor(&path);
        let is_regular = match fs::metadata(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                ensure!(descriptor.is_none(), "that descriptor is not open");
                return Ok(Self::File(path));
            }
            old => old?.is_file(),
        };
        // Opening a named pipe to look at it would end its other side.
        let own = is_regular.then(|| Handle::from_path(&path).ok()).flatten();
        let is = |other: std::io::Result<Handle>| own.is_some() && other.ok() == own;
        let is_input = |input: &PathBuf| match input == Path::new("-") {
            true => is(Handle::stdin()),
            false => input.is_file() && is(Handle::from_path(input)),
        };
        ensure!(!inputs.iter().any(is_input), "it is also an input");
        // Replacing the file of a standard stream would lose what it holds and what follows.
        if descriptor == Some(1) || (descriptor.is_none() && is(Handle::stdout())) {
            return Ok(Self::StandardOutput);
        } else if descriptor == Some(2) || is(Handle::stderr()) {
            return Ok(Self::StandardError);
        }
        // The link of a descriptor has the permissions that it was opened with.
        ensure!(
            !fs::symlink_metadata(&path)?.permissions().readonly(),
            "it is read-only"
        );
        if !is_regular || descriptor.is_some() {
            return Ok(if is(Handle::stdout()) {
                Self::StandardOutput
            } else {
                Self::Stream(path)
            });
        }
        // A rename would ask only for the folder's permission.
        File::options().write(true).open(&path)?;
        Ok(Self::File(path))
    }
}

pub fn is_standard_input(path: &Path) -> bool {
    path == Path::new("-") || resolve(path).is_ok_and(|path| descriptor(&path) == Some(0))
}

/// Follows links, even to a file that does not exist, but not that of an open descriptor.
fn resolve(path: &Path) -> Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        let is_folder = path.to_string_lossy().ends_with(std::path::is_separator);
        let whole = std::path::absolute(&path)?;
        let (Some(folder), Some(name), false) = (whole.parent(), whole.file_name(), is_folder)
        else {
            bail!("it does not name a file");
        };
        ensure!(folder.is_dir(), "its folder does not exist");
        let folder = folder.canonicalize()?;
        path = folder.join(name);
        match fs::read_link(&path) {
            Ok(linked) if descriptor(&path).is_none() => path = folder.join(linked),
            _ => return Ok(path),
        }
    }
    bail!("its symbolic links form a loop")
}

/// The number of the descriptor that a resolved path names. Another process's is −1.
fn descriptor(path: &Path) -> Option<i32> {
    let (folder, number) = (path.parent()?, path.file_name()?.to_str()?.parse().ok()?);
    let own = Path::new("/proc").join(std::process::id().to_string());
    match folder.ends_with("fd") {
        true if folder == Path::new("/dev/fd") || folder.starts_with(own) => Some(number),
        true if folder.starts_with("/proc") => Some(-1),
        _ => None,
    }
}
