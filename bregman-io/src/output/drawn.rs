//! Writing the rows that a model drew.

use std::io::Write;

use bregman_core::{Domain, Samples};

use super::{CsvWriter, Format, Sink, write_npy, write_npy_header};
use crate::{Result, Schema, bad_usage};

/// Writes rows in the labels of the training data: as CSV, or as `.npy` if that is the name.
pub fn write_table(sink: &mut Sink, samples: &Samples, schema: &Schema) -> Result<()> {
    match (sink.format(), samples.domain()) {
        (Some(Format::Npy), Domain::Real(width) | Domain::NonNegative(width)) => Ok(write_npy(
            sink,
            &[samples.len(), *width],
            samples.rows().reals(),
        )?),
        (Some(Format::Npy), _) => write_states_as_npy(sink, samples, schema),
        (Some(Format::Fasta), _) => Err(bad_usage!(
            "only a model of an alignment gives FASTA; use a name that ends in .csv"
        )),
        _ => write_csv(sink, samples, schema),
    }
}

fn write_csv(sink: &mut Sink, samples: &Samples, schema: &Schema) -> Result<()> {
    let mut csv = CsvWriter::of_schema(sink, (&schema.names, schema.named), true)?;
    let escape = |labels| Vec::from_iter(<[String]>::iter(labels).map(|label| csv.escape(label)));
    let labels: Vec<_> = schema.levels.iter().map(|labels| escape(labels)).collect();
    for row in samples.rows().state_rows() {
        for (&state, labels) in row.iter().zip(&labels) {
            csv.escaped(&labels[usize::from(state)]);
        }
        csv.end_row()?;
    }
    for row in samples.rows().real_rows() {
        for (column, &value) in row.iter().enumerate() {
            match labels.get(column).and_then(|own| own.get(value as usize)) {
                Some(label) => csv.escaped(label),
                None if samples.domain().states(column) > 0 => csv.integer(value as usize),
                None => csv.number(value),
            };
        }
        csv.end_row()?;
    }
    Ok(())
}

/// A column whose labels are not numbers is written as its states.
fn write_states_as_npy(sink: &mut dyn Write, samples: &Samples, schema: &Schema) -> Result<()> {
    let numbers = |labels: &Vec<String>| {
        let parsed: Result<Vec<f64>, _> = labels.iter().map(|label| label.parse()).collect();
        parsed.unwrap_or_else(|_| (0..labels.len()).map(|state| state as f64).collect())
    };
    let numbers: Vec<Vec<f64>> = schema.levels.iter().map(numbers).collect();
    write_npy_header(sink, &[samples.len(), samples.columns()])?;
    let mut values = Vec::new();
    for row in (0..samples.len()).map(|row| samples.rows().block(row..row + 1)) {
        let cells =
            (row.states().iter().map(|&state| f64::from(state))).chain(row.reals().iter().copied());
        values.clear();
        values.extend(
            cells
                .zip(&numbers)
                .map(|(x, of)| of.get(x as usize).copied().unwrap_or(x)),
        );
        sink.write_all(bytemuck::cast_slice(&values))?;
    }
    Ok(())
}
