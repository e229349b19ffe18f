//! Alignments: reading them, and the files that go with their models.
//!
//! Records are read as they stand, cut down to their match columns, narrowed to the focus
//! sequence's residues, coded in an alphabet, and cleared of fragments and gappy columns.

mod alphabet;
mod contacts;
mod focus;
mod grid;
mod inserts;
mod mutants;
mod options;
mod records;
mod selection;
mod sequences;
mod sites;
mod source;
mod syntax;
mod unknown;
mod weights;

use std::io::Write;

use bregman_core::Samples;

pub use alphabet::{Alphabet, GAP};
pub use contacts::Contacts;
pub use grid::agreements;
pub use inserts::Inserted;
pub use mutants::Mutant;
pub use options::AlignmentOptions;
pub use records::Record;
pub use sequences::{Sequences, Unseen};
pub use sites::{Residue, Sites};
pub use syntax::is_alignment;

use crate::input::Input;
use crate::output::Sink;
use crate::table::TableOptions;
use crate::{Result, Run, Schema, Within, message, require};
use source::Source;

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
        Source::read(input, reading, run, |file, source| {
            let (grid, sites) = selection::select(file, (options, reading.missing), source)?;
            let levels = vec![sites.alphabet.letters().len(); sites.len()];
            Ok(Self {
                samples: Samples::categorical(levels, grid.states)?,
                schema: sites.variables(),
                sites,
                records: grid.records,
                all_records: file.len(),
            })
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
}

/// Writes rows as FASTA, one line a sequence.
pub fn write_fasta(sink: &mut Sink, rows: &Samples, alphabet: &Alphabet) -> Result<()> {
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
