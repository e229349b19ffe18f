//! The Boltzmann machine, for two-valued columns.

mod gaps;

use anyhow::{Result, ensure};
use bregman_core::{Model, Samples};
use bregman_models::{Boltzmann, Draws, Normalize, Sample};

use super::discrete;
use crate::archive::{Archive, Arrays};
use crate::context::Context;
use crate::model::{
    Edge, EdgeErrors, Evaluation, FitOptions, FitReport, Fitted, Meta, ModelName, Penalty, Recipe,
    Stability, Trained, peak_bytes,
};
use crate::table::{Table, TableOptions};
use crate::wording::count;

/// The peak of a fit, in n×n matrices of `f64`: the solver's history, the preconditioner, and a
/// gradient for each thread.
fn matrices() -> f64 {
    12.0 + 2.0 * rayon::current_num_threads() as f64
}

/// A row's weight, and its place in the search for equal rows.
const BYTES_PER_ROW: f64 = 80.0;

pub fn fit(
    table: Table,
    mut options: FitOptions,
    reading: &TableOptions,
    context: &Context,
) -> Result<Trained> {
    let (rows, n) = (table.rows(), table.names().len());
    let bytes = 8.0 * matrices() * (n as f64).powi(2) + rows as f64 * (n as f64 + BYTES_PER_ROW);
    let bytes = peak_bytes(&options, bytes, 0.5 * (n as f64).powi(2), n);
    let job = format_args!("fitting {} to {}", count(n, "variable"), count(rows, "row"));
    context.memory.check(bytes, job)?;

    let (variables, data, gaps) =
        gaps::read(table.into_binary()?, reading.missing, &options, context)?;
    let start = Boltzmann::zeros(n)?;
    if options.errors {
        EdgeErrors::check_size(&start, context)?;
    }
    let estimator = discrete::estimator(&mut options, &data, context.seed)?;
    let mut recipe = Recipe::new(estimator, &mut options, Penalty::Fixed(1.0))?
        .nodewise_by(discrete::site_loss(&mut options)?);
    let (fit, rounds) = match &gaps {
        None => (recipe.fit(start.clone(), &data, context)?, 1),
        Some(gaps) => {
            let imputed = gaps.fit(&mut recipe, &start, &data, context)?;
            (imputed.fit().clone(), imputed.rounds())
        }
    };

    let mut report = FitReport::new(&fit, &data, variables.names());
    recipe.describe(&mut report);
    gaps.iter()
        .for_each(|gaps| gaps.describe(rounds, &mut report));
    let observed = gaps.as_ref().map_or(&data, |gaps| &gaps.samples);
    let stability = Stability::measure(
        options.bootstrap,
        observed,
        &mut report,
        context,
        |rows, seed| {
            let refit = |model, rows: &Samples| recipe.repeat(model, rows, seed);
            let fit = match &gaps {
                None => refit(start.clone(), rows)?,
                Some(gaps) => gaps.impute(start.clone(), rows, refit)?.into_fit(),
            };
            Ok(Fitted::edges(&fit.into_converged()?))
        },
    )?;
    let (names, warnings) = (variables.names(), &mut report.warnings);
    let errors = match options.errors {
        true => EdgeErrors::measure(
            recipe.estimator(),
            (&fit, &data),
            Boltzmann::couplings,
            names,
            warnings,
        )?,
        false => None,
    };
    let meta = Meta::new(ModelName::Boltzmann, variables, &options, report, context)?;
    let fitted = Box::new(fit.model().clone());
    Ok(Trained {
        errors,
        stability,
        ..Trained::new(meta, fitted)
    })
}

pub fn load(archive: &mut Archive, meta: &Meta) -> Result<Box<dyn Fitted>> {
    let (n, levels) = (meta.variables.names().len(), meta.variables.all_levels());
    ensure!(
        levels.len() == n && levels.iter().all(|labels| labels.len() == 2),
        "meta.json does not give each variable two levels"
    );
    let fields = archive.take("fields", &[n])?;
    let couplings = archive.take("couplings", &[n, n])?;
    Ok(Box::new(Boltzmann::new(&fields, &couplings)?))
}

impl Fitted for Boltzmann {
    fn title(&self) -> String {
        "Boltzmann machine".into()
    }

    fn arrays(&self) -> Arrays<'_> {
        let (n, mut arrays) = (self.sites(), Arrays::default());
        arrays.add("fields", &[n], self.fields());
        arrays.add("couplings", &[n, n], self.couplings());
        arrays
    }

    fn edge_meaning(&self) -> Option<&'static str> {
        Some("log odds ratios, given the other variables")
    }

    fn edges(&self) -> Vec<Edge> {
        let n = self.sites();
        Edge::from_pairs(n, self.parameters()[n..].iter().copied())
    }

    fn evaluate(&self, data: &Samples, context: &Context) -> Result<Evaluation> {
        Evaluation::check_memory(self, matrices(), data, context)?;
        let normalizer = self.log_normalizer(context.seed)?;
        discrete::evaluate(self, Some(normalizer), data, context)
    }

    fn sample(&self, rows: usize, context: &Context) -> Result<Draws> {
        Ok(Sample::sample(self, rows, context.seed)?)
    }
}
