//! The Gaussian model, and the same form on non-negative columns.

use anyhow::Result;
use bregman_core::Model;
use bregman_models::{Gaussian, NonNegative, Quadratic};
use bregman_scores::Score;

use super::saved::{self, Family, Saved};
use super::training;
use crate::archive::{Archive, Arrays};
use crate::context::Context;
use crate::model::{EdgeErrors, FitOptions, Fitted, Meta, ModelName, Stability, Trained};
use crate::table::{Table, TableOptions};

pub fn fit<const NON_NEGATIVE: bool>(
    table: Table,
    mut options: FitOptions,
    reading: &TableOptions,
    context: &Context,
) -> Result<Trained>
where
    Quadratic<NON_NEGATIVE>: Family,
{
    let d = table.names().len();
    let tables = Quadratic::<NON_NEGATIVE>::table_bytes(table.rows(), d);
    training::check_memory(&table, &options, 0.5 * (d as f64).powi(2), tables, context)?;
    let start = Quadratic::<NON_NEGATIVE>::standard(d)?;
    if options.errors {
        EdgeErrors::check_size(&start, context)?;
    }
    let (variables, data) = training::read(table, &start.domain(), reading, context)?;
    let names = variables.names();
    let (recipe, fit, mut report) =
        training::fit(start.clone(), (&data, names), &mut options, context)?;

    let weights = Quadratic::partial_correlations;
    let measure = || {
        EdgeErrors::measure(
            recipe.estimator(),
            (&fit, &data),
            weights,
            names,
            &mut report.warnings,
        )
    };
    let errors = options.errors.then(measure).transpose()?.flatten();
    let stability = Stability::measure(
        options.bootstrap,
        &data,
        &mut report,
        context,
        |rows, seed| {
            let model = recipe.repeat(start.clone(), rows, seed)?.into_converged()?;
            Ok(saved::edges(&weights(&model)))
        },
    )?;
    let name = if NON_NEGATIVE {
        ModelName::Nonnegative
    } else {
        ModelName::Gaussian
    };
    let meta = Meta::new(name, variables, &options, report, context)?;
    let fitted = Box::new(Saved(fit.model().clone()));
    Ok(Trained {
        errors,
        stability,
        ..Trained::new(meta, fitted)
    })
}

pub fn load<const NON_NEGATIVE: bool>(archive: &mut Archive, meta: &Meta) -> Result<Box<dyn Fitted>>
where
    Quadratic<NON_NEGATIVE>: Family,
{
    saved::load(archive, meta, take_form::<NON_NEGATIVE>)
}

pub(super) fn take_form<const NON_NEGATIVE: bool>(
    archive: &mut Archive,
    scaling: bregman_core::Scaling,
) -> Result<Quadratic<NON_NEGATIVE>> {
    let d = scaling.scale().len();
    let (linear, precision) = (
        archive.take("linear", &[d])?,
        archive.take("precision", &[d, d])?,
    );
    Ok(Quadratic::from_parts(scaling, &linear, &precision)?)
}

pub(super) fn add_form<const NON_NEGATIVE: bool>(
    model: &Quadratic<NON_NEGATIVE>,
    arrays: &mut Arrays<'_>,
) {
    let d = model.columns();
    arrays.add("precision", &[d, d], model.precision());
    arrays.add("linear", &[d], model.linear());
}

impl Family for Gaussian {
    fn title(&self) -> String {
        "Gaussian".into()
    }

    fn add_arrays(&self, arrays: &mut Arrays<'_>) {
        // A failed fit may be no distribution, and then it has no mean.
        if let Ok(mean) = self.mean() {
            arrays.add("mean", &[self.columns()], mean);
        }
        add_form(self, arrays);
    }

    fn network(&self) -> Option<Vec<f64>> {
        Some(self.partial_correlations())
    }

    fn tensors(&self) -> Option<&dyn Score> {
        Some(self)
    }
}

impl Family for NonNegative {
    fn title(&self) -> String {
        "non-negative Gaussian".into()
    }

    fn add_arrays(&self, arrays: &mut Arrays<'_>) {
        add_form(self, arrays);
    }

    fn network(&self) -> Option<Vec<f64>> {
        Some(self.partial_correlations())
    }
}
