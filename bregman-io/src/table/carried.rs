//! The cells that are no variables, kept as they were written so that an output can repeat them.

use super::cells::JOB;
use crate::{Memory, Result};

/// Columns such as row labels and identifiers.
#[derive(Debug, Default)]
pub struct Carried {
    pub names: Vec<String>,
    /// Each one's place in a row of the file, where a row label is first.
    pub places: Vec<usize>,
    /// The same for each variable.
    pub variables: Vec<usize>,
    text: Vec<u8>,
    ends: Vec<usize>,
}

impl Carried {
    pub(super) fn new(columns: Vec<(usize, String)>, variables: Vec<usize>) -> Self {
        let (places, names) = columns.into_iter().unzip();
        Self {
            names,
            places,
            variables,
            ..Self::default()
        }
    }

    /// Appends a row, given the cell at each place.
    pub(super) fn push<'a>(
        &mut self,
        cell: impl Fn(usize) -> &'a str,
        memory: &Memory,
    ) -> Result<()> {
        memory.grow(&mut self.ends, self.places.len(), JOB)?;
        for text in self.places.iter().map(|&place| cell(place)) {
            memory.grow(&mut self.text, text.len(), JOB)?;
            self.text.extend(text.as_bytes());
            self.ends.push(self.text.len());
        }
        Ok(())
    }

    pub fn cell(&self, row: usize, column: usize) -> &str {
        let at = row * self.names.len() + column;
        let start = at.checked_sub(1).map_or(0, |before| self.ends[before]);
        str::from_utf8(&self.text[start..self.ends[at]]).unwrap_or_default()
    }
}
