//! The ways that files lay out their records: FASTA, Stockholm, Clustal, or one sequence a line.

use std::collections::HashMap;
use std::io::Read;
use std::path::Path;

use super::records::{Records, shortened};
use crate::input::{Input, Lines};
use crate::limits::{LINE_BYTES, Memory};
use crate::output::Format;
use crate::wording::some_names;
use crate::{Result, bail, ensure};

/// Chains are called A to Z.
pub const MOST_CHAINS: usize = 26;
/// Lines of letters that are shorter than this are taken for the words of a table.
const SHORTEST_BARE: usize = 8;
const NAMED_ANNOTATIONS: usize = 5;

#[derive(Clone, Copy, PartialEq)]
enum Syntax {
    Fasta,
    Stockholm,
    Clustal,
    Bare,
}

impl Syntax {
    /// What a file is that starts with this line, unless the line is blank or a comment.
    fn of(line: &str) -> Option<Self> {
        match line {
            _ if line.starts_with("# STOCKHOLM") || line.starts_with("#=G") => {
                Some(Self::Stockholm)
            }
            _ if is_comment(line) => None,
            _ if line.starts_with('>') => Some(Self::Fasta),
            _ if line.starts_with("CLUSTAL ") || line.starts_with("MUSCLE (") => {
                Some(Self::Clustal)
            }
            _ => Some(Self::Bare),
        }
    }
}

fn is_comment(line: &str) -> bool {
    line.is_empty() || line.starts_with(['#', ';'])
}

/// Whether the input is an alignment and not a table: by its name, or else by its first lines.
pub fn is_alignment(input: &Input) -> bool {
    match Format::of_name(Path::new(input.name())) {
        Some(Format::Fasta | Format::OtherAlignment) => return true,
        Some(Format::Csv | Format::Tsv) => return false,
        _ => {}
    }
    let (head, ..) = encoding_rs::UTF_8.decode(input.head());
    let lines = head.split(['\n', '\r']).map(str::trim);
    let mut lines = lines.filter_map(|line| Some((Syntax::of(line)?, line)));
    let is_sequence = |line: &str| line.bytes().all(|c| c.is_ascii_uppercase() || c == b'-');
    match lines.next() {
        Some((Syntax::Bare, first)) => {
            let next = lines.next().map_or("", |(_, next)| next);
            is_sequence(first) && is_sequence(next) && first.len() + next.len() >= 2 * SHORTEST_BARE
        }
        found => found.is_some(),
    }
}

/// Reads a file of at least one sequence.
pub fn read(text: impl Read, memory: &Memory) -> Result<Records> {
    let (mut lines, mut syntax) = (Lines::new(text), None);
    let mut reader = Reader {
        file: Records::default(),
        memory,
        open: None,
        indices: HashMap::new(),
        end: None,
    };
    while lines.advance()? {
        // MMseqs2 ends each alignment with a zero byte, so the next starts with one.
        let zeros = lines.bytes().iter().take_while(|&&byte| byte == 0).count();
        let raw = match str::from_utf8(&lines.bytes()[zeros..]) {
            Ok(raw) if !raw.contains('\0') => raw,
            _ => lines.text()?,
        };
        let (line, number) = (raw.trim(), lines.number());
        if syntax.is_none() {
            syntax = Syntax::of(line);
            if syntax == Some(Syntax::Clustal) {
                continue;
            }
        }
        match syntax {
            None => reader.file.chains.extend(chains(line, number)?),
            Some(Syntax::Stockholm) => reader.stockholm(line, number)?,
            Some(_) if is_comment(line) => {}
            Some(Syntax::Fasta) => reader.fasta(line, number)?,
            Some(Syntax::Clustal) => reader.clustal(line, number)?,
            Some(Syntax::Bare) => reader.bare(line, number)?,
        }
    }
    let Reader { file, end, .. } = reader;
    ensure!(
        file.len() > 0 || file.skipped == 0,
        "it has no sequences, since HH-suite keeps names such as {} for annotations",
        some_names(&file.annotations)
    );
    ensure!(file.len() > 0, "it has no sequences");
    ensure!(
        syntax != Some(Syntax::Stockholm) || end.is_some(),
        "it lacks the line // that ends a Stockholm alignment, so it is cut short"
    );
    file.finish(memory)
}

/// The lengths in ColabFold's line of lengths and copies, such as `#120,85 1,1`, if it has several.
fn chains(line: &str, number: usize) -> Result<Vec<usize>> {
    let numbers = |list: &str| -> Option<Vec<usize>> {
        let parse = |item: &str| item.parse::<u32>().ok().map(|length| length as usize);
        list.split(',').map(parse).collect()
    };
    let lists = line.strip_prefix('#').unwrap_or("").split_whitespace();
    match &Vec::from_iter(lists.take(3).map(numbers))[..] {
        [Some(lengths), Some(copies)] if lengths.len() == copies.len() && lengths.len() > 1 => {
            ensure!(
                lengths.len() <= MOST_CHAINS,
                "line {number} lists more than the limit of {MOST_CHAINS} chains"
            );
            Ok(lengths.clone())
        }
        _ => Ok(Vec::new()),
    }
}

struct Reader<'a> {
    file: Records,
    memory: &'a Memory,
    /// The FASTA record that is being read, unless it is being skipped.
    open: Option<usize>,
    /// The record of each name, where a sequence may go on in a later block.
    indices: HashMap<String, usize>,
    /// The line of Stockholm's `//`.
    end: Option<usize>,
}

impl Reader<'_> {
    fn fasta(&mut self, line: &str, number: usize) -> Result<()> {
        let file = &mut self.file;
        let Some(header) = line.strip_prefix('>') else {
            let extend = |index| file.extend(index, line, number, self.memory);
            return self.open.map_or(Ok(()), extend);
        };
        let name = header.split_whitespace().next().unwrap_or("");
        // These are HH-suite's own rules.
        let is_annotation = (["ss_", "sa_", "aa_"].iter()).any(|prefix| name.starts_with(prefix))
            || (file.len() == 0 && name.ends_with("_consensus"));
        self.open = None;
        if !is_annotation {
            self.open = Some(file.start(name, number, self.memory)?);
        } else if file.annotations.len() < NAMED_ANNOTATIONS {
            file.annotations.push(shortened(name).into());
        }
        file.skipped += usize::from(is_annotation);
        Ok(())
    }

    fn bare(&mut self, line: &str, number: usize) -> Result<()> {
        if line.starts_with('>') {
            bail!("line {number} is a FASTA header, but the text above it has none");
        }
        ensure!(
            !line.contains(char::is_whitespace),
            "line {number} has several words, and is neither one bare sequence nor in FASTA, \
             Stockholm or Clustal format"
        );
        let name = (self.file.len() + 1).to_string();
        let index = self.file.start(&name, number, self.memory)?;
        self.file.extend(index, line, number, self.memory)
    }

    fn stockholm(&mut self, line: &str, number: usize) -> Result<()> {
        if let Some(end) = self.end {
            ensure!(
                Syntax::of(line).is_none(),
                "the alignment ends on line {end}, and more starts on line {number}; give one \
                 family at a time"
            );
            return Ok(());
        }
        match Vec::from_iter(line.split_whitespace().take(4))[..] {
            ["//"] => self.end = Some(number),
            ["#=GC", "RF", marks] => {
                let reference = &mut self.file.reference;
                ensure!(
                    reference.len() < LINE_BYTES,
                    "the RF line is still going on at line {number}"
                );
                reference.extend(marks.bytes());
            }
            _ if is_comment(line) => {}
            [name, letters] => self.block(name, letters, number)?,
            _ => bail!("line {number} is not a name and its letters, as Stockholm needs"),
        }
        Ok(())
    }

    fn clustal(&mut self, line: &str, number: usize) -> Result<()> {
        match Vec::from_iter(line.split_whitespace().take(4))[..] {
            // The marks of conservation.
            _ if line.chars().all(|c| "*:.".contains(c) || c.is_whitespace()) => Ok(()),
            [name, letters] => self.block(name, letters, number),
            [name, letters, total] if total.parse::<u64>().is_ok() => {
                self.block(name, letters, number)
            }
            _ => bail!("line {number} is not a name and its letters, as Clustal needs"),
        }
    }

    fn block(&mut self, name: &str, letters: &str, number: usize) -> Result<()> {
        let index = match self.indices.get(shortened(name)) {
            Some(&index) => index,
            None => {
                let bytes = (self.indices.len() * 2 * size_of::<(String, usize)>()) as f64;
                if self.indices.len() == self.indices.capacity() {
                    self.memory.check_caps(2.0 * bytes, "reading the names")?;
                }
                let index = self.file.start(name, number, self.memory)?;
                self.indices.insert(shortened(name).into(), index);
                index
            }
        };
        self.file.extend(index, letters, number, self.memory)
    }
}
