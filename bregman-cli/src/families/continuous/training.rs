//! Reading real columns and fitting a model to them.

use anyhow::{Result, anyhow};
use bregman_core::{Differentiable, Domain, Samples};
use bregman_estimators::Fit;

use super::estimator::estimator;
use crate::context::Context;
use crate::model::{FitOptions, FitReport, MethodName, Penalty, Recipe, peak_bytes};
use crate::table::{Dataset, Table, TableOptions};
use crate::wording::count;
use bregman_io::Schema;

/// The noise rows that are kept, and the dense curvature of a small model.
const FIXED_BYTES: f64 = 48e6;

/// Refuses a fit that would not stay within the memory limit. The model itself needs `extra` bytes.
pub fn check_memory(
    table: &Table,
    options: &FitOptions,
    parameters: f64,
    extra: f64,
    context: &Context,
) -> Result<()> {
    let (rows, d) = (table.rows(), table.names().len());
    let threads = rayon::current_num_threads() as f64;
    let noisy = options.method.is_some_and(MethodName::draws_noise);
    // The solver's history and a gradient for each thread, then the moments and their factors.
    let numbers =
        (24.0 + 8.0 * threads) * parameters + if noisy { 100.0 } else { 12.0 } * (d as f64).powi(2);
    let cells = rows as f64 * (4.0 * d as f64 + 10.0);
    let bytes = 8.0 * (numbers + cells) + extra + if noisy { FIXED_BYTES } else { 0.0 };
    let bytes = peak_bytes(options, bytes, parameters, d);
    let job = format_args!("fitting {} to {}", count(d, "variable"), count(rows, "row"));
    Ok(context.memory.check(bytes, job)?)
}

/// The complete rows of a table, which must lie in `domain`.
pub fn read(
    table: Table,
    domain: &Domain,
    reading: &TableOptions,
    context: &Context,
) -> Result<(Schema, Samples)> {
    let data = table.into_real(&context.memory)?;
    into_samples(data.complete(reading.missing, context)?, domain)
}

pub fn into_samples(data: Dataset<f64>, domain: &Domain) -> Result<(Schema, Samples)> {
    if !matches!(domain, Domain::NonNegative(_)) {
        return data.into_samples(Samples::real).map_err(Into::into);
    }
    if let Some(cell) = data.values.iter().position(|&value| value < 0.0) {
        let problem = format!(
            "{} is negative, which the nonnegative model cannot take; shift the column, or fit \
             --model gaussian",
            data.values[cell]
        );
        return Err(data
            .error_at(cell / data.columns(), cell % data.columns(), problem)
            .into());
    }
    data.into_samples(Samples::non_negative).map_err(Into::into)
}

/// Fits by the options, and writes their defaults back.
pub fn fit<M: Differentiable + Clone + 'static>(
    start: M,
    (data, names): (&Samples, &[String]),
    options: &mut FitOptions,
    context: &Context,
) -> Result<(Recipe<M>, Fit<M>, FitReport)> {
    let estimator = estimator(options, &start, (data, names), context.seed)?;
    let mut recipe = Recipe::new(estimator, options, Penalty::NONE)?;
    let fit = recipe
        .fit(start, data, context)
        .map_err(|error| anyhow!(error.with_names(names)))?;
    let mut report = FitReport::new(&fit, data, names);
    recipe.describe(&mut report);
    Ok((recipe, fit, report))
}
