use std::path::{Path, PathBuf};

use super::alphabet::Alphabet;
use crate::options::{Options, Syntax};
use crate::table::TableOptions;
use crate::{Message, Result, bad_usage, message};

crate::options! {
    /// How to read an alignment and weigh its sequences.
    pub struct AlignmentOptions: "Alignments" {
        /// Model only the columns where this sequence has a residue, and number them by it; a name,
        /// or a position from 1
        focus: Option<String> = Syntax::text("SEQUENCE"),
        /// What the letters are [default: chosen from the data]
        alphabet: Option<Alphabet> = Alphabet::syntax("NAME"),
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
