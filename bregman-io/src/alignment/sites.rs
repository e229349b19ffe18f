//! The columns that a model covers, and what they are called.

use serde::{Deserialize, Serialize};

use super::alphabet::Alphabet;
use super::inserts::Inserts;
use super::records::{Record, Records};
use crate::limits::COLUMNS;
use crate::wording::{count, quoted, some_names, some_of};
use crate::{Result, Schema, bail, ensure};

/// What a model file keeps of its alignment.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sites {
    pub alphabet: Alphabet,
    /// The number of the alignment's match columns.
    width: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    focus: Option<Focus>,
}

/// The sequence whose residues are the sites.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Focus {
    name: String,
    /// For each site: its letter, its match column from 1, and its residue number.
    sequence: String,
    columns: Vec<usize>,
    positions: Vec<usize>,
}

impl Sites {
    pub(super) fn new(
        records: &Records,
        inserts: &Inserts,
        alphabet: Alphabet,
        focus: Option<&str>,
    ) -> Result<Self> {
        let focus = focus.map(|wanted| Focus::new(find(records, wanted)?, inserts));
        Ok(Self {
            alphabet,
            width: inserts.width(),
            focus: focus.transpose()?,
        })
    }

    fn len(&self) -> usize {
        (self.focus.as_ref()).map_or(self.width, |focus| focus.columns.len())
    }

    /// A site's number: its residue's in the focus sequence, or else its column's.
    pub fn position(&self, site: usize) -> usize {
        (self.focus.as_ref()).map_or(site + 1, |focus| focus.positions[site])
    }

    /// The name of the focus sequence, if there is one.
    pub fn focus(&self) -> Option<&str> {
        self.focus.as_ref().map(|focus| focus.name.as_str())
    }

    /// The column of each site, in sequences that have the model's sites or all the match columns.
    pub(super) fn columns(&self, width: usize) -> Result<Vec<usize>> {
        match &self.focus {
            _ if width == self.len() => Ok((0..width).collect()),
            Some(focus) if width == self.width => Ok(focus.columns.iter().map(|c| c - 1).collect()),
            _ => bail!(
                "its sequences have {}, but the model has {}{}",
                count(width, "column"),
                count(self.len(), "site"),
                match self.width > self.len() {
                    true => format!(" from an alignment of {}", self.width),
                    false => String::new(),
                }
            ),
        }
    }

    /// Names such as `M1` with a focus, and otherwise the columns' numbers.
    pub fn variables(&self) -> Schema {
        let name = |site: usize| {
            let letter = (self.focus.as_ref()).map_or("", |focus| &focus.sequence[site..=site]);
            format!("{letter}{}", self.position(site))
        };
        let letters = self.alphabet.letters().chars().map(String::from).collect();
        Schema {
            names: (0..self.len()).map(name).collect(),
            named: true,
            levels: vec![letters; self.len()],
            ..Schema::default()
        }
    }

    /// Refuses a saved description that contradicts itself or the model's variables.
    pub fn check(&self, schema: &Schema) -> Result<()> {
        let sound = |focus: &Focus| {
            focus.sequence.is_ascii()
                && [focus.sequence.len(), focus.positions.len()] == [self.len(); 2]
                && (focus.columns.iter()).all(|column| (1..=self.width).contains(column))
        };
        ensure!(
            self.width <= COLUMNS
                && self.focus.as_ref().is_none_or(sound)
                && self.variables() == *schema,
            "meta.json describes an alignment that does not match its variables"
        );
        Ok(())
    }
}

impl Focus {
    fn new((record, letters): (&Record, &[u8]), inserts: &Inserts) -> Result<Self> {
        // A name such as DYR_ECOLI/8-166 says where the numbering starts. Inserts count too.
        let range = record
            .name
            .rsplit_once('/')
            .and_then(|(_, range)| range.split_once('-'));
        let mut next = range
            .and_then(|(start, _)| start.parse::<u32>().ok())
            .unwrap_or(1) as usize;
        let mut number = |letter: &u8| {
            next += usize::from(letter.is_ascii_alphabetic());
            letter.is_ascii_alphabetic().then(|| next - 1)
        };
        let numbers: Vec<Option<usize>> = letters.iter().map(&mut number).collect();
        let (mut sequence, mut columns, mut positions) = (String::new(), Vec::new(), Vec::new());
        for (column, at) in inserts.matches(letters).enumerate() {
            if let Some(position) = numbers[at] {
                sequence.push(letters[at].to_ascii_uppercase().into());
                columns.push(column + 1);
                positions.push(position);
            }
        }
        ensure!(!columns.is_empty(), focus ": {record} has only gaps");
        Ok(Self {
            name: record.name.clone(),
            sequence,
            columns,
            positions,
        })
    }
}

/// A record by its name, its name less the residue range, a part of it between bars, or its place.
fn find<'a>(records: &'a Records, wanted: &str) -> Result<(&'a Record, &'a [u8])> {
    let wanted = wanted
        .trim_start_matches('>')
        .split_whitespace()
        .next()
        .unwrap_or("");
    let stem = |name: &'a str| name.rsplit_once('/').map_or(name, |(stem, _)| stem);
    let tests: [&dyn Fn(&'a Record) -> bool; 3] = [
        &|record| record.name == wanted,
        &|record| {
            stem(&record.name)
                .split('|')
                .chain([stem(&record.name)])
                .any(|part| part == wanted)
        },
        &|record| wanted.parse() == Ok(record.index + 1),
    ];
    for test in tests {
        let found: Vec<_> = records.iter().filter(|(record, _)| test(record)).collect();
        if let Some(&first) = found.first() {
            // ColabFold repeats the query, which is no ambiguity.
            ensure!(
                found
                    .iter()
                    .all(|other| (&other.0.name, other.1) == (&first.0.name, first.1)),
                focus ": " (quoted(wanted)) " fits "
                (some_of(found.iter().map(|(record, _)| record.to_string())))
                "; give a full name or a position"
            );
            return Ok(first);
        }
    }
    let names = some_names(records.iter().map(|(record, _)| &record.name));
    bail!(focus ": no sequence is called " (quoted(wanted)) "; there are {names}")
}
