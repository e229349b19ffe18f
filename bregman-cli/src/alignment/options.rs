use std::path::{Path, PathBuf};

use anyhow::Result;

use super::alphabet::Alphabet;
use crate::context::UsageError;
use crate::table::TableOptions;

/// How to read an alignment and weigh its sequences.
#[derive(Debug, Default, Clone, clap::Args)]
#[command(next_help_heading = "Alignments")]
pub struct AlignmentOptions {
    /// Model only the columns where this sequence has a residue, and number them by it; a name,
    /// or a position from 1
    #[arg(long, value_name = "SEQUENCE")]
    pub focus: Option<String>,
    /// What the letters are [default: chosen from the data]
    #[arg(long, value_enum, value_name = "NAME")]
    pub alphabet: Option<Alphabet>,
    /// A sequence weighs one over the number that match it in this share of the columns
    /// [default: 0.8]
    #[arg(long, value_parser = share, value_name = "SHARE")]
    pub identity: Option<f64>,
    /// Take the weights from a file with one for each record; none weighs every sequence as 1
    #[arg(long, value_name = "FILE|none", conflicts_with = "identity")]
    pub sequence_weights: Option<PathBuf>,
    /// Write each record's weight, as --sequence-weights reads them
    #[arg(long, value_name = "FILE")]
    pub save_weights: Option<PathBuf>,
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
        let given = [
            ("--focus", self.focus.is_some()),
            ("--alphabet", self.alphabet.is_some()),
            ("--identity", self.identity.is_some()),
            ("--sequence-weights", self.sequence_weights.is_some()),
            ("--save-weights", self.save_weights.is_some()),
        ];
        refuse(&given, "alignments, and the data is a table")
    }
}

/// Refuses the options that an alignment would ignore.
pub(super) fn refuse_table_options(options: &TableOptions) -> Result<()> {
    let weights = [("--weights", options.weights.is_some())];
    refuse(
        &weights,
        "tables; an alignment is fitted with --sequence-weights",
    )?;
    let mut given = vec![("--drop", !options.drop.is_empty())];
    given.extend(options.layout().map(|option| (option, true)));
    refuse(&given, "tables, and the data is an alignment")
}

fn refuse(options: &[(&str, bool)], scope: &str) -> Result<()> {
    match options.iter().find(|(_, given)| *given) {
        Some((option, _)) => Err(UsageError(format!("{option} applies to {scope}")).into()),
        None => Ok(()),
    }
}

fn share(text: &str) -> Result<f64, String> {
    let share = text.parse().ok().filter(|&x| x > 0.0 && x <= 1.0);
    share.ok_or_else(|| "expected a share above 0 and at most 1, such as 0.8".into())
}
