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

use bregman_core::Samples;

pub use alphabet::{Alphabet, GAP};
pub use options::AlignmentOptions;
pub use sites::Sites;

use crate::input::Input;
use crate::output::{Format, Sink};
use crate::table::{Missing, TableOptions};
use crate::wording::count;
use crate::{Result, Run, Schema, Within, bail, ensure, message, require};
use inserts::Inserts;
use records::{Record, Records};

/// Whether the input is an alignment and not a table: by its name, or else by its first line.
pub fn is_alignment(input: &Input) -> bool {
    let (head, ..) = encoding_rs::UTF_8.decode(input.head());
    let mut lines = head.split(['\n', '\r']).map(str::trim);
    let first = lines.find(|line| records::is_foreign(line) || !records::is_comment(line));
    let looks_like_one =
        first.is_some_and(|line| line.starts_with('>') || records::is_foreign(line));
    match Format::of_name(Path::new(input.name())) {
        Some(Format::Fasta | Format::OtherAlignment) => true,
        Some(Format::Csv | Format::Tsv) => false,
        _ => looks_like_one,
    }
}

/// The usable sequences of a file.
#[derive(Debug)]
pub struct Alignment {
    pub sites: Sites,
    pub schema: Schema,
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
        run: &Run,
    ) -> Result<Self> {
        require!(
            options.identity.is_none() || options.sequence_weights.is_none(),
            identity " cannot be used with " sequence_weights
        );
        Self::read_with(input, reading, run, |records, inserts| {
            let alphabet = options
                .alphabet
                .unwrap_or_else(|| Alphabet::of(records.letters()));
            let sites = Sites::new(records, inserts, alphabet, options.focus.as_deref())?;
            Ok((sites.columns(inserts.width())?, sites))
        })
    }

    /// Reads sequences at the sites of a model.
    pub fn read_at(input: Input, sites: &Sites, reading: &TableOptions, run: &Run) -> Result<Self> {
        Self::read_with(input, reading, run, |_, inserts| {
            Ok((sites.columns(inserts.width())?, sites.clone()))
        })
    }

    /// Gives the sequences the weights that the options ask for. `by_identity` computes those
    /// that follow from the sequences' likeness.
    pub fn weigh(
        &mut self,
        options: &AlignmentOptions,
        run: &Run,
        by_identity: impl FnOnce(&Samples, f64) -> Result<Vec<f64>>,
    ) -> Result<()> {
        let weights = match (options.identity(), options.weights_file()) {
            (Some(identity), _) => by_identity(&self.samples, identity)?,
            (None, Some(path)) => self
                .read_weights(path, run)
                .within(message!(sequence_weights))?,
            (None, None) => return Ok(()),
        };
        self.samples = (self.samples.clone().with_effective_counts(weights))
            .within(message!(sequence_weights))?;
        Ok(())
    }

    fn read_with(
        input: Input,
        reading: &TableOptions,
        run: &Run,
        choose: impl FnOnce(&Records, &Inserts) -> Result<(Vec<usize>, Sites)>,
    ) -> Result<Self> {
        options::refuse_table_options(reading)?;
        let source = input.name().to_owned();
        let note = |message: String| run.notice(format_args!("{source}: {message}"));
        let text = input.into_text(reading.encoding.as_deref(), run)?;
        let read = || {
            let records = Records::read(text, &run.memory)?;
            if records.annotations > 0 {
                note(format!(
                    "skipped {}",
                    count(records.annotations, "annotation record")
                ));
            }
            run.memory
                .check_caps(records.coding_bytes(), "coding the alignment")?;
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
        read().within(&source)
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
    fn code(
        self,
        file: Records,
        missing: Option<Missing>,
        note: impl Fn(String),
    ) -> Result<Alignment> {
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
                "{} of {} with letters outside the {} alphabet ({})",
                all_records - records.len(),
                count(all_records, "sequence"),
                alphabet.label(),
                alphabet.letters(),
            );
            ensure!(
                !records.is_empty(),
                "no sequence is usable: {lost}; {first}; " alphabet " chooses another"
            );
            let share = (all_records - records.len()) as f64 / all_records as f64;
            if !Missing::may_drop(missing, share) {
                bail!("{lost}; {first}; " missing="drop" " leaves them out");
            }
            note(format!("dropped {lost}; the first, {first}"));
        }
        Ok(Alignment {
            samples: Samples::categorical(vec![alphabet.letters().len(); length], states)?,
            schema: self.sites.variables(),
            sites: self.sites,
            records,
            all_records,
        })
    }
}

/// Writes rows as FASTA, one line a sequence.
pub fn write_fasta(sink: &mut Sink, rows: &Samples, alphabet: Alphabet) -> Result<()> {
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
