//! Finding the directions along which a target varies, from score tensors.

mod labelled;
mod options;
mod score;

use bregman_core::{Usage, Workload};
use bregman_io::input::Input;
use bregman_io::output::{CsvWriter, Sink};
use bregman_io::table::TableOptions;
use bregman_io::{Run, ensure, message, require};
use bregman_noise::{Em, Gaussian};
use bregman_scores::{Control, FeatureFit, Features};
use serde_json::json;

use crate::data::{Observations, Variables};
use crate::decomposition::{Directions, DirectionsMeta, DirectionsReport, Report};
use crate::pipeline::unless_cancelled;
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
    rows: Observations,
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
    let other = |input: Option<Input>| input.map(|input| read_like(input, &data, reading, run));
    let (unlabelled, at) = (
        other(request.unlabeled).transpose()?,
        other(request.at).transpose()?,
    );

    let features = Features::new(rank)
        .order(order)
        .control(control.into())
        .matrix_free(options.matrix_free)
        .monitor(run.monitor())
        .seed(run.seed);
    let (rows, dim) = (data.rows.samples.len(), data.schema.len());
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
        + learning
            .working
            .max(features.memory(rows, dim, responses, parts));
    let job = format!("a moment of order {order} in {dim} columns, at rank {rank},");
    (run.memory.check(bytes, job)).map_err(|error| match options.matrix_free {
        true => error,
        false => error
            .reworded(|said| message!((said) "; " matrix_free " works without forming the moment")),
    })?;

    let learnt;
    let score = match saved {
        Some(score) => score,
        None => {
            let rows = &unlabelled.as_ref().unwrap_or(&data.rows).samples;
            learnt = score::learn(&score_name, rows, data.schema.names(), run)?;
            &*learnt
        }
    };
    let fit = features.fit(score, &data.rows.samples, &data.target);
    let fit = unless_cancelled(fit.map_err(Error::from), run)?;
    if matches!((control, fit.control), (ControlName::Auto, Control::Mean)) {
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
        Control::Units => "units",
        Control::Linear => "linear",
        Control::Mean => "mean",
        _ => "none",
    };
    let meta = DirectionsMeta {
        variables: data.schema,
        target: data.target_schema,
        order: order as u8,
        options: recorded.into_iter().chain(reading.selection()).collect(),
        seed: run.seed,
        report: DirectionsReport {
            rows,
            control: subtracted.into(),
            decomposition: Report::announce(&fit.report, run),
        },
    };
    Ok(Found {
        directions: Directions::new(meta, &fit),
        fit,
        rows: at.unwrap_or(data.rows),
    })
}

/// Reads the same variables from another file. The columns that options name are the first file's.
fn read_like(
    input: Input,
    data: &Labelled,
    reading: &TableOptions,
    run: &Run,
) -> Result<Observations> {
    let reading = reading.without_columns();
    let variables = Variables {
        schema: data.schema.clone(),
        sites: None,
    };
    Observations::read(
        input,
        (&variables, data.rows.samples.domain()),
        &reading,
        run,
    )
}

impl Found {
    /// Writes the directions, their weights and the moments.
    pub fn save(&self, sink: &mut Sink) -> Result<()> {
        self.directions.save(&self.fit, sink)
    }

    /// Writes each row's features.
    pub fn write_features(&self, sink: &mut Sink) -> Result<()> {
        let features = self.fit.directions.project(&self.rows.samples)?;
        let rank = self.fit.directions.vectors().ncols();
        let names = (1..=rank).map(|j| format!("feature_{j}"));
        let header = ["line".to_owned()].into_iter().chain(names);
        let mut csv = CsvWriter::of_fit(sink, header, self.fit.report.converged)?;
        for (&line, features) in self.rows.lines.iter().zip(features.chunks(rank)) {
            csv.integer(line);
            for &feature in features {
                csv.number(feature);
            }
            csv.end_row()?;
        }
        Ok(())
    }
}
