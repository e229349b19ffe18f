//! Filling a table's gaps from a model, or predicting one of its columns.

use bregman_core::{Domain, RowBuffer, Samples};
use bregman_estimators::{Imputation, Prediction};
use bregman_io::alignment::is_alignment;
use bregman_io::input::Input;
use bregman_io::options::Syntax;
use bregman_io::output::{CsvWriter, Sink};
use bregman_io::table::{self, Carried, Columns, TableOptions};
use bregman_io::wording::{count, quoted};
use bregman_io::{Kind, Message, Run, Schema, Within, bad_usage, ensure, options, require};
use serde_json::{Value, json};

use crate::data::real_samples;
use crate::report::Summary;
use crate::{Outcome, Result};

options! {
    /// What to predict.
    pub struct PredictOptions: "Predicting" {
        /// Give this variable's probabilities or mean in every row, from the other variables alone
        /// [default: fill the missing cells]
        target: Option<String> = Syntax::text("COLUMN"),
    }
}

pub struct Predicted<'a> {
    model: &'a Outcome,
    carried: Carried,
    /// The rows with their gaps filled, in which a state is its number.
    cells: Vec<f64>,
    filled: usize,
    /// The target, and its law in each row.
    target: Option<(usize, Vec<Prediction>)>,
}

/// The cells of the model's variables, of which the `target` is missing, and the other columns.
fn read(
    (input, reading): (Input, &TableOptions),
    (whole, domain): (&Schema, &Domain),
    target: Option<usize>,
    run: &Run,
) -> Result<(Vec<f64>, Carried)> {
    let schema = &target.map_or_else(|| whole.clone(), |column| whole.without(column));
    let hidden = target.map(|column| (column, whole.names()[column].as_str()));
    let mut table = table::read_input(
        input,
        reading,
        Columns::matching(schema).carrying(hidden),
        run,
    )?;
    let (carried, size) = (table.take_carried(), (table.rows() * whole.len()) as f64);
    let states = target.map_or(0.0, |column| 8.0 * domain.states(column) as f64 + 64.0);
    let drawing = Imputation::new().prediction_memory(table.rows(), whole.len());
    let job = format!("predicting {}", count(table.rows(), "row"));
    run.memory
        .check(24.0 * size + states * table.rows() as f64 + drawing, job)?;
    let (_, rows) = match domain {
        Domain::Mixed(variables) => {
            let mut variables = variables.clone();
            target.map(|column| variables.remove(column));
            (table.into_mixed_like(schema, &run.memory)?).into_mixed_samples(Some(&variables))?
        }
        _ if domain.is_discrete() => table
            .into_states(schema.all_levels())?
            .into_samples_with_gaps()?,
        _ => real_samples(
            table.into_real(&run.memory)?,
            matches!(domain, Domain::NonNegative(_)),
        )?,
    };
    let states = rows.rows().states().iter().map(|&state| f64::from(state));
    let (mut given, mut cells) = (
        states.chain(rows.rows().reals().iter().copied()),
        Vec::new(),
    );
    for column in (0..whole.len()).cycle().take(rows.len() * whole.len()) {
        let gap = if domain.is_discrete() {
            domain.states(column) as f64
        } else {
            Imputation::GAP
        };
        cells.push(
            (Some(column) != target)
                .then(|| given.next())
                .flatten()
                .unwrap_or(gap),
        );
    }
    Ok((cells, carried))
}

pub fn run<'a>(
    model: &'a Outcome,
    data: (Input, &TableOptions),
    options: &PredictOptions,
    run: &Run,
) -> Result<Predicted<'a>> {
    let (schema, domain, family) = (model.schema(), model.fitted.domain(), model.meta.model);
    let imputable = model.fitted.imputable()?;
    let imputable = imputable
        .ok_or_else(|| bad_usage!("predicting needs a network, which the {family} model is not"))?;
    ensure!(
        !is_alignment(&data.0),
        "{} is an alignment, and only tables are predicted",
        data.0.name()
    );
    require!(data.1.missing.is_none(), missing " does not apply, since every row is kept");
    let target = options.target.as_ref().map(|name| schema.find(name));
    let target = target.transpose().within(Message::option("target"))?;
    require!(target.is_none() || schema.len() > 1, target " needs another variable to predict from");
    model.warn_unless_converged(run);
    let (mut cells, carried) = read(data, (schema, &domain), target, run)?;
    let marked = match domain.is_discrete() {
        true => Domain::Categorical(domain.levels().iter().map(|states| states + 1).collect()),
        false => domain,
    };
    let mut rows = RowBuffer::zeros(&marked, cells.len() / schema.len());
    (rows.states_mut().iter_mut().zip(&cells)).for_each(|(state, &x)| *state = x as u8);
    (rows.reals_mut().iter_mut().zip(&cells)).for_each(|(cell, &x)| *cell = x);

    let (mut filled, mut laws) = (0, Vec::new());
    let how = Imputation::new().seed(run.seed).monitor(run.monitor());
    how.predict(imputable, &Samples::new(marked, rows)?, |gap| {
        let state = match schema.kind(gap.column) {
            Kind::Ordinal | Kind::Count => gap.median(),
            _ => gap.mode(),
        };
        cells[gap.row * schema.len() + gap.column] = state.map_or(gap.mean, |state| state as f64);
        match Some(gap.column) == target {
            true => laws.push(gap),
            false => filled += 1,
        }
    })?;
    Ok(Predicted {
        model,
        carried,
        cells,
        filled,
        target: target.map(|column| (column, laws)),
    })
}

impl Predicted<'_> {
    fn rows(&self) -> usize {
        self.cells.len() / self.model.schema().len()
    }

    fn write_cell(&self, csv: &mut CsvWriter, row: usize, column: usize) {
        let schema = self.model.schema();
        let (x, scale) = (
            self.cells[row * schema.len() + column],
            schema.scale(column),
        );
        // Ranks count from 1, unless there are only two.
        let rank =
            ((x - f64::from(scale.len() > 2)).round() as usize).min(scale.len().saturating_sub(1));
        match schema.levels(column).get(x as usize).or(scale.get(rank)) {
            Some(label) => csv.text(label),
            None if x.fract() == 0.0 && x.abs() < 1e15 => csv.escaped(&x.to_string()),
            None => csv.number(x),
        };
    }

    /// Writes the filled table, or else the columns that are no variables and the target's law.
    pub fn write(&self, sink: &mut Sink) -> Result<()> {
        let (schema, carried) = (self.model.schema(), &self.carried);
        // Each column's place in the file, and which of the others or of the variables it is.
        let mut columns = Vec::from_iter(
            carried
                .places
                .iter()
                .enumerate()
                .map(|(at, &place)| (place, Err(at))),
        );
        if self.target.is_none() {
            columns.extend(
                (0..schema.len())
                    .map(|at| (carried.variables.get(at).copied().unwrap_or(at), Ok(at))),
            );
        }
        columns.sort_unstable();
        let name = |(_, column): &(usize, Result<usize, usize>)| match *column {
            Ok(at) => schema.names()[at].clone(),
            Err(at) => carried.names[at].clone(),
        };
        let mut header = Vec::from_iter(columns.iter().map(name));
        let levels = (self.target.as_ref()).map_or(&[][..], |(column, _)| schema.levels(*column));
        if let Some((column, _)) = &self.target {
            let name = &schema.names()[*column];
            header.extend(levels.is_empty().then(|| name.clone()));
            header.extend(levels.iter().map(|level| format!("{name}={level}")));
        }
        let is_named = schema.is_named() || self.target.is_some();
        let mut csv = CsvWriter::of_schema(sink, (header, is_named), self.model.converged())?;
        for row in 0..self.rows() {
            for (_, column) in &columns {
                match *column {
                    Ok(at) => self.write_cell(&mut csv, row, at),
                    Err(at) => _ = csv.text(carried.cell(row, at)),
                }
            }
            if let Some((_, laws)) = &self.target {
                let law = if levels.is_empty() {
                    &[laws[row].mean][..]
                } else {
                    &laws[row].probabilities
                };
                law.iter().for_each(|&value| _ = csv.number(value));
            }
            csv.end_row()?;
        }
        Ok(())
    }

    fn target_name(&self) -> Option<&String> {
        (self.target.as_ref()).map(|(column, _)| &self.model.schema().names()[*column])
    }
}

impl Summary for Predicted<'_> {
    fn text(&self) -> String {
        let rows = count(self.rows(), "row");
        match self.target_name() {
            Some(name) => format!("predicted {} in {rows}", quoted(name)),
            None => format!("filled {} in {rows}", count(self.filled, "cell")),
        }
    }

    fn object(&self) -> Value {
        json!({
            "rows": self.rows(),
            "variables": self.model.schema().len(),
            "missing_cells": self.filled,
            "target": self.target_name(),
        })
    }

    fn is_sound(&self) -> bool {
        self.model.converged()
    }
}
