mod labelled;
mod options;
mod results;

use std::path::Path;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use bregman_core::Samples;
use bregman_noise::{Em, Error as NoiseError, Gaussian};
use bregman_scores::{Control, Features, Score};

use crate::context::{Context, Outcome, UsageError};
use crate::families;
use crate::input::Input;
use crate::model::{Observations, Trained};
use crate::outputs::{Content, Outputs};
use crate::table::TableOptions;
use crate::wording::quoted;
use bregman_io::Schema;
use labelled::Labelled;
pub use options::Args;
use options::{ControlName, ScoreName};

pub fn run(args: Args, context: &Context) -> Result<Outcome> {
    let model_path = match &args.score {
        ScoreName::Model(_) if args.unlabeled.is_some() => {
            bail!(UsageError(
                "--unlabeled has no use when --score is a model that is already fitted".into()
            ))
        }
        ScoreName::Model(path) => Some(path),
        _ => None,
    };
    let inputs = [
        Some(&args.data),
        args.unlabeled.as_ref(),
        args.at.as_ref(),
        model_path,
    ];
    let mut destinations = Outputs::new(inputs.into_iter().flatten());
    let output = destinations.add("-o", &args.output, Content::Archive)?;
    let projection = destinations.add("--project", &args.project, Content::Table)?;
    context.assign_streams(&destinations)?;

    let model = model_path
        .map(|path| families::load(path, context))
        .transpose()?;
    let saved = model
        .as_ref()
        .map(|model| score_of(model, context))
        .transpose()?;
    let data = Labelled::read(
        &args,
        model.as_ref().map(|model| &model.meta.variables),
        context,
    )?;
    let other = |path: &Option<_>| {
        path.as_deref()
            .map(|path| read_like(path, &data.variables, &args, context))
            .transpose()
    };
    let (unlabelled, at) = (other(&args.unlabeled)?, other(&args.at)?);

    let features = Features::new(args.rank)
        .order(args.order.into())
        .control(args.control.into())
        .matrix_free(args.matrix_free)
        .seed(context.seed);
    check_memory(&features, &data, [&unlabelled, &at], &args, context)?;
    let learnt;
    let score = match saved {
        Some(score) => score,
        None => {
            learnt = learn_score(
                &args.score,
                &unlabelled.as_ref().unwrap_or(&data.rows).samples,
                &data.variables,
                context,
            )?;
            &*learnt
        }
    };
    let fit = features.fit(score, &data.rows.samples, &data.target)?;
    if matches!(
        (args.control, fit.control),
        (ControlName::Auto, Control::Mean)
    ) {
        context.notice("the target is only centred, as subtracting its regression would not help");
    }
    fit.warnings
        .iter()
        .for_each(|warning| context.warn(warning));
    let directions = results::describe(&args, &data, &fit, context);
    destinations.write(&output, |sink| {
        directions.save(&fit, sink).map_err(crate::context::typed)
    })?;
    destinations.write(&projection, |sink| {
        results::write_features(&fit, at.as_ref().unwrap_or(&data.rows), sink)
            .map_err(crate::context::typed)
    })?;
    destinations.commit()?;
    directions.present(context)
}

fn score_of<'a>(model: &'a Trained, context: &Context) -> Result<&'a dyn Score> {
    model.warn_unless_converged(context);
    model.fitted.score().with_context(|| {
        format!(
            "--score needs a Gaussian or experts model, and this one is: {}",
            model.fitted.title()
        )
    })
}

/// Reads the same variables from another file. The columns that options name are the first file's.
fn read_like(
    path: &Path,
    variables: &Schema,
    args: &Args,
    context: &Context,
) -> Result<Observations> {
    let options = TableOptions {
        weights: None,
        drop: Vec::new(),
        ..args.table.0.clone()
    };
    Observations::from_table(Input::open(path)?, variables, &options, context)
}

fn check_memory(
    features: &Features,
    data: &Labelled,
    others: [&Option<Observations>; 2],
    args: &Args,
    context: &Context,
) -> Result<()> {
    let (rows, dim, responses) = (
        data.rows.samples.len(),
        data.rows.samples.columns(),
        data.target.responses(),
    );
    ensure!(args.rank > 0, "the rank is 0, but must be at least 1");
    let parts = match args.score {
        ScoreName::Gaussian => 1,
        ScoreName::Mixture(components) => components,
        ScoreName::Model(_) => dim,
    };
    let all_rows = (rows
        + others
            .into_iter()
            .flatten()
            .map(|other| other.samples.len())
            .sum::<usize>()) as f64;
    let projected = if args.project.is_some() {
        args.rank as f64
    } else {
        0.0
    };
    let saved = args.output.is_some() && !args.matrix_free;
    let dense = if saved {
        responses as f64 * (dim as f64).powi(args.order.into())
    } else {
        0.0
    };
    let bytes = 8.0 * (all_rows * (dim as f64 + 3.0 + projected) + dense)
        + features.memory(rows, dim, responses, parts);
    let job = format!(
        "a moment of order {} in {dim} columns, at rank {},",
        args.order, args.rank
    );
    context
        .memory
        .check(bytes, job)
        .map_err(|error| match args.matrix_free {
            true => error.into(),
            false => anyhow!("{error}; --matrix-free works without forming the moment"),
        })
}

fn learn_score(
    name: &ScoreName,
    rows: &Samples,
    variables: &Schema,
    context: &Context,
) -> Result<Box<dyn Score>> {
    let by_name = |error: NoiseError| {
        let (column, problem) = match error {
            NoiseError::ConstantColumn { column } => (column, "is constant"),
            NoiseError::DependentColumn { column } => (
                column,
                "is a linear combination of earlier ones, or there are too few rows",
            ),
            NoiseError::VarianceOutOfRange { column } => {
                (column, "has a variance beyond floating point")
            }
            other => return other.into(),
        };
        anyhow!(
            "the rows have no density to take a score from: column {} {problem}; --drop leaves it out",
            quoted(&variables.names()[column])
        )
    };
    let &ScoreName::Mixture(components) = name else {
        return Ok(Box::new(Gaussian::fit(rows).map_err(by_name)?));
    };
    let fit = Em::new()
        .seed(context.seed)
        .fit::<Gaussian>(rows, components)
        .map_err(by_name)?;
    if !fit.converged {
        context.warn("EM stopped at its limit on iterations, so the mixture's score may fit less well than it could");
    }
    Ok(Box::new(fit.mixture))
}
