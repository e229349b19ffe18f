//! The kernel model.

use anyhow::Result;
use bregman_core::Domain;
use bregman_core::kernel::shards::BLOCK_ROWS;
use bregman_models::Kernels;

use super::saved::{self, Family, Saved};
use super::{quadratic, training};
use crate::archive::{Archive, Arrays};
use crate::context::Context;
use crate::model::{FitOptions, Fitted, Meta, ModelName, Penalty, Trained};
use crate::table::{Table, TableOptions};
use crate::wording::{count, number};

const CENTRES: usize = 100;

pub fn fit(
    table: Table,
    mut options: FitOptions,
    reading: &TableOptions,
    context: &Context,
) -> Result<Trained> {
    if options.l1.is_none() {
        options.l2.get_or_insert(Penalty::CrossValidated);
    }
    let d = table.names().len();
    let centres = *options.centres.get_or_insert(CENTRES);
    let kernels = centres.min(table.rows()) as f64;
    let parameters = kernels + 0.5 * (d * (d + 3)) as f64;
    // Each thread holds the kernels at a block of rows, and two tables of the centres' powers.
    let tables = 8.0 * kernels * (BLOCK_ROWS + 4 * d) as f64 * rayon::current_num_threads() as f64;
    training::check_memory(&table, &options, parameters, tables, context)?;

    let (variables, data) = training::read(table, &Domain::Real(d), reading, context)?;
    let mut start = Kernels::drawn(&data, centres, context.seed)?;
    if let Some(width) = options.width {
        start = start.with_width(width)?;
    }
    let (_, fit, report) = training::fit(start, (&data, variables.names()), &mut options, context)?;
    let meta = Meta::new(ModelName::Kernel, variables, &options, report, context)?;
    let fitted = Saved(fit.model().clone());
    Ok(Trained::new(meta, Box::new(fitted)))
}

pub fn load(archive: &mut Archive, meta: &Meta) -> Result<Box<dyn Fitted>> {
    saved::load(archive, meta, |archive, scaling| {
        let (d, kernels) = (scaling.scale().len(), archive.rows("centres"));
        Ok(Kernels::new(
            &quadratic::take_form(archive, scaling)?,
            &archive.take("centres", &[kernels, d])?,
            archive.take("width", &[])?[0],
            &archive.take("coefficients", &[kernels])?,
        )?)
    })
}

impl Family for Kernels {
    fn title(&self) -> String {
        let (kernels, width) = (count(self.count(), "kernel"), number(self.width()));
        format!("Gaussian term and {kernels} of width {width}")
    }

    fn add_arrays(&self, arrays: &mut Arrays<'_>) {
        arrays.add("centres", &[self.count(), self.columns()], self.centres());
        arrays.add(
            "coefficients",
            &[self.count()],
            self.coefficients().to_vec(),
        );
        arrays.add("width", &[], vec![self.width()]);
        quadratic::add_form(&self.gaussian(), arrays);
    }
}
