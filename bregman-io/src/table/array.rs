//! Tables saved as `.npy`.

use std::sync::{Mutex, PoisonError};

use super::cells::Cells;
use super::design::Design;
use super::names::Heading;
use super::options::TableOptions;
use super::ranges::Ranges;
use super::raw::{RowLines, Table};
use super::selection::{Columns, Selection};
use super::tally::Tally;
use super::value::Value;
use crate::input::Input;
use crate::input::npy::{Reader, all_finite};
use crate::limits::Memory;
use crate::{Message, Result, Run, bail, message};

pub fn read(input: Input, options: &TableOptions, columns: Columns, run: &Run) -> Result<Table> {
    let (source, memory) = (input.name().to_owned(), &run.memory);
    // Another of the command's inputs may be text, so this is no reason to refuse.
    for option in options.of_text() {
        run.warn(message!(
        "{source}: " (Message::option(option)) " applies to text, and has no effect on an array"
        ));
    }
    let mut reader = Reader::oriented(input, options.transpose, memory)?.watched(run);
    let (rows, width) = match *reader.shape() {
        [rows] => (rows, 1),
        [rows, width] => (rows, width),
        ref shape => bail!("a table has one or two axes, and this array has the shape {shape:?}"),
    };
    let heading = Heading {
        width,
        ..Heading::default()
    };
    let selection = Selection::new(&source, heading, options, columns, run)?;
    let job = format!("a table of {rows} rows by {width} columns");
    let apart = selection.apart();
    let array = ArrayTable {
        selection: &selection,
        apart: &apart,
        rows,
        width,
        block_rows: Reader::block_rows(width),
    };
    let mut first = vec![0.0; array.block_rows.min(rows) * width];
    reader.read(&mut first)?;
    let is_fraction = |row: &[f64]| {
        selection
            .variables
            .iter()
            .any(|&j| row[j].fract().abs() > 0.0)
    };
    let continuous = first.chunks(width).any(is_fraction);
    let row_bytes = selection.variables.len() * if continuous { 8 } else { 1 } + 16 * apart.len();
    memory.check(rows as f64 * row_bytes as f64, job)?;
    let ((cells, apart_values), ranges) = if continuous {
        let (cells, apart, ranges) = array.read_numbers(reader, &first)?;
        ((cells, apart), Some(ranges))
    } else {
        (array.read_codes(reader, first, memory)?, None)
    };

    let (mut design, mut target) = (Design::default(), Cells::new(1));
    for (index, &position) in apart.iter().enumerate() {
        let column = apart_values.iter().skip(index).step_by(apart.len());
        if Some(position) == selection.target {
            target = array.checked_cells(column.copied().collect(), &[position])?;
            continue;
        }
        for (row, &number) in column.enumerate() {
            let pushed = match Some(position) == selection.weights {
                true => design.push_weight(cell(number), memory),
                false => design.push_cluster_number(number, memory),
            };
            pushed.map_err(|error| error.within(array.place(row, position)))?;
        }
    }
    let mut table = selection.into_table(RowLines::of_array(rows), cells, design, target, memory);
    table.tallies = Tally::of(&table.cells, rows, ranges);
    Ok(table)
}

fn cell(number: f64) -> Option<Value<'static>> {
    (!number.is_nan()).then_some(Value::Number(number))
}

struct ArrayTable<'a> {
    selection: &'a Selection,
    /// The positions of the weights, the cluster and the target.
    apart: &'a [usize],
    rows: usize,
    width: usize,
    block_rows: usize,
}

impl ArrayTable<'_> {
    fn place(&self, row: usize, position: usize) -> String {
        format!("row {}, {}", row + 1, self.selection.describe(position))
    }

    /// Reads whole numbers at one byte a cell, for as long as they allow it.
    fn read_codes(
        &self,
        mut reader: Reader,
        mut block: Vec<f64>,
        memory: &Memory,
    ) -> Result<(Cells, Vec<f64>)> {
        let variables = &self.selection.variables;
        let (mut cells, mut apart) = (
            Cells::new(variables.len()),
            Vec::with_capacity(self.rows * self.apart.len()),
        );
        for start in (0..self.rows).step_by(self.block_rows) {
            block.truncate(self.block_rows.min(self.rows - start) * self.width);
            if start > 0 {
                reader.read(&mut block)?;
            }
            cells.reserve(self.rows - start, memory)?;
            let is_bit = |&x: &f64| (x == 0.0) | (x == 1.0);
            if self.selection.is_everything && block.iter().fold(true, |all, x| all & is_bit(x)) {
                cells.push_digits(block.iter().map(|&x| u8::from(x == 1.0)));
                continue;
            }
            for (offset, row) in block.chunks(self.width).enumerate() {
                apart.extend(self.apart.iter().map(|&position| row[position]));
                for (column, &position) in variables.iter().enumerate() {
                    (cells.push(column, cell(row[position]), memory))
                        .map_err(|error| error.within(self.place(start + offset, position)))?;
                }
            }
        }
        reader.finish()?;
        Ok((cells, apart))
    }

    /// Reads real numbers into their final place, in parallel.
    fn read_numbers(&self, reader: Reader, first: &[f64]) -> Result<(Cells, Vec<f64>, Ranges)> {
        let variables = &self.selection.variables;
        let runs: Vec<_> = (variables.chunk_by(|a, b| a + 1 == *b))
            .map(|run| run[0]..run[0] + run.len())
            .collect();
        let mut values = vec![0.0; self.rows * variables.len()];
        let mut apart = vec![0.0; self.rows * self.apart.len()];
        let mut apart_blocks = apart.chunks_mut((self.block_rows * self.apart.len()).max(1));
        let targets = (values.chunks_mut(self.block_rows * variables.len()))
            .map(|block| (block, apart_blocks.next().unwrap_or_default()))
            .collect();
        let block = self.block_rows * self.width;
        let ranges = Mutex::new(Ranges::new(variables.len()));
        // One pass, while a block is in the cache, finds its ranges and whether it is finite.
        let inspect = |values: &[f64]| {
            let (own, sum) = Ranges::of_block(values, variables.len());
            ranges
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .merge(&own);
            sum.is_finite()
        };
        let finite = reader.for_each_block(block, first, targets, |(values, apart), fill| {
            if self.selection.is_everything {
                fill(values)?;
                return Ok(inspect(values));
            }
            let mut block = vec![0.0; values.len() / variables.len() * self.width];
            fill(&mut block)?;
            let (mut filled, mut apart) = (0, apart.iter_mut());
            for row in block.chunks_exact(self.width) {
                for run in &runs {
                    values[filled..filled + run.len()].copy_from_slice(&row[run.clone()]);
                    filled += run.len();
                }
                (self.apart.iter().zip(&mut apart)).for_each(|(&j, value)| *value = row[j]);
            }
            Ok(inspect(values))
        })?;
        let cells = if finite.contains(&false) {
            self.checked_cells(values, variables)?
        } else {
            Cells::from_numbers(values, variables.len(), false)
        };
        let ranges = ranges.into_inner().unwrap_or_else(PoisonError::into_inner);
        Ok((cells, apart, ranges))
    }

    fn checked_cells(&self, values: Vec<f64>, positions: &[usize]) -> Result<Cells> {
        let width = positions.len();
        if let Some(at) = values.iter().position(|value| value.is_infinite()) {
            let place = self.place(at / width, positions[at % width]);
            bail!("{place}: the value is infinite");
        }
        let has_missing = !all_finite(&values);
        Ok(Cells::from_numbers(values, width, has_missing))
    }
}
