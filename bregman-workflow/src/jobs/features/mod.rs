//! Finding the directions along which a target varies, from score tensors.

mod labelled;
mod options;
mod score;

use bregman_core::{Samples, Scaling, Usage, Workload};
use bregman_io::archive::Archive;
use bregman_io::input::Input;
use bregman_io::output::Sink;
use bregman_io::table::{self, Columns, TableOptions};
use bregman_io::wording::number;
use bregman_io::{Run, Schema, ensure, message, require};
use bregman_noise::{Em, Gaussian};
use bregman_scores::{Control, FeatureFit, Features};
use serde_json::json;

use crate::data::Observations;
use crate::decomposition::{Directions, DirectionsMeta, DirectionsReport, HeldOut, Report, inputs};
use crate::pipeline::unless_cancelled;
use crate::plot::{components, shortened};
use crate::{Error, Outcome, Result};
use labelled::Labelled;
pub use options::FeatureOptions;
use options::{ControlName, ScoreName};

/// The tables, and what is wanted of them.
pub struct Request<'a> {
    pub labelled: Input,
    /// The column to predict.
    pub target: &'a str,
    pub rank: usize,
    /// Other rows to learn the score from.
    pub unlabeled: Option<Input>,
    /// Other rows to give the features of.
    pub at: Option<Input>,
    /// Whether the result will be saved, and whether it will be projected. Both take memory.
    pub saving: bool,
    pub projecting: bool,
}

/// The directions that were found, and the rows to project on them.
pub struct Found {
    pub directions: Directions,
    fit: FeatureFit,
    data: Labelled,
    at: Option<Observations>,
}

pub fn run(
    request: Request,
    options: &FeatureOptions,
    reading: &TableOptions,
    run: &Run,
) -> Result<Found> {
    let (rank, order) = (request.rank, options.order.unwrap_or(3));
    let score_name = options.score.clone().unwrap_or(ScoreName::Gaussian);
    let control = options.control.unwrap_or(ControlName::Auto);
    require!(
        options.model_file().is_none() || request.unlabeled.is_none(),
        unlabeled " has no use when " score " is a model that is already fitted"
    );
    ensure!(rank > 0, "the rank is 0, but must be at least 1");
    let model = (options.model_file().map(|path| Outcome::open(path, run))).transpose()?;
    let saved = (model.as_ref().map(|model| score::of_model(model, run))).transpose()?;
    let (target, like) = (
        (request.target, options.classes),
        model.as_ref().map(Outcome::schema),
    );
    let data = Labelled::read(request.labelled, target, like, reading, run)?;
    let other =
        |input: Option<Input>| input.map(|input| read_like(input, &data.schema, reading, run));
    let (unlabelled, at) = (
        other(request.unlabeled).transpose()?,
        other(request.at).transpose()?,
    );

    let mut features = Features::new(rank).monitor(run.monitor()).seed(run.seed);
    let is_pooled = !options.decomposes() && unlabelled.is_none();
    if !is_pooled {
        features = (features.order(order).control(control.into())).matrix_free(options.matrix_free);
    }
    let (rows, dim) = (data.rows.samples.len(), data.rows.samples.columns());
    let order = features.order_for(dim, data.target.responses());
    let needs_score = !is_pooled || request.saving;
    let parts = match score_name {
        ScoreName::Gaussian => 1,
        ScoreName::Mixture(components) => components,
        ScoreName::Model(_) => dim,
    };
    let others = unlabelled
        .iter()
        .chain(&at)
        .map(|other| other.samples.len());
    let row = dim as f64 + 3.0 + if request.projecting { rank as f64 } else { 0.0 };
    let responses = data.target.responses();
    let dense = match request.saving && !options.matrix_free {
        true => responses as f64 * (dim as f64).powi(order as i32),
        false => 0.0,
    };
    let source = Workload::of(&unlabelled.as_ref().unwrap_or(&data.rows).samples);
    let learning = match score_name {
        ScoreName::Mixture(components) => Em::memory::<Gaussian>(&source, components),
        _ => Usage::default(),
    };
    let bytes = 8.0 * ((rows + others.sum::<usize>()) as f64 * row + dense)
        + learning.held
        + learning.working.max(match needs_score {
            true => features.memory(rows, dim, responses, parts),
            false => features.pooled_memory(rows, dim, responses),
        });
    let job = format!("a moment of order {order} in {dim} columns, at rank {rank},");
    (run.memory.check(bytes, job)).map_err(|error| match options.matrix_free || is_pooled {
        true => error,
        false => error
            .reworded(|said| message!((said) "; " matrix_free " works without forming the moment")),
    })?;

    let source = &unlabelled.as_ref().unwrap_or(&data.rows).samples;
    let learn = || match is_pooled {
        true => score::of_any(source),
        false => score::learn(&score_name, source, &inputs::names(&data.schema), run),
    };
    let learnt = (needs_score && saved.is_none()).then(learn).transpose()?;
    let fit = match saved.or(learnt.as_deref()) {
        Some(score) => features.fit(score, &data.rows.samples, &data.target),
        None => features.fit_pooled(&data.rows.samples, &data.target),
    };
    let fit = unless_cancelled(fit.map_err(Error::from), run)?;
    if !is_pooled && matches!((control, fit.control), (ControlName::Auto, Control::Mean)) {
        run.notice("the target is only centred, as subtracting its regression would not help");
    }
    (fit.warnings.iter()).for_each(|warning| run.warn(warning.to_string()));

    let recorded = [
        ("rank", json!(rank)),
        ("score", json!(score_name)),
        ("unlabeled", json!(unlabelled.is_some())),
        ("control", json!(control)),
        ("matrix_free", json!(options.matrix_free)),
    ];
    let recorded = recorded.map(|(name, value)| (name.to_owned(), value));
    let subtracted = match fit.control {
        Control::Linear => "linear",
        Control::Mean => "mean",
        _ => "none",
    };
    let meta = DirectionsMeta {
        variables: data.schema.clone(),
        target: data.target_schema.clone(),
        order: order as u8,
        options: recorded.into_iter().chain(reading.selection()).collect(),
        seed: run.seed,
        report: DirectionsReport {
            rows,
            control: subtracted.into(),
            importance: fit.importance.clone(),
            deviations: Scaling::centred(&data.rows.samples)?.scale().to_vec(),
            held_out: fit.held_out.map(|it| HeldOut {
                measure: data.target.labels().map_or("R²", |_| "accuracy").into(),
                features: it.features,
                principal_components: it.principal_components,
            }),
            decomposition: Report::announce(&fit.report, run),
        },
    };
    Ok(Found {
        directions: Directions::new(meta, &fit),
        fit,
        data,
        at,
    })
}

/// Reads the same variables from another file. The columns that options name are the first file's.
fn read_like(
    input: Input,
    schema: &Schema,
    reading: &TableOptions,
    run: &Run,
) -> Result<Observations> {
    let reading = reading.without_columns();
    let table = table::read_input(input, &reading, Columns::matching(schema), run)?;
    let rows = inputs::code(table, Some(schema), run)?.complete(reading.missing, run)?;
    let lines = rows.lines();
    Ok(Observations::new(inputs::expand(rows, run)?.1, lines))
}

impl Found {
    /// Writes the directions, their weights and the moments.
    pub fn save(&self, sink: &mut Sink) -> Result<()> {
        self.directions.save(&self.fit, sink)
    }

    /// The target over the first two features, or against the only one, as SVG.
    pub fn plot(&self) -> Result<String> {
        let Labelled {
            rows,
            target,
            target_schema,
            ..
        } = &self.data;
        let (name, rank) = (
            shortened(&target_schema.names()[0]),
            self.fit.directions.vectors().ncols(),
        );
        let features = Samples::real(rank, self.fit.directions.project(&rows.samples)?)?;
        let features = Scaling::centred(&features)?.standardise(features.rows());
        let point = |(row, y): (&[f64], f64)| [row[0], row.get(1).copied().unwrap_or(y), y];
        let points = Vec::from_iter(features.chunks(rank).zip(target.values()).map(point));
        let label = |j: usize| {
            let importance = (self.fit.importance.get(j))
                .map(|share| format!(", importance {}", number(*share)));
            format!("feature {}{}", j + 1, importance.unwrap_or_default())
        };
        let axes = [label(0), if rank > 1 { label(1) } else { name.clone() }];
        let titles = [
            &format!("{name} over the features"),
            "features are in standard deviations",
        ];
        Ok(components::scatter(
            &points,
            target_schema.levels(0),
            [&axes[0], &axes[1]],
            titles,
        ))
    }

    /// Writes each row's features.
    pub fn write_features(&self, sink: &mut Sink) -> Result<()> {
        (self.directions).write_features(self.at.as_ref().unwrap_or(&self.data.rows), sink)
    }
}

/// Writes the features of a table's rows, along directions that were saved.
pub fn project(
    saved: Archive,
    (input, reading): (Input, &TableOptions),
    run: &Run,
    sink: &mut Sink,
) -> Result<()> {
    let directions = Directions::load(saved)?;
    directions.write_features(
        &read_like(input, directions.variables(), reading, run)?,
        sink,
    )
}
