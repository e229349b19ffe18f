//! The Potts model, for categorical tables and alignments.

mod arrays;
mod fitted;

use anyhow::{Result, ensure};
use bregman_core::Samples;
use bregman_models::Potts;

use super::discrete;
use crate::alignment::{Alignment, AlignmentOptions, Sites};
use crate::archive::Archive;
use crate::context::{Context, UsageError};
use crate::model::{
    FitOptions, FitReport, Fitted, Meta, MethodName, ModelName, Penalty, Recipe, Stability,
    Trained, peak_bytes,
};
use crate::table::{Table, TableOptions};
use crate::wording::count;
use bregman_io::Schema;
use fitted::FittedPotts;

/// An alignment's penalties: on the couplings for each other site, and on the fields.
const L2_PER_SITE: f64 = 0.2;
const FIELD_L2: f64 = 0.01;

pub fn fit(
    table: Table,
    options: FitOptions,
    reading: &TableOptions,
    context: &Context,
) -> Result<Trained> {
    let data = table
        .into_categorical()?
        .complete(reading.missing, context)?;
    let (variables, data) = data.without_unused_levels().into_discrete_samples()?;
    check(&data, &options, context)?;
    train(variables, None, &data, options, context)
}

/// Weighs the sequences, and fits them.
pub fn fit_alignment(
    alignment: &mut Alignment,
    options: FitOptions,
    weighing: &AlignmentOptions,
    context: &Context,
) -> Result<Trained> {
    if let Some(model) = options.model.filter(|&model| model != ModelName::Potts) {
        return Err(UsageError(format!("an alignment needs --model potts, not {model}")).into());
    }
    options.check_model(ModelName::Potts)?;
    check(&alignment.samples, &options, context)?;
    alignment.weigh(weighing, context, |rows, identity| {
        let _bar = context.progress("weighing sequences", None);
        bregman_models::sequence_weights(rows, identity)
            .map_err(|error| bregman_io::bad_input!("{error}"))
    })?;
    let (variables, sites) = (alignment.schema.clone(), alignment.sites.clone());
    let mut trained = train(variables, Some(sites), &alignment.samples, options, context)?;
    let (name, value) = match (weighing.identity(), weighing.weights_file()) {
        (Some(identity), _) => ("identity", identity.into()),
        (None, Some(_)) => ("sequence_weights", "supplied".into()),
        (None, None) => ("sequence_weights", "none".into()),
    };
    trained.meta.options.insert(name.into(), value);
    Ok(trained)
}

/// Refuses an option that does not apply, and a fit that is past the memory limit.
fn check(data: &Samples, options: &FitOptions, context: &Context) -> Result<()> {
    if options.errors {
        let reason = "a Potts edge is the norm of a block, which has no standard error";
        return Err(UsageError(format!("--errors: {reason}")).into());
    }
    let levels = data.domain().levels();
    let sum = |power| levels.iter().map(|&q| (q as f64).powi(power)).sum::<f64>();
    let parameters = sum(1) + (sum(1) * sum(1) - sum(2)) / 2.0;
    let threads = rayon::current_num_threads() as f64;
    // In doubles: the model, five working vectors, and five steps of history in half the width.
    let (mut vectors, mut rows) = (11.0, data.len() as f64);
    if options.method.is_some_and(MethodName::draws_noise) {
        // Gradients of the rows' shards wait to be added along a tree.
        vectors += 2.0 + 7.0 * threads;
        rows += options.nu.unwrap_or(10.0) * data.total_weight() / 4.0;
    }
    let padded = arrays::padded_len(&levels);
    let bytes = 8.0 * (vectors * parameters).max(3.0 * parameters + padded)
        + (200.0 * parameters).min(16e6)
        + threads * 1024.0 * sum(1)
        + rows * (12.0 * levels.len() as f64 + 100.0);
    let bytes = peak_bytes(options, bytes, parameters, levels.len());
    let (sites, rows) = (count(levels.len(), "site"), count(data.len(), "row"));
    (context.memory)
        .check(bytes, format_args!("fitting {sites} to {rows}"))
        .map_err(Into::into)
}

fn train(
    variables: Schema,
    sites: Option<Sites>,
    data: &Samples,
    mut options: FitOptions,
    context: &Context,
) -> Result<Trained> {
    let (l2, field_l2) = match sites {
        Some(_) => (L2_PER_SITE * (data.columns() - 1) as f64, FIELD_L2),
        None => (1.0, 0.0),
    };
    let estimator = discrete::estimator(&mut options, data, context.seed)?.field_l2(field_l2);
    let mut recipe = Recipe::new(estimator, &mut options, Penalty::Fixed(l2))?;
    let start = || Potts::zeros(&data.domain().levels());
    let fit = recipe.fit(start()?, data, context)?;

    let mut report = FitReport::new(&fit, data, variables.names());
    recipe.describe(&mut report);
    let stability = Stability::measure(
        options.bootstrap,
        data,
        &mut report,
        context,
        |rows, seed| {
            let model = recipe.repeat(start()?, rows, seed)?.into_converged()?;
            Ok(FittedPotts::new(model, sites.clone()).edges())
        },
    )?;
    let mut meta = Meta::new(ModelName::Potts, variables, &options, report, context)?;
    meta.alignment.clone_from(&sites);
    let fitted = FittedPotts::new(fit.model().clone(), sites);
    Ok(Trained {
        stability,
        ..Trained::new(meta, Box::new(fitted))
    })
}

pub fn load(archive: &mut Archive, meta: &Meta) -> Result<Box<dyn Fitted>> {
    let levels: Vec<usize> = meta.variables.all_levels().iter().map(Vec::len).collect();
    ensure!(
        !levels.is_empty(),
        "meta.json gives the variables no levels"
    );
    let model = arrays::take(archive, &levels)?;
    Ok(Box::new(FittedPotts::new(model, meta.alignment.clone())))
}
