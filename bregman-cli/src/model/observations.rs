use anyhow::Result;
use bregman_core::Samples;

use crate::context::Context;
use crate::input::Input;
use crate::table;
use crate::table::{Columns, TableOptions};
use bregman_io::Schema;

/// Rows to evaluate, and the line of the file that each came from.
#[derive(Debug)]
pub struct Observations {
    pub samples: Samples,
    pub lines: Vec<usize>,
    /// Empty unless the rows have names, as sequences do.
    pub names: Vec<String>,
}

impl Observations {
    pub fn new(samples: Samples, lines: Vec<usize>) -> Self {
        let names = Vec::new();
        Self {
            samples,
            lines,
            names,
        }
    }

    /// Reads the table's columns that match `variables`, in their coding.
    pub fn from_table(
        input: Input,
        variables: &Schema,
        options: &TableOptions,
        context: &Context,
    ) -> Result<Self> {
        let table = table::read_input(input, options, Columns::matching(variables), context)?;
        let (lines, (_, samples)) = if variables.all_levels().is_empty() {
            let data = table.into_real(&context.memory)?;
            let data = data.complete(options.missing, context)?;
            (data.lines(), data.into_samples(Samples::real)?)
        } else {
            let data = table.into_states(variables.all_levels())?;
            let data = data.complete(options.missing, context)?;
            (data.lines(), data.into_discrete_samples()?)
        };
        Ok(Self::new(samples, lines))
    }
}
