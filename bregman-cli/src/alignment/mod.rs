//! The reader of FASTA, A2M and A3M alignments.
//!
//! Records are read as they stand, cut down to their match columns, narrowed to the focus
//! sequence's residues, and coded in an alphabet.

mod alphabet;
mod inserts;
mod options;
mod records;
mod sites;
mod weights;

use std::io::Write;
use std::path::Path;

use anyhow::{Context as _, Result, bail, ensure};
use bregman_core::Samples;

pub use alphabet::{Alphabet, GAP};
pub use options::AlignmentOptions;
pub use sites::Sites;

use crate::context::Context;
use crate::input::Input;
use crate::output::Destination;
use crate::table::{Missing, TableOptions, Variables};
use crate::wording::count;
use inserts::Inserts;
use records::{Record, Records};

const EXTENSIONS: [&str; 8] = ["fasta", "fa", "fas", "faa", "afa", "a2m", "a3m", "sto"];
const TABLE_EXTENSIONS: [&str; 2] = ["csv", "tsv"];

/// Whether the input is an alignment and not a table: by its name, or else by its first line.
pub fn is_alignment(input: &Input) -> bool {
    let name = input.name().to_lowercase();
    let extension = Path::new(name.trim_end_matches(".gz")).extension();
    let is_one_of = |known: &[&str]| extension.is_some_and(|own| known.iter().any(|e| own == *e));
    let (head, ..) = encoding_rs::UTF_8.decode(input.head());
    let mut lines = head.split(['\n', '\r']).map(str::trim);
    let first = lines.find(|line| records::is_foreign(line) || !records::is_comment(line));
    let looks_like_one =
        first.is_some_and(|line| line.starts_with('>') || records::is_foreign(line));
    is_one_of(&EXTENSIONS) || (looks_like_one && !is_one_of(&TABLE_EXTENSIONS))
}

/// The usable sequences of a file.
#[derive(Debug)]
pub struct Alignment {
    pub sites: Sites,
    pub variables: Variables,
    /// Each of weight 1, until they are [weighed](Self::weigh).
    pub samples: Samples,
    /// The record of each row.
    pub records: Vec<Record>,
    /// The number of records in the file, usable or not.
    all_records: usize,
}

impl Alignment {
    /// Reads sequences to fit a model to.
    pub fn read(
        input: Input,
        options: &AlignmentOptions,
        reading: &TableOptions,
        context: &Context,
    ) -> Result<Self> {
        Self::read_with(input, reading, context, |records, inserts| {
            let alphabet = options
                .alphabet
                .unwrap_or_else(|| Alphabet::of(records.letters()));
            let sites = Sites::new(records, inserts, alphabet, options.focus.as_deref())?;
            Ok((sites.columns(inserts.width())?, sites))
        })
    }

    /// Reads sequences at the sites of a model.
    pub fn read_at(
        input: Input,
        sites: &Sites,
        reading: &TableOptions,
        context: &Context,
    ) -> Result<Self> {
        Self::read_with(input, reading, context, |_, inserts| {
            Ok((sites.columns(inserts.width())?, sites.clone()))
        })
    }

    /// Gives the sequences the weights that the options ask for.
    pub fn weigh(&mut self, options: &AlignmentOptions, context: &Context) -> Result<()> {
        let origin = (&self.records[..], self.all_records);
        let weights = weights::find(&self.samples, origin, options, context)?;
        self.samples =
            (self.samples.clone().with_weights(weights)).context("--sequence-weights")?;
        Ok(())
    }

    pub fn save_weights(&self, output: &Destination) -> Result<()> {
        weights::save(
            self.samples.weights(),
            (&self.records, self.all_records),
            output,
        )
    }

    fn read_with(
        input: Input,
        reading: &TableOptions,
        context: &Context,
        choose: impl FnOnce(&Records, &Inserts) -> Result<(Vec<usize>, Sites)>,
    ) -> Result<Self> {
        options::refuse_table_options(reading)?;
        let source = input.name().to_owned();
        let note = |message: String| context.notice(format_args!("{source}: {message}"));
        let text = input.into_text(reading.encoding)?;
        let read = || {
            let records = Records::read(text, &context.memory)?;
            if records.annotations > 0 {
                note(format!(
                    "skipped {}",
                    count(records.annotations, "annotation record")
                ));
            }
            let inserts = Inserts::recognise(&records)?;
            inserts.describe(&records).into_iter().for_each(note);
            let (columns, sites) = choose(&records, &inserts)?;
            let coder = Coder {
                inserts,
                columns,
                sites,
            };
            coder.code(records, reading.missing, note)
        };
        read().with_context(|| source.clone())
    }
}

/// Turns records into rows of states.
struct Coder {
    inserts: Inserts,
    /// The match column of each site.
    columns: Vec<usize>,
    sites: Sites,
}

impl Coder {
    fn code(self, file: Records, missing: Missing, note: impl Fn(String)) -> Result<Alignment> {
        let (alphabet, all_records) = (self.sites.alphabet, file.len());
        let (codes, length) = (alphabet.codes(), self.columns.len());
        let mut states = Vec::with_capacity(all_records * length);
        let (mut records, mut matches, mut first_unknown) = (Vec::new(), Vec::new(), None);
        for (record, letters) in file.iter() {
            matches.clear();
            matches.extend(self.inserts.matches(letters).map(|at| letters[at]));
            let code = |&column: &usize| codes[usize::from(matches[column])];
            if let Some(&column) = self.columns.iter().find(|column| code(column).is_none()) {
                first_unknown.get_or_insert_with(|| {
                    let letter = matches[column].escape_ascii();
                    format!("{record} has \"{letter}\" in column {}", column + 1)
                });
            } else {
                states.extend(self.columns.iter().filter_map(code));
                records.push(record.clone());
            }
        }
        if let Some(first) = first_unknown {
            let lost = format!(
                "{} of {} with letters outside the {alphabet} alphabet ({})",
                all_records - records.len(),
                count(all_records, "sequence"),
                alphabet.letters(),
            );
            ensure!(
                !records.is_empty(),
                "no sequence is usable: {lost}; {first}; --alphabet chooses another"
            );
            if missing != Missing::Drop {
                bail!("{lost}; {first}; --missing drop leaves them out");
            }
            note(format!("dropped {lost}; the first, {first}"));
        }
        Ok(Alignment {
            samples: Samples::categorical(vec![alphabet.letters().len(); length], states)?,
            variables: self.sites.variables(),
            sites: self.sites,
            records,
            all_records,
        })
    }
}

/// Writes rows as FASTA, one line a sequence.
pub fn write_fasta(sink: &mut dyn Write, rows: &Samples, alphabet: Alphabet) -> Result<()> {
    let (letters, mut line) = (alphabet.letters().as_bytes(), Vec::new());
    for (index, row) in rows.rows().state_rows().enumerate() {
        line.clear();
        writeln!(line, ">sample_{}", index + 1)?;
        line.extend(row.iter().map(|&state| letters[usize::from(state)]));
        line.push(b'\n');
        sink.write_all(&line)?;
    }
    Ok(())
}
