//! Writing the rows that a model drew.

use std::io::Write;

use anyhow::Result;
use bregman_core::{Domain, Samples};

use crate::output::{CsvWriter, Destination, write_npy, write_npy_header};
use crate::table::Variables;

/// Writes rows in the labels of the training data: as CSV, or as `.npy` if that is the name.
pub fn write_table(samples: &Samples, variables: &Variables, output: &Destination) -> Result<()> {
    output.write(
        |sink| match (output.has_extension("npy"), samples.domain()) {
            (true, Domain::Real(width) | Domain::NonNegative(width)) => Ok(write_npy(
                sink,
                &[samples.len(), *width],
                samples.rows().reals(),
            )?),
            (true, _) => write_states_as_npy(sink, samples, variables),
            (false, _) => write_csv(sink, samples, variables),
        },
    )
}

fn write_csv(sink: &mut dyn Write, samples: &Samples, variables: &Variables) -> Result<()> {
    let mut csv = match variables.named {
        true => CsvWriter::new(sink, &variables.names)?,
        false => CsvWriter::without_header(sink),
    };
    let escape =
        |labels| Vec::from_iter(<[String]>::iter(labels).map(|label| CsvWriter::escape(label)));
    let labels: Vec<_> = variables
        .levels
        .iter()
        .map(|labels| escape(labels))
        .collect();
    for row in samples.rows().state_rows() {
        for (&state, labels) in row.iter().zip(&labels) {
            csv.escaped(&labels[usize::from(state)]);
        }
        csv.end_row()?;
    }
    for row in samples.rows().real_rows() {
        for &value in row {
            csv.number(value);
        }
        csv.end_row()?;
    }
    Ok(())
}

/// A column whose labels are not numbers is written as its states.
fn write_states_as_npy(
    sink: &mut dyn Write,
    samples: &Samples,
    variables: &Variables,
) -> Result<()> {
    let numbers = |labels: &Vec<String>| {
        let parsed: Result<Vec<f64>, _> = labels.iter().map(|label| label.parse()).collect();
        parsed.unwrap_or_else(|_| (0..labels.len()).map(|state| state as f64).collect())
    };
    let numbers: Vec<Vec<f64>> = variables.levels.iter().map(numbers).collect();
    write_npy_header(sink, &[samples.len(), samples.columns()])?;
    let mut values = Vec::new();
    for row in samples.rows().state_rows() {
        values.clear();
        values.extend(
            row.iter()
                .zip(&numbers)
                .map(|(&state, of)| of[usize::from(state)]),
        );
        sink.write_all(bytemuck::cast_slice(&values))?;
    }
    Ok(())
}
