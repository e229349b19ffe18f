//! Files of sequence weights.

use std::path::Path;

use super::Alignment;
use crate::output::{CsvWriter, Sink};
use crate::table::{self, Columns, TableOptions};
use crate::wording::count;
use crate::{Result, Run, bail, ensure};

impl Alignment {
    /// The weight of each row, from a file with one for each record or for each usable record.
    pub(super) fn read_weights(&self, path: &Path, run: &Run) -> Result<Vec<f64>> {
        let given = read(path, run)?;
        if given.len() == self.all_records {
            return Ok(self
                .records
                .iter()
                .map(|record| given[record.index])
                .collect());
        }
        ensure!(
            given.len() == self.records.len(),
            "{} has {}, but the alignment has {}",
            path.display(),
            count(given.len(), "weight"),
            count(self.all_records, "record"),
        );
        Ok(given)
    }

    /// Writes one weight a line for each record, and 0 for those that were dropped.
    pub fn save_weights(&self, sink: &mut Sink) -> Result<()> {
        let mut by_record = vec![0.0; self.all_records];
        for (record, &weight) in self.records.iter().zip(self.samples.weights()) {
            by_record[record.index] = weight;
        }
        let mut csv = CsvWriter::without_header(sink);
        Ok((by_record.iter()).try_for_each(|&weight| csv.number(weight).end_row())?)
    }
}

fn read(path: &Path, run: &Run) -> Result<Vec<f64>> {
    let options = TableOptions {
        na: vec!["none".into()],
        ..TableOptions::default()
    };
    let table = table::read(path, &options, Columns::all(), run)?;
    let data = table.into_real(&run.memory)?;
    if data.columns() != 1 {
        bail!(
            "{} has {}, not one weight a line",
            data.source(),
            count(data.columns(), "column")
        );
    }
    if let Some(row) = data
        .values
        .iter()
        .position(|weight| weight.is_nan() || *weight < 0.0)
    {
        return Err(data.error_at(row, 0, "a weight must be a number of 0 or more"));
    }
    Ok(data.values)
}
