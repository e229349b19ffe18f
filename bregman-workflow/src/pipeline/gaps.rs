//! Fitting a table that has missing cells.

use bregman_core::Samples;
use bregman_estimators::{Estimator, Fit, Imputation, Imputed};

use super::recipe::Recipe;
use crate::Result;
use crate::data::{Data, Gaps};
use crate::families::{Family, Support};
use crate::methods::{MethodName, Setup};
use crate::report::FitReport;

/// The data's rows, with any gaps filled by one draw from a dense fit.
///
/// A filling serves to fit noise and to choose a penalty, but the estimate must come from [`fit`].
pub fn filled<M: Family>(start: &M, data: &Data, setup: Setup) -> Result<Samples> {
    if data.gaps.is_none() {
        return Ok(data.samples.clone());
    }
    let method = MethodName::Pseudolikelihood;
    let mut setup = Setup {
        abilities: method.abilities(),
        ..setup
    };
    let pilot: Estimator<M> = M::Support::estimator(method, &mut setup)?.l2(1.0);
    let once = Imputation::new().draws(1).seed(setup.run.seed);
    let refit = &mut |model, rows: &Samples| pilot.fit(model, rows);
    let imputed = M::Support::impute(&once, start.clone(), &data.samples, refit)?;
    Ok(imputed.completion().clone())
}

/// Settles the recipe's penalty, starting from the first `filling`, and fits the table.
pub fn fit<M: Family>(
    recipe: &mut Recipe<M>,
    start: &M,
    (data, gaps): (&Data, Gaps),
    filling: &Samples,
) -> Result<(Fit<M>, FitReport)> {
    let impute = |recipe: &mut Recipe<M>, filling: &Samples| -> Result<Imputed<M>> {
        recipe.settle(start.clone(), filling)?;
        let how = Imputation::new().seed(recipe.run.seed);
        let refit = &mut |model, rows: &Samples| recipe.fit(model, rows);
        M::Support::impute(&how, start.clone(), &data.samples, refit)
    };
    let imputed = if recipe.chooses_one_penalty() {
        // The first filling repeats the chance edges of a dense fit, and a search takes them for
        // real. So the penalty is chosen again, on a filling from the fit that it led to.
        let first = impute(&mut recipe.clone(), filling)?;
        impute(recipe, first.completion())?
    } else {
        impute(recipe, filling)?
    };
    let mut report = FitReport::new(imputed.fit(), &data.samples, data.variables.names());
    report.detail("imputed_cells", gaps.cells);
    report.detail("incomplete_rows", gaps.rows);
    report.detail("imputation_rounds", imputed.rounds());
    Ok((imputed.into_fit(), report))
}

/// Imputes and fits a resample of the table.
pub fn repeat<M: Family>(
    recipe: &Recipe<M>,
    start: M,
    rows: &Samples,
    seed: u64,
) -> Result<Fit<M>> {
    let how = Imputation::new().seed(recipe.run.seed);
    let refit = &mut |model, rows: &Samples| recipe.repeat(model, rows, seed);
    Ok(M::Support::impute(&how, start, rows, refit)?.into_fit())
}
