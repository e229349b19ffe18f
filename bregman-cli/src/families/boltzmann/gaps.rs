//! Binary tables under `--missing impute`.

use anyhow::Result;
use bregman_core::Samples;
use bregman_estimators::{Error, Estimator, Fit, Imputation, Imputed, SiteLoss};
use bregman_models::Boltzmann;

use crate::context::{Context, UsageError};
use crate::model::{FitOptions, FitReport, Recipe};
use crate::table::{Dataset, Missing};
use crate::wording::count;
use bregman_io::Schema;

/// The rows of a table that has missing cells.
#[derive(Debug)]
pub struct Gaps {
    /// With a third state for a missing cell.
    pub samples: Samples,
    cells: usize,
    incomplete_rows: usize,
    seed: u64,
}

/// Complete rows, and the table with its gaps if they are to be imputed.
///
/// In that case the complete rows are a first filling of the gaps. They serve to fit noise and to
/// cross-validate a penalty, but the estimate must come from [`Gaps::fit`].
pub fn read(
    data: Dataset<u8>,
    missing: Option<Missing>,
    options: &FitOptions,
    context: &Context,
) -> Result<(Schema, Samples, Option<Gaps>)> {
    if missing != Some(Missing::Impute) {
        let (variables, samples) = data.complete(missing, context)?.into_discrete_samples()?;
        return Ok((variables, samples, None));
    }
    let data = data.informative(context)?;
    let (incomplete_rows, cells) = (data.incomplete_rows().len(), data.missing_cells());
    if cells == 0 {
        return read(data, None, options, context);
    }
    if options.errors {
        let message = "--errors would take imputed cells for data; with --missing impute, use \
                       --bootstrap N";
        return Err(UsageError(message.into()).into());
    }
    let bytes = Imputation::new().memory(data.rows(), incomplete_rows, data.columns());
    let job = format_args!("imputing {}", count(cells, "cell"));
    context.memory.check(bytes, job)?;

    let (variables, samples) = data.into_samples_with_gaps()?;
    let pilot = Estimator::new(SiteLoss::Pseudolikelihood).l2(1.0);
    let start = Boltzmann::zeros(samples.columns())?;
    let first = Imputation::new().draws(1).seed(context.seed);
    let first = first.fit(start, &samples, |model, rows| pilot.fit(model, rows))?;
    let gaps = Gaps {
        samples,
        cells,
        incomplete_rows,
        seed: context.seed,
    };
    Ok((variables, first.completion().clone(), Some(gaps)))
}

impl Gaps {
    /// Settles the recipe's penalty, starting from the first `filling`, and fits the table.
    pub fn fit(
        &self,
        recipe: &mut Recipe<Boltzmann>,
        start: &Boltzmann,
        filling: &Samples,
        context: &Context,
    ) -> Result<Imputed<Boltzmann>> {
        let run = |recipe: &mut Recipe<Boltzmann>, filling: &Samples| {
            recipe.settle(start.clone(), filling, context)?;
            let refit = |model, rows: &Samples| recipe.fit(model, rows, context);
            anyhow::Ok(self.impute(start.clone(), &self.samples, refit)?)
        };
        if !recipe.chooses_one_penalty() {
            return run(recipe, filling);
        }
        // The first filling repeats the chance edges of a dense fit, and a search takes them for
        // real. So the penalty is chosen again, on a filling from the fit that it led to.
        let first = run(&mut recipe.clone(), filling)?;
        run(recipe, first.completion())
    }

    /// Fits `rows`, which are [`Self::samples`] or a resample of them.
    pub fn impute(
        &self,
        start: Boltzmann,
        rows: &Samples,
        refit: impl FnMut(Boltzmann, &Samples) -> Result<Fit<Boltzmann>, Error>,
    ) -> Result<Imputed<Boltzmann>, Error> {
        Imputation::new().seed(self.seed).fit(start, rows, refit)
    }

    /// Makes a report speak of the table as it was given.
    pub fn describe(&self, rounds: usize, report: &mut FitReport) {
        (report.rows, report.total_weight) = (self.samples.len(), self.samples.total_weight());
        for (name, value) in [
            ("imputed_cells", self.cells),
            ("incomplete_rows", self.incomplete_rows),
            ("imputation_rounds", rounds),
        ] {
            report.details.insert(name.into(), value.into());
        }
    }
}
