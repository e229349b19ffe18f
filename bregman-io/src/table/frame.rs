//! Data frames, which a front end hands over as an array with names and labels.

use super::cells::Cells;
use super::design::Design;
use super::names::Heading;
use super::options::TableOptions;
use super::raw::{About, RowLines, Table};
use super::selection::{Columns, Selection};
use super::value::Value;
use crate::input::npy::Reader;
use crate::input::{Frame, Input, Labels};
use crate::{Kind, Result, Run, bail, ensure};

pub fn read(
    input: Input,
    frame: Frame,
    options: &TableOptions,
    columns: Columns,
    run: &Run,
) -> Result<Table> {
    let (source, memory, width) = (input.name().to_owned(), &run.memory, frame.labels.len());
    ensure!(!options.transpose, transpose " does not apply to a frame");
    let mut reader = Reader::open(input, memory)?.watched(run);
    let rows = match *reader.shape() {
        [rows, found]
            if found == width && frame.names.as_ref().is_none_or(|all| all.len() == width) =>
        {
            rows
        }
        ref shape => bail!("a frame of {width} columns came with an array of shape {shape:?}"),
    };
    let heading = Heading {
        width,
        names: frame.names,
        labels: None,
    };
    let selection = Selection::new(&source, heading, options, columns, run)?;
    let values = Vec::from_iter(frame.labels.iter().map(|own| own.as_ref().map(values)));
    let blank = options.blank.as_deref().and_then(Value::parse);
    let (mut cells, mut target) = (Cells::new(selection.variables.len()), Cells::new(1));
    let (mut design, mut numbers) = (Design::default(), vec![0.0; width]);
    for row in 0..rows {
        reader.read(&mut numbers)?;
        cells.reserve(1, memory)?;
        let cell = |position: usize| match (numbers[position], &values[position]) {
            (number, _) if number.is_nan() => None,
            (number, None) => Some(Value::Number(number)),
            (place, Some(values)) => values.get(place as usize).copied().flatten(),
        };
        let at = |position, pushed: Result<()>| {
            pushed.map_err(|error| {
                error.within(format!("row {}, {}", row + 1, selection.describe(position)))
            })
        };
        for (column, &position) in selection.variables.iter().enumerate() {
            at(
                position,
                cells.push(column, cell(position).or(blank), memory),
            )?;
        }
        if let Some(position) = selection.target {
            at(position, target.push(0, cell(position), memory))?;
        }
        if let Some(position) = selection.weights {
            at(position, design.push_weight(cell(position), memory))?;
        }
        if let Some(position) = selection.cluster {
            at(
                position,
                design.push_cluster_number(numbers[position], memory),
            )?;
        }
    }
    reader.finish()?;
    let mut table = selection.into_table(RowLines::of_array(rows), cells, design, target, memory);
    describe(&mut table, &frame.labels);
    if let Some(target) = &mut table.target {
        describe(target, &frame.labels);
    }
    Ok(table)
}

/// A frame marks its own gaps, so a label such as "NA" is data.
fn values(own: &Labels) -> Vec<Option<Value<'_>>> {
    let labels = own.labels.iter().map(|label| label.trim());
    let value = |label| match (own.ordered, Value::parse(label)) {
        // In plain text "1.50" is an amount, as in a file.
        (None, Some(number)) if number.is_number() && label.contains('.') => number,
        _ => Value::from_label(label),
    };
    labels
        .map(|label| (!label.is_empty()).then(|| value(label)))
        .collect()
}

/// Gives ordered categories their scale, and keeps those that are numbers from becoming amounts.
fn describe(table: &mut Table, all: &[Option<Labels>]) {
    table.count();
    for (about, &position) in table.about.iter_mut().zip(&table.origin.positions) {
        let Some(
            own @ Labels {
                ordered: Some(ordered),
                ..
            },
        ) = &all[position]
        else {
            continue;
        };
        let (
            About {
                scale, declared, ..
            },
            values,
        ) = (about, values(own));
        let values = Vec::from_iter(values.into_iter().flatten());
        if *ordered {
            *scale = values.iter().map(|value| value.label()).collect();
        }
        if values.len() > 2 && (own.labels.iter()).any(|label| label.parse::<f64>().is_ok()) {
            declared.get_or_insert(if *ordered {
                Kind::Ordinal
            } else {
                Kind::Categorical
            });
        }
    }
}
