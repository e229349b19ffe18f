use std::path::{Path, PathBuf};

use serde_json::Value;

use super::alphabet::Alphabet;
use super::inserts::Inserted;
use crate::options::{Options, Syntax};
use crate::table::TableOptions;
use crate::{Message, Result, bad_usage, message};

crate::options! {
    /// How to read an alignment and weigh its sequences.
    pub struct AlignmentOptions: "Alignments" {
        /// Model only the columns where this sequence has a residue, and number them by it; a name,
        /// or a position from 1
        focus: Option<String> = Syntax::text("SEQUENCE"),
        /// protein, rna, dna, or the letters themselves, with a . among them if a gap is a state
        /// [default: chosen from the data]
        alphabet: Option<Alphabet> = Syntax::new("NAME|LETTERS", Alphabet::parse),
        /// Which letters lie between the columns [default: by the RF line, else by letter case]
        inserts: Option<Inserted> = Inserted::syntax("WHICH").rare(),
        /// Leave out a sequence with residues at less than this share of the sites; 0 keeps all
        /// [default: 0.7]
        min_coverage: Option<f64> = Syntax::new("SHARE", any_share),
        /// Leave out a column in which more than this share are gaps; 1 keeps all [default: 0.9]
        max_gaps: Option<f64> = Syntax::new("SHARE", any_share),
        /// A sequence weighs one over the number that match it in this share of the columns
        /// [default: 0.8]
        identity: Option<f64> = Syntax::new("SHARE", share),
        /// Take the weights from a file with one for each record; none weighs every sequence as 1
        sequence_weights: Option<PathBuf> = Syntax::path("FILE|none"),
    }
}

impl AlignmentOptions {
    /// The file of `--sequence-weights`, if it names one.
    pub fn weights_file(&self) -> Option<&PathBuf> {
        (self.sequence_weights.as_ref()).filter(|path| *path != Path::new("none"))
    }

    /// The identity at which sequences share their weight, unless weights are given.
    pub fn identity(&self) -> Option<f64> {
        (self.sequence_weights.is_none()).then(|| self.identity.unwrap_or(0.8))
    }

    /// The least share of the sites at which a sequence has residues.
    pub fn min_coverage(&self) -> f64 {
        self.min_coverage.unwrap_or(0.7)
    }

    /// The greatest share of gaps in a column that is modelled.
    pub fn max_gaps(&self) -> f64 {
        self.max_gaps.unwrap_or(0.9)
    }

    /// The options that choose and weigh the sequences, as a result file records them.
    pub fn selection(&self) -> [(String, Value); 3] {
        let weights = match (self.identity(), self.weights_file()) {
            (Some(identity), _) => ("identity", identity.into()),
            (None, Some(_)) => ("sequence_weights", "supplied".into()),
            (None, None) => ("sequence_weights", "none".into()),
        };
        let coverage = ("min_coverage", self.min_coverage().into());
        [weights, coverage, ("max_gaps", self.max_gaps().into())]
            .map(|(name, value)| (name.into(), value))
    }

    /// Refuses the options that a table would ignore.
    pub fn refuse_for_table(&self) -> Result<()> {
        refuse(self.given(), "alignments, and the data is a table")
    }
}

/// Refuses the options that an alignment would ignore.
pub(super) fn refuse_table_options(options: &TableOptions) -> Result<()> {
    refuse(
        options
            .given()
            .into_iter()
            .filter(|option| option.ends_with("weights")),
        message!("tables; an alignment is fitted with " sequence_weights),
    )?;
    let columns = options
        .given()
        .into_iter()
        .filter(|option| ["cluster", "drop"].contains(option));
    refuse(
        columns.chain(options.layout()),
        "tables, and the data is an alignment",
    )
}

fn refuse(given: impl IntoIterator<Item = &'static str>, scope: impl Into<Message>) -> Result<()> {
    match given.into_iter().next().map(Message::option) {
        Some(option) => Err(bad_usage!((option) " applies to " (scope.into()))),
        None => Ok(()),
    }
}

fn share(text: &str) -> Result<f64, String> {
    let share = text.parse().ok().filter(|&x| x > 0.0 && x <= 1.0);
    share.ok_or_else(|| "expected a share above 0 and at most 1, such as 0.8".into())
}

fn any_share(text: &str) -> Result<f64, String> {
    let share = text.parse().ok().filter(|x| (0.0..=1.0).contains(x));
    share.ok_or_else(|| "expected a share from 0 to 1, such as 0.5".into())
}
