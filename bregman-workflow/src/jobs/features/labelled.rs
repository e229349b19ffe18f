use bregman_io::input::Input;
use bregman_io::table::{self, Columns, Dataset, Entry, Missing, TableOptions};
use bregman_io::{Run, Schema};
use bregman_scores::Target;

use crate::Result;
use crate::data::Observations;
use crate::decomposition::inputs;

/// The complete rows of the table, and their target.
pub struct Labelled {
    pub schema: Schema,
    pub rows: Observations,
    pub target: Target,
    /// The target's name, and its classes if it has any.
    pub target_schema: Schema,
}

impl Labelled {
    /// Reads all the columns, or else those of a model.
    pub fn read(
        input: Input,
        (target, classes): (&str, bool),
        matching: Option<&Schema>,
        options: &TableOptions,
        run: &Run,
    ) -> Result<Self> {
        let columns = matching
            .map_or(Columns::all(), Columns::matching)
            .target(target);
        let mut table = table::read_input(input, options, columns, run)?;
        let target = table.take_target().expect("a target was asked for");
        let (rows, missing) = (inputs::code(table, matching, run)?, options.missing);
        // Text among mostly numbers is a mistake, and `into_real` says where.
        if classes || (target.has_text() && !target.is_mostly_numbers(0)) {
            let build = |labels: Dataset<u8>| {
                let labels = labels.without_unused_classes();
                Ok((Target::classes(labels.values), labels.schema))
            };
            return Self::join(rows, target.into_categorical()?, build, missing, run);
        }
        let build = |numbers: Dataset<f64>| {
            numbers.warn_of_far_cells(run);
            Ok((Target::real(numbers.values)?, numbers.schema))
        };
        Self::join(rows, target.into_real(&run.memory)?, build, missing, run)
    }

    fn join<T: Entry>(
        mut rows: Dataset<f64>,
        target: Dataset<T>,
        build: impl FnOnce(Dataset<T>) -> Result<(Target, Schema)>,
        missing: Option<Missing>,
        run: &Run,
    ) -> Result<Self> {
        let unlabelled = target.incomplete_rows();
        let mut target = target.complete(missing, run)?;
        if missing.is_none() {
            let mut lost = [rows.incomplete_rows(), unlabelled.clone()].concat();
            lost.sort_unstable();
            lost.dedup();
            rows.allow_loss(&lost, missing)?;
        }
        rows.remove_rows(&unlabelled);
        let rows = rows.complete(missing, run)?;
        rows.warn_of_far_cells(run);
        let lines = rows.lines();
        if lines.len() < target.rows() {
            let lost =
                (0..target.rows()).filter(|&row| lines.binary_search(&target.line(row)).is_err());
            target.remove_rows(&lost.collect::<Vec<_>>());
        }
        let (schema, samples) = inputs::expand(rows, run)?;
        let (target, target_schema) = build(target)?;
        Ok(Self {
            schema,
            rows: Observations::new(samples, lines),
            target,
            target_schema,
        })
    }
}
