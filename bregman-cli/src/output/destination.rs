use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once};

use anyhow::{Context, Result, bail, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;
use tempfile::NamedTempFile;

/// Checks a command's outputs before any work is done.
#[derive(Debug)]
pub struct Destinations {
    inputs: Vec<PathBuf>,
    outputs: Vec<PathBuf>,
}

impl Destinations {
    /// `inputs` are the files that the command reads, which no output may replace.
    pub fn new<P: AsRef<Path>>(inputs: impl IntoIterator<Item = P>) -> Self {
        let inputs = inputs.into_iter().map(|path| path.as_ref().to_owned());
        Self {
            inputs: inputs.collect(),
            outputs: Vec::new(),
        }
    }

    /// Checks that `path` can be written, where `-` is standard output. Nothing is left on disk.
    pub fn add(&mut self, path: &Path) -> Result<Destination> {
        let target = self.check(path).with_context(|| cannot_write(path))?;
        let path = path.to_owned();
        Ok(Destination { path, target })
    }

    /// The same for an output that may not have been asked for.
    pub fn add_optional(&mut self, path: &Option<PathBuf>) -> Result<Option<Destination>> {
        path.as_deref().map(|path| self.add(path)).transpose()
    }

    pub fn uses_standard_output(&self) -> bool {
        self.outputs.iter().any(|path| path == Path::new("-"))
    }

    pub fn readers_of_standard_input(&self) -> usize {
        let is_standard = |path: &&PathBuf| ["-", "/dev/stdin"].map(Path::new).contains(&&***path);
        self.inputs.iter().filter(is_standard).count()
    }

    fn check(&mut self, path: &Path) -> Result<Target> {
        // Following this link would replace a file that the shell has opened to append to.
        let path = match path == Path::new("/dev/stdout") {
            true => Path::new("-"),
            false => path,
        };
        let target = if path == Path::new("-") {
            Target::StandardOutput
        } else {
            match fs::metadata(path) {
                Ok(old) if old.is_dir() => bail!("it is a folder"),
                Ok(old) if !old.is_file() => return Ok(Target::Stream),
                Ok(old) => {
                    let is_input = self.inputs.iter().any(|input| same_file(input, path));
                    ensure!(!is_input, "it is also an input");
                    ensure!(!old.permissions().readonly(), "it is read-only");
                    Target::File(path.canonicalize()?)
                }
                Err(error) if error.kind() == ErrorKind::NotFound => Target::File(new_file(path)?),
                Err(error) => return Err(error.into()),
            }
        };
        let resolved = match &target {
            Target::File(resolved) => temporary_beside(resolved).map(|_| resolved.as_path())?,
            _ => path,
        };
        let taken = self.outputs.iter().any(|output| output == resolved);
        ensure!(!taken, "it is named for two outputs");
        self.outputs.push(resolved.to_owned());
        Ok(target)
    }
}

fn same_file(input: &Path, output: &Path) -> bool {
    use same_file::Handle;
    let input = if input == Path::new("-") {
        Handle::stdin()
    } else if input.is_file() {
        Handle::from_path(input)
    } else {
        // Opening a named pipe to look at it would end its writer.
        return false;
    };
    matches!((input, Handle::from_path(output)), (Ok(a), Ok(b)) if a == b)
}

fn new_file(path: &Path) -> Result<PathBuf> {
    let is_folder = path.to_string_lossy().ends_with(std::path::is_separator);
    let path = std::path::absolute(path)?;
    let (Some(folder), Some(name), false) = (path.parent(), path.file_name(), is_folder) else {
        bail!("it does not name a file");
    };
    ensure!(folder.is_dir(), "its folder does not exist");
    Ok(folder.canonicalize()?.join(name))
}

#[derive(Debug)]
enum Target {
    StandardOutput,
    /// A device or a pipe, which must not be replaced.
    Stream,
    /// A regular file, with symbolic links resolved.
    File(PathBuf),
}

/// An output that has passed its checks.
#[derive(Debug)]
pub struct Destination {
    path: PathBuf,
    target: Target,
}

impl Destination {
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether the name ends in `.extension` or `.extension.gz`, in any letter case.
    pub fn has_extension(&self, extension: &str) -> bool {
        let name = self.path.to_string_lossy().to_lowercase();
        let name = name.strip_suffix(".gz").unwrap_or(&name);
        name.ends_with(&format!(".{extension}"))
    }

    /// Writes the whole output, gzipped if its name ends in `.gz`. An old file is replaced only
    /// once the new one is complete.
    pub fn write(&self, content: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let result = match &self.target {
            Target::StandardOutput => self.fill(&mut io::stdout().lock(), content),
            Target::Stream => (File::options().write(true).open(&self.path))
                .map_err(Into::into)
                .and_then(|mut stream| self.fill(&mut stream, content)),
            Target::File(path) => replace(path, |file| self.fill(file, content)),
        };
        match result {
            Err(error) if is_closed_pipe(&error) => Ok(()),
            result => result.with_context(|| cannot_write(&self.path)),
        }
    }

    fn fill(
        &self,
        sink: &mut dyn Write,
        content: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<()> {
        let buffered = |sink: &mut dyn Write| {
            let mut writer = BufWriter::with_capacity(64 << 10, sink);
            content(&mut writer)?;
            Ok(writer.flush()?)
        };
        if (self.path.extension()).is_some_and(|extension| extension.eq_ignore_ascii_case("gz")) {
            let mut encoder = GzEncoder::new(sink, Compression::fast());
            buffered(&mut encoder)?;
            return Ok(encoder.try_finish()?);
        }
        buffered(sink)
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let mut causes = error.chain().filter_map(|e| e.downcast_ref::<io::Error>());
    causes.any(|cause| cause.kind() == ErrorKind::BrokenPipe)
}

fn replace(path: &Path, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    remove_unfinished_on_interrupt();
    let mut temporary = {
        let mut unfinished = unfinished();
        let temporary = temporary_beside(path)?;
        *unfinished = Some(temporary.path().to_owned());
        temporary
    };
    if let Ok(old) = fs::metadata(path) {
        // Some file systems have no permissions to keep.
        let _ = temporary.as_file().set_permissions(old.permissions());
    }
    fill(temporary.as_file_mut())?;
    let (file, temporary) = temporary.into_parts();
    close(file)?;
    let mut unfinished = unfinished();
    temporary.persist(path).map_err(|failure| failure.error)?;
    *unfinished = None;
    Ok(())
}

/// A network file system may report a full disk or quota only now, and a drop would ignore it.
#[cfg(unix)]
fn close(file: File) -> io::Result<()> {
    Ok(nix::unistd::close(file)?)
}

#[cfg(not(unix))]
fn close(file: File) -> io::Result<()> {
    file.sync_data()
}

fn temporary_beside(path: &Path) -> io::Result<NamedTempFile> {
    // Unlike tempfile's own, this file gets the usual permissions and a plain error.
    let create = |path: &Path| File::create_new(path);
    let mut builder = tempfile::Builder::new();
    builder.prefix(".bregman-").suffix(".tmp");
    builder.make_in(path.parent().unwrap_or(path), create)
}

/// The temporary file being written.
fn unfinished() -> MutexGuard<'static, Option<PathBuf>> {
    static PATH: Mutex<Option<PathBuf>> = Mutex::new(None);
    PATH.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
}

fn remove_unfinished_on_interrupt() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        // Without the handler an interrupt leaves a stray temporary file, and nothing worse.
        let _ = ctrlc::set_handler(|| {
            let unfinished = unfinished();
            if let Some(path) = &*unfinished {
                let _ = fs::remove_file(path);
            }
            std::process::exit(130);
        });
    });
}
