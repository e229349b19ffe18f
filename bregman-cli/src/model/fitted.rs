use anyhow::Result;
use bregman_core::Samples;
use bregman_models::Draws;
use bregman_scores::Score;

use super::edges::{Annotations, Edge};
use super::evaluation::Evaluation;
use super::observations::Observations;
use crate::archive::Arrays;
use crate::context::Context;
use crate::input::Input;
use crate::output::Sink;
use crate::output::write_table;
use crate::plot::Figure;
use crate::table::TableOptions;
use bregman_io::Schema;

/// A fitted model of any family, as the commands see it.
pub trait Fitted {
    /// What the summary calls the model.
    fn title(&self) -> String;

    /// The arrays of its file.
    fn arrays(&self) -> Arrays<'_>;

    /// What an edge's weight is, or `None` if the model is not a network.
    fn edge_meaning(&self) -> Option<&'static str>;

    /// The non-zero pairs i < j, in any order.
    fn edges(&self) -> Vec<Edge>;

    /// Adds what else the model knows of its edges.
    fn annotate(&self, _notes: &mut Annotations) {}

    /// The SVG of `--plot`.
    fn plot(&self, figure: Figure<'_>) -> String {
        figure.svg()
    }

    fn evaluate(&self, data: &Samples, context: &Context) -> Result<Evaluation>;

    fn sample(&self, rows: usize, context: &Context) -> Result<Draws>;

    /// Its score tensors, if it is smooth on all of space.
    fn score(&self) -> Option<&dyn Score> {
        None
    }

    /// Reads the data to evaluate.
    fn read(
        &self,
        input: Input,
        variables: &Schema,
        options: &TableOptions,
        context: &Context,
    ) -> Result<Observations> {
        Observations::from_table(input, variables, options, context)
    }

    /// Writes rows that were drawn.
    fn write_rows(&self, rows: &Samples, variables: &Schema, sink: &mut Sink) -> Result<()> {
        Ok(write_table(sink, rows, variables)?)
    }
}
