//! The command's outputs: checked before any work, and put in place together at the end.

mod signals;
mod staged;
mod target;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use bregman_io::output::{Format, Sink};
use bregman_io::{Error, ErrorKind, Result, Within, ensure, require};
use flate2::Compression;
use flate2::write::GzEncoder;

use self::staged::Staged;
use self::target::Target;

/// What an output holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Table,
    Archive,
    Picture,
    /// Rows of data, as a table, an array or sequences.
    Rows,
    /// The text format of another program.
    Text,
}

impl Content {
    /// Refuses a name that promises another format. One that promises none is accepted.
    fn check_name(self, flag: &str, path: &Path) -> Result<()> {
        use Format::{Csv, Fasta, Npy, Npz, Svg, Text, Tsv};
        let (formats, what, endings): (&[Format], _, _) = match self {
            Self::Table => (&[Csv, Tsv, Text], "CSV or TSV", ".csv or .tsv"),
            Self::Archive => (&[Npz], "a NumPy archive", ".npz"),
            Self::Picture => (&[Svg], "SVG", ".svg"),
            Self::Rows => (
                &[Csv, Tsv, Text, Npy, Fasta],
                "CSV, TSV, NumPy or FASTA",
                ".csv, .tsv, .npy or .fasta",
            ),
            Self::Text => (&[Text], "plain text", ".txt"),
        };
        let name = path.display();
        // CCMpred calls its matrices so, though they are not MATLAB's.
        let is_matrix = self == Self::Text && path.extension().is_some_and(|it| it == "mat");
        require!(
            is_matrix || Format::of_name(path).is_none_or(|format| formats.contains(&format)),
            "{flag} writes {what} only; give it a name that ends in {endings}, not {name}"
        );
        Ok(())
    }
}

/// All that a command writes. Dropped before [`Self::commit`], it leaves every file as it was.
#[derive(Debug)]
pub struct Outputs {
    inputs: Vec<PathBuf>,
    targets: Vec<Target>,
    staged: Vec<Staged>,
}

impl Outputs {
    /// `inputs` are the files that the command reads, which no output may change.
    pub fn new<P: AsRef<Path>>(inputs: impl IntoIterator<Item = P>) -> Self {
        let inputs = inputs.into_iter().map(|path| path.as_ref().to_owned());
        Self {
            inputs: inputs.collect(),
            targets: Vec::new(),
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
        content.check_name(flag, &path)?;
        let mut format = Format::of_name(&path);
        if let Target::File(linked) = &target {
            content.check_name(flag, linked)?;
            format = format.or(Format::of_name(linked));
        }
        Ok(Some(Destination {
            path,
            target,
            format,
        }))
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
        let fill =
            |stream: &mut dyn Write| output.fill(stream, |sink| content(sink).map_err(Into::into));
        let write = || match &output.target {
            Target::StandardOutput => fill(&mut io::stdout().lock()),
            Target::StandardError => fill(&mut io::stderr()),
            Target::Stream(path) => fill(&mut File::options().append(true).open(path)?),
            Target::File(path) => {
                self.staged.push(Staged::write(path, fill)?);
                Ok(())
            }
        };
        match write() {
            Err(error) if error.kind() == ErrorKind::Io(io::ErrorKind::BrokenPipe) => Ok(()),
            result => result.within(cannot_write(&output.path)),
        }
    }

    /// Puts the files in place. Until then no old file is touched.
    pub fn commit(&mut self) -> Result<()> {
        staged::commit(std::mem::take(&mut self.staged))
    }

    pub fn uses_standard_output(&self) -> bool {
        self.targets.contains(&Target::StandardOutput)
    }

    pub fn readers_of_standard_input(&self) -> usize {
        self.inputs
            .iter()
            .filter(|path| target::is_standard_input(path))
            .count()
    }

    fn check(&mut self, path: &Path) -> Result<Target> {
        let target = Target::of(path, &self.inputs)?;
        let is_exclusive = matches!(target, Target::StandardOutput | Target::File(_));
        ensure!(
            !(is_exclusive && self.targets.contains(&target)),
            "it is named for two outputs"
        );
        if let Target::File(path) = &target {
            staged::replacement(path)?;
        }
        self.targets.push(target.clone());
        Ok(target)
    }
}

/// An output that has passed its checks.
#[derive(Debug)]
pub struct Destination {
    path: PathBuf,
    target: Target,
    format: Option<Format>,
}

impl Destination {
    fn fill(
        &self,
        stream: &mut dyn Write,
        content: impl FnOnce(&mut Sink) -> Result<()>,
    ) -> Result<()> {
        let buffered = |stream: &mut dyn Write| {
            let mut writer = BufWriter::with_capacity(64 << 10, stream);
            content(&mut Sink::new(&mut writer, self.format))?;
            Ok(writer.flush()?)
        };
        if (self.path.extension()).is_some_and(|extension| extension.eq_ignore_ascii_case("gz")) {
            let mut encoder = GzEncoder::new(stream, Compression::fast());
            buffered(&mut encoder)?;
            return Ok(encoder.finish()?.flush()?);
        }
        buffered(stream)
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
