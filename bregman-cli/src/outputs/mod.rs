use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once};

use bregman_io::output::{Format, Sink};
use bregman_io::{Error, Result, Within, bail, ensure, require};
use flate2::Compression;
use flate2::write::GzEncoder;
use tempfile::{NamedTempFile, TempPath};

/// What an output holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Table,
    Archive,
    Picture,
    /// Rows of data, as a table, an array or sequences.
    Rows,
}

/// Checks a command's outputs before any work is done.
#[derive(Debug)]
pub struct Outputs {
    inputs: Vec<PathBuf>,
    outputs: Vec<PathBuf>,
    /// Complete files, each with the path that it will take.
    staged: Vec<(TempPath, PathBuf)>,
}

impl Outputs {
    /// `inputs` are the files that the command reads, which no output may replace.
    pub fn new<P: AsRef<Path>>(inputs: impl IntoIterator<Item = P>) -> Self {
        let inputs = inputs.into_iter().map(|path| path.as_ref().to_owned());
        Self {
            inputs: inputs.collect(),
            outputs: Vec::new(),
            staged: Vec::new(),
        }
    }

    /// Checks that `path` can be written, where `-` is standard output. Nothing is left on disk.
    pub fn add(
        &mut self,
        flag: &str,
        path: &Option<PathBuf>,
        content: Content,
    ) -> Result<Option<Destination>> {
        let Some(path) = path.clone() else {
            return Ok(None);
        };
        let target = self.check(&path).within(cannot_write(&path))?;
        require!(
            content != Content::Picture || Format::of_name(&path) != Some(Format::Other),
            "{flag} writes SVG only; give it a name that ends in .svg"
        );
        Ok(Some(Destination { path, target }))
    }

    /// Writes the whole output, if it was asked for, and gzips it if its name ends in `.gz`.
    pub fn write<E: Into<Error>>(
        &mut self,
        destination: &Option<Destination>,
        content: impl FnOnce(&mut Sink) -> Result<(), E>,
    ) -> Result<()> {
        let Some(output) = destination else {
            return Ok(());
        };
        let content = |sink: &mut Sink| content(sink).map_err(Into::into);
        let result = match &output.target {
            Target::StandardOutput => output.fill(&mut io::stdout().lock(), content),
            Target::Stream => (File::options().write(true).open(&output.path))
                .map_err(Into::into)
                .and_then(|mut stream| output.fill(&mut stream, content)),
            Target::File(path) => stage(path, |file| output.fill(file, content))
                .map(|file| self.staged.push((file, path.clone()))),
        };
        match result {
            Err(error) if error.kind() == bregman_io::ErrorKind::Io(ErrorKind::BrokenPipe) => {
                Ok(())
            }
            result => result.within(cannot_write(&output.path)),
        }
    }

    /// Puts the files in place. Until then no old file is touched.
    pub fn commit(&mut self) -> Result<()> {
        let _unfinished = unfinished();
        for (file, path) in self.staged.drain(..) {
            file.persist(&path)
                .map_err(|failure| failure.error)
                .within(cannot_write(&path))?;
        }
        Ok(())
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
    fn fill(
        &self,
        sink: &mut dyn Write,
        content: impl FnOnce(&mut Sink) -> Result<()>,
    ) -> Result<()> {
        let buffered = |sink: &mut dyn Write| {
            let mut writer = BufWriter::with_capacity(64 << 10, sink);
            content(&mut Sink::new(&mut writer, Format::of_name(&self.path)))?;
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

fn stage(path: &Path, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<TempPath> {
    remove_unfinished_on_interrupt();
    let mut temporary = {
        let mut unfinished = unfinished();
        let temporary = temporary_beside(path)?;
        unfinished.push(temporary.path().to_owned());
        temporary
    };
    if let Ok(old) = fs::metadata(path) {
        // Some file systems have no permissions to keep.
        let _ = temporary.as_file().set_permissions(old.permissions());
    }
    fill(temporary.as_file_mut())?;
    let (file, temporary) = temporary.into_parts();
    close(file)?;
    Ok(temporary)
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
fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    static PATH: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    PATH.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
}

fn remove_unfinished_on_interrupt() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        // Without the handler an interrupt leaves a stray temporary file, and nothing worse.
        let _ = ctrlc::set_handler(|| {
            let unfinished = unfinished();
            for path in &*unfinished {
                let _ = fs::remove_file(path);
            }
            std::process::exit(130);
        });
    });
}
