use anyhow::Result;
use bregman_core::Samples;
use bregman_scores::Target;

use super::options::Args;
use crate::context::Context;
use crate::model::Observations;
use crate::table::{self, Columns, Dataset, Entry, Missing, Table};
use bregman_io::Schema;

/// The complete rows of the table, and their target.
pub struct Labelled {
    pub variables: Schema,
    pub rows: Observations,
    pub target: Target,
    /// The target's name, and its classes if it has any.
    pub target_variable: Schema,
}

impl Labelled {
    /// Reads all the columns, or else those of a model.
    pub fn read(args: &Args, matching: Option<&Schema>, context: &Context) -> Result<Self> {
        let columns = matching
            .map_or(Columns::all(), Columns::matching)
            .target(&args.target);
        let mut table = table::read(&args.data, &args.table, columns, context)?;
        let target = table.take_target().expect("a target was asked for");
        let missing = args.table.missing;
        // Text among mostly numbers is a mistake, and `into_real` says where.
        if args.classes || (target.has_text() && !target.is_mostly_numbers(0)) {
            let build = |labels: Dataset<u8>| {
                let labels = labels.without_unused_levels();
                Ok((Target::classes(labels.values), labels.schema))
            };
            return Self::join(table, target.into_categorical()?, build, missing, context);
        }
        let build = |numbers: Dataset<f64>| Ok((Target::real(numbers.values)?, numbers.schema));
        Self::join(
            table,
            target.into_real(&context.memory)?,
            build,
            missing,
            context,
        )
    }

    fn join<T: Entry>(
        table: Table,
        target: Dataset<T>,
        build: impl FnOnce(Dataset<T>) -> Result<(Target, Schema)>,
        missing: Option<Missing>,
        context: &Context,
    ) -> Result<Self> {
        let mut rows = table.into_real(&context.memory)?;
        let unlabelled = target.incomplete_rows();
        let mut target = target.complete(missing, context)?;
        rows.remove_rows(&unlabelled);
        let rows = rows.complete(missing, context)?;
        let lines = rows.lines();
        if lines.len() < target.rows() {
            let lost =
                (0..target.rows()).filter(|&row| lines.binary_search(&target.line(row)).is_err());
            target.remove_rows(&lost.collect::<Vec<_>>());
        }
        let (variables, samples) = rows.into_samples(Samples::real)?;
        let (target, target_variable) = build(target)?;
        Ok(Self {
            variables,
            rows: Observations::new(samples, lines),
            target,
            target_variable,
        })
    }
}
