//! A table's columns as numbers, where one of categories is an indicator of each level but the first.

use bregman_core::Samples;
use bregman_io::table::{Dataset, Table};
use bregman_io::{Kind, Run, Schema};

use crate::Result;

/// The name of each number.
pub fn names(schema: &Schema) -> Vec<String> {
    let of_column = |(column, name): (usize, &String)| match schema.kind(column) {
        Kind::Categorical => Vec::from_iter(
            schema.levels(column)[1..]
                .iter()
                .map(|level| format!("{name}={level}")),
        ),
        _ => vec![name.clone()],
    };
    schema
        .names()
        .iter()
        .enumerate()
        .flat_map(of_column)
        .collect()
}

/// Codes a table `like` an earlier one, or else as its own columns are.
pub fn code(table: Table, like: Option<&Schema>, run: &Run) -> Result<Dataset<f64>> {
    Ok(match like {
        Some(schema) if !schema.all_levels().is_empty() => {
            table.into_mixed_like(schema, &run.memory)?
        }
        None if table.has_categories() => table.into_mixed(false, &run.memory)?,
        _ => table.into_real(&run.memory)?,
    })
}

/// The numbers of complete rows. A level that is a number stays one, and any other is its rank.
pub fn expand(data: Dataset<f64>, run: &Run) -> Result<(Schema, Samples)> {
    let schema = data.schema.clone();
    if schema.all_levels().is_empty() {
        return Ok(data.into_samples(Samples::real)?);
    }
    let width = names(&schema).len();
    (run.memory).check(
        8.0 * (data.rows() * (width + schema.len())) as f64,
        "coding the categories",
    )?;
    let numbers = |labels: &Vec<String>| {
        labels
            .iter()
            .map(|label| label.parse().ok())
            .collect::<Option<Vec<f64>>>()
    };
    let numbers = Vec::from_iter(schema.all_levels().iter().map(numbers));
    Ok(data.into_samples(|columns, values| {
        let mut cells = Vec::with_capacity(values.len() / columns * width);
        for (column, &x) in (0..columns).cycle().zip(&values) {
            let levels = schema.levels(column).len();
            match (
                schema.kind(column),
                numbers[column].as_ref().and_then(|all| all.get(x as usize)),
            ) {
                (Kind::Categorical, _) => {
                    cells.extend((1..levels).map(|level| f64::from(x == level as f64)))
                }
                (_, Some(&number)) => cells.push(number),
                (_, None) => cells.push(x + f64::from(levels > 2)),
            }
        }
        Samples::real(width, cells)
    })?)
}
