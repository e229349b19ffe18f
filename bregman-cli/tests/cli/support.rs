//! Running the binary in a scratch folder, and reading what it wrote.

use std::collections::HashMap;
use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;

#[path = "../../../bregman-io/tests/readers/files.rs"]
mod files;
pub use files::*;

pub const BINARY: &str = env!("CARGO_BIN_EXE_bregman");

/// A temporary folder in which commands run.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A folder that holds one file.
    pub fn with(name: &str, content: impl AsRef<[u8]>) -> Self {
        let scratch = Self::new();
        scratch.write(name, content);
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    /// The names of the folder's files, in order.
    pub fn files(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> = entries
            .map(|e| e.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    /// The binary with the words of `line` as its arguments.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(BINARY);
        command
            .args(line.split_whitespace())
            .current_dir(self.0.path());
        command
    }

    pub fn run(&self, line: &str) -> Run {
        Run::new(line, self.command(line).output().unwrap())
    }

    pub fn run_with_input(&self, line: &str, input: &[u8]) -> Run {
        let mut command = self.command(line);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        Run::new(line, child.wait_with_output().unwrap())
    }

    /// Runs a shell script in which `$0` is the binary.
    #[cfg(unix)]
    pub fn shell(&self, script: &str) -> Run {
        let mut shell = Command::new("sh");
        shell
            .args(["-c", script, BINARY])
            .current_dir(self.0.path());
        Run::new(script, shell.output().unwrap())
    }

    /// An array of a result file, read without the command's own loader.
    pub fn array(&self, file: &str, name: &str) -> Vec<f64> {
        let bytes = self.member(file, &format!("{name}.npy"));
        npyz::NpyFile::new(&bytes[..]).unwrap().into_vec().unwrap()
    }

    /// The rows of a CSV file that has no quotes, each by its headings.
    pub fn rows(&self, file: &str) -> Vec<HashMap<String, String>> {
        let text = self.text(file);
        let mut lines = text.lines().map(|line| line.split(',').map(String::from));
        let header = lines.next().unwrap();
        lines
            .map(|cells| header.clone().zip(cells).collect())
            .collect()
    }

    /// One column of such a file, with NaN for an empty cell.
    pub fn numbers(&self, file: &str, heading: &str) -> Vec<f64> {
        let rows = self.rows(file).into_iter();
        rows.map(|row| row[heading].parse().unwrap_or(f64::NAN))
            .collect()
    }

    /// The weights in a table of edges, by the names of their ends.
    pub fn edges(&self, file: &str) -> HashMap<String, f64> {
        let names = self
            .rows(file)
            .into_iter()
            .map(|row| format!("{} {}", row["source"], row["target"]));
        names.zip(self.numbers(file, "weight")).collect()
    }

    pub fn meta(&self, file: &str) -> Value {
        serde_json::from_slice(&self.member(file, "meta.json")).unwrap()
    }

    pub fn member(&self, file: &str, name: &str) -> Vec<u8> {
        let mut zip = zip::ZipArchive::new(fs::File::open(self.path(file)).unwrap()).unwrap();
        let mut bytes = Vec::new();
        zip.by_name(name).unwrap().read_to_end(&mut bytes).unwrap();
        bytes
    }
}

/// How a command ended.
#[derive(Debug)]
pub struct Run {
    pub line: String,
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    fn new(line: &str, output: Output) -> Self {
        Self {
            line: line.to_owned(),
            status: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}: {}", self.line, self.stderr);
        self
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits(0)
    }

    /// Standard error holds `phrase`.
    #[track_caller]
    pub fn says(self, phrase: &str) -> Self {
        assert!(
            self.stderr.contains(phrase),
            "{}: no {phrase:?} in {}",
            self.line,
            self.stderr
        );
        self
    }

    /// Standard output holds `phrase`.
    #[track_caller]
    pub fn prints(self, phrase: &str) -> Self {
        assert!(
            self.stdout.contains(phrase),
            "{}: no {phrase:?} in {}",
            self.line,
            self.stdout
        );
        self
    }

    /// Exit status 1, with `phrase` in the message.
    #[track_caller]
    pub fn refuses(self, phrase: &str) -> Self {
        self.exits(1).says(phrase)
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// A folder with the example `study.csv`.
pub fn study() -> Scratch {
    Scratch::with("study.csv", include_str!("../../../examples/study.csv"))
}

pub fn fixture(name: &str) -> Vec<u8> {
    fs::read(
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("tests/fixtures")
            .join(name),
    )
    .unwrap()
}

/// The fields and couplings that `fit` finds in a file, and how the command ended.
#[track_caller]
pub fn parameters(content: impl AsRef<[u8]>, options: &str) -> (Vec<f64>, Run) {
    let scratch = Scratch::with("data", content);
    let run = scratch
        .run(&format!("fit data -o m.npz --json {options}"))
        .succeeds();
    let arrays = ["fields", "couplings"].map(|name| scratch.array("m.npz", name));
    (arrays.concat(), run)
}
