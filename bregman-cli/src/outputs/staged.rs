//! Files that are written beside their destinations, and take their places by a rename.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use bregman_io::{Result, Within};
use tempfile::{NamedTempFile, TempPath};

use super::{cannot_write, signals};

/// A complete file on disk, which is removed if this is dropped.
#[derive(Debug)]
pub struct Staged {
    temporary: TempPath,
    path: PathBuf,
}

impl Staged {
    pub fn write(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<Self> {
        let (mut file, temporary) = {
            let mut unfinished = signals::unfinished();
            let file = replacement(path)?;
            unfinished.push(file.path().to_owned());
            file.into_parts()
        };
        fill(&mut file)?;
        // A network file system may report a full disk or quota only now.
        match file.sync_all() {
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::InvalidInput | ErrorKind::Unsupported
                ) => {}
            result => result?,
        }
        let path = path.to_owned();
        Ok(Self { temporary, path })
    }
}

/// Renames all the files. If one fails, those before it are put back.
pub fn commit(files: Vec<Staged>) -> Result<()> {
    if files.is_empty() {
        return Ok(());
    }
    // A signal waits until all are in place.
    let _unfinished = signals::unfinished();
    let (mut done, count) = (Vec::new(), files.len());
    for Staged { temporary, path } in files {
        let is_last = done.len() + 1 == count;
        let old = (!is_last).then(|| beside(&path, |link| fs::hard_link(&path, link)));
        if let Err(failure) = temporary.persist(&path) {
            done.into_iter().for_each(restore);
            return Err(failure.error).within(cannot_write(&path));
        }
        done.push((path, old));
    }
    for folder in done.iter().filter_map(|(path, _)| path.parent()) {
        // Not every system can sync a folder, and either version of each file is whole.
        let _ = File::open(folder).and_then(|folder| folder.sync_all());
    }
    Ok(())
}

/// Undoes a rename as far as it can: some file systems have no links to keep an old file by.
fn restore((path, old): (PathBuf, Option<io::Result<NamedTempFile<()>>>)) {
    match old {
        Some(Ok(link)) => drop(link.persist(path)),
        Some(Err(error)) if error.kind() == ErrorKind::NotFound => drop(fs::remove_file(path)),
        _ => {}
    }
}

/// An empty file beside `path`, open to the same people as any file that is there.
pub fn replacement(path: &Path) -> Result<NamedTempFile> {
    // Unlike tempfile's own, this file gets the usual permissions and a plain error.
    let new = beside(path, |name| File::create_new(name))?;
    if let Ok(old) = fs::metadata(path) {
        #[cfg(unix)]
        keep_owners(&old, new.as_file())?;
        // Some file systems have no permissions to keep.
        let _ = new.as_file().set_permissions(old.permissions());
        #[cfg(target_os = "linux")]
        keep_access_list(path, new.as_file())?;
    }
    Ok(new)
}

fn beside<F>(
    path: &Path,
    make: impl FnMut(&Path) -> io::Result<F>,
) -> io::Result<NamedTempFile<F>> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".bregman-").suffix(".tmp");
    builder.make_in(path.parent().unwrap_or(path), make)
}

/// Only root can keep another's ownership, but a group's members can all keep the group.
#[cfg(unix)]
fn keep_owners(old: &fs::Metadata, new: &File) -> Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};
    let group = Some(old.gid());
    let _ = fchown(new, Some(old.uid()), group).or_else(|_| fchown(new, None, group));
    // The group does not matter if it may do just what others may.
    let is_privileged = (old.mode() >> 3 ^ old.mode()) & 0o7 != 0;
    bregman_io::ensure!(
        !is_privileged || new.metadata()?.gid() == old.gid(),
        "it belongs to a group that you are not in, and would lose it; remove the file first"
    );
    Ok(())
}

#[cfg(target_os = "linux")]
fn keep_access_list(old: &Path, new: &File) -> io::Result<()> {
    use rustix::fs::{XattrFlags, fremovexattr, fsetxattr, getxattr};
    const NAME: &str = "system.posix_acl_access";
    let mut list = vec![0; 64 << 10];
    match getxattr(old, NAME, &mut list[..]) {
        Ok(length) => fsetxattr(new, NAME, &list[..length], XattrFlags::empty())?,
        // The new file may have inherited one from its folder.
        Err(_) => fremovexattr(new, NAME).unwrap_or_default(),
    }
    Ok(())
}
