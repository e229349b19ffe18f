//! Sequence weights: computed, read and saved.

use std::path::Path;

use anyhow::{Context as _, Result, bail, ensure};
use bregman_core::Samples;
use bregman_models::sequence_weights;

use super::options::AlignmentOptions;
use super::records::Record;
use crate::context::Context;
use crate::output::{CsvWriter, Destination};
use crate::table::{self, Columns, TableOptions};
use crate::wording::count;

/// The weight of each row of `samples`, which came from `records` out of `all` in the file.
pub fn find(
    samples: &Samples,
    (records, all): (&[Record], usize),
    options: &AlignmentOptions,
    context: &Context,
) -> Result<Vec<f64>> {
    if let Some(identity) = options.identity() {
        let _bar = context.progress("weighing sequences", None);
        return Ok(sequence_weights(samples, identity)?);
    }
    let Some(path) = options.weights_file() else {
        return Ok(samples.weights().to_vec());
    };
    let given = read(path, context).context("--sequence-weights")?;
    if given.len() == all {
        return Ok(records.iter().map(|record| given[record.index]).collect());
    }
    ensure!(
        given.len() == records.len(),
        "--sequence-weights: {} has {}, but the alignment has {}",
        path.display(),
        count(given.len(), "weight"),
        count(all, "record"),
    );
    Ok(given)
}

fn read(path: &Path, context: &Context) -> Result<Vec<f64>> {
    let table = table::read(path, &TableOptions::default(), Columns::all(), context)?;
    let data = table.into_real(&context.memory)?;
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
        return Err(data.error_at(row, 0, "a weight must be a number of 0 or more".into()));
    }
    Ok(data.values)
}

/// Writes one weight a line for each of `all` records, and 0 for those that were dropped.
pub fn save(
    weights: &[f64],
    (records, all): (&[Record], usize),
    output: &Destination,
) -> Result<()> {
    let mut by_record = vec![0.0; all];
    for (record, &weight) in records.iter().zip(weights) {
        by_record[record.index] = weight;
    }
    output.write(|sink| {
        let mut csv = CsvWriter::without_header(sink);
        Ok((by_record.iter()).try_for_each(|&weight| csv.number(weight).end_row())?)
    })
}
