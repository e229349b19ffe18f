//! Products of experts.

use anyhow::{Context as _, Result, ensure};
use bregman_core::Model;
use bregman_models::{Expert, Experts, Gaussian};
use bregman_scores::Score;

use super::saved::{self, Family, Saved};
use super::{boosting, quadratic, training};
use crate::archive::{Archive, Arrays};
use crate::context::{Context, UsageError};
use crate::model::{ExpertName, FitOptions, Fitted, Meta, ModelName, Trained};
use crate::table::{Table, TableOptions};
use crate::wording::count;

/// The tables that each thread holds for a block of rows, in numbers for each expert.
const TABLE_NUMBERS: f64 = 6.0 * 256.0;

fn kind(name: ExpertName) -> Expert {
    match name {
        ExpertName::Laplace => Expert::Laplace,
        ExpertName::Logcosh => Expert::LogCosh,
        ExpertName::Student => Expert::Student,
        ExpertName::Softplus => Expert::Softplus,
    }
}

pub fn fit(
    table: Table,
    mut options: FitOptions,
    reading: &TableOptions,
    context: &Context,
) -> Result<Trained> {
    let d = table.names().len();
    let kind = kind(*options.expert.get_or_insert(ExpertName::Logcosh));
    let experts = *options.experts.get_or_insert(d);
    options.gaussian_term |= kind == Expert::Softplus;
    ensure!(
        experts >= d || options.gaussian_term,
        UsageError(format!(
            "{} cannot make a distribution on {}; use at least {d}, or add --gaussian-term",
            count(experts, "expert"),
            count(d, "column")
        ))
    );
    let term = if options.gaussian_term {
        0.5 * (d as f64).powi(2)
    } else {
        0.0
    };
    let tables = 8.0 * TABLE_NUMBERS * experts as f64 * rayon::current_num_threads() as f64;
    training::check_memory(
        &table,
        &options,
        experts as f64 * (d + 1) as f64 + term,
        tables,
        context,
    )?;

    let mut start = Experts::random(kind, d, experts, context.seed)?;
    if options.gaussian_term {
        start = start.with_gaussian(&Gaussian::standard(d)?)?;
    }
    let (variables, data) = training::read(table, &start.domain(), reading, context)?;
    let rows = (&data, variables.names());
    let (fit, report) = match options.boost {
        Some(step) => boosting::fit(start, step, rows, &mut options, context)?,
        None => training::fit(start, rows, &mut options, context)
            .map(|(_, fit, report)| (fit, report))?,
    };
    let meta = Meta::new(ModelName::Experts, variables, &options, report, context)?;
    let fitted = Saved(fit.model().clone());
    Ok(Trained::new(meta, Box::new(fitted)))
}

pub fn load(archive: &mut Archive, meta: &Meta) -> Result<Box<dyn Fitted>> {
    let name = meta.options.get("expert").cloned().unwrap_or_default();
    let name =
        serde_json::from_value(name).context("meta.json does not name the kind of expert")?;
    saved::load(archive, meta, |archive, scaling| {
        let d = scaling.scale().len();
        let experts = archive.rows("filters");
        let mut model = Experts::new(kind(name), d, &archive.take("filters", &[experts, d])?)?;
        if let Some(biases) = archive.take_optional("biases", &[experts])? {
            model = model.with_biases(&biases)?;
        }
        model = model.with_scaling(scaling.clone())?;
        if archive.shape("precision").is_some() || archive.shape("linear").is_some() {
            model = model.with_gaussian(&quadratic::take_form(archive, scaling)?)?;
        }
        Ok(model)
    })
}

impl Family for Experts {
    fn title(&self) -> String {
        let term = self.gaussian().map_or("", |_| " and a Gaussian term");
        format!("product of {}{term}", count(self.count(), "expert"))
    }

    fn add_arrays(&self, arrays: &mut Arrays<'_>) {
        arrays.add("filters", &[self.count(), self.columns()], self.filters());
        if let Some(biases) = self.biases() {
            arrays.add("biases", &[self.count()], biases);
        }
        if let Some(term) = self.gaussian() {
            quadratic::add_form(&term, arrays);
        }
    }

    fn tensors(&self) -> Option<&dyn Score> {
        Some(self)
    }
}
