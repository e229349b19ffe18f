//! The workflow's jobs by name, with their outputs as bytes.

use std::fs::File;
use std::io::{BufWriter, Write};

use bregman_io::archive::Archive;
use bregman_io::options::Syntax;
use bregman_io::output::Sink;
use bregman_io::{Format, Run, Within, bad_usage};
use bregman_workflow::jobs::{
    check, compare, cp, difference, eval, features, mutate, predict, ratio, sample,
};
use bregman_workflow::{Job, Outcome, Presentation, Result, Spec, Summary, View, decomposition};

use crate::call::{Held, Request};

#[derive(Default)]
pub struct Reply {
    /// The JSON, the text, and whether the result is sound.
    pub summary: Option<(String, String, bool)>,
    pub files: Vec<(&'static str, Vec<u8>)>,
    pub held: Option<Held>,
}

impl Reply {
    fn of(result: &dyn Summary) -> Self {
        Self {
            summary: Some((
                result.object().to_string(),
                result.text(),
                result.is_sound(),
            )),
            ..Self::default()
        }
    }

    fn with(
        mut self,
        name: &'static str,
        write: impl FnOnce(&mut Sink) -> Result<()>,
    ) -> Result<Self> {
        let mut bytes = Vec::new();
        write(&mut Sink::new(
            &mut bytes,
            (name == "table").then_some(Format::Rows),
        ))?;
        self.files.push((name, bytes));
        Ok(self)
    }

    fn with_plot(mut self, svg: String) -> Self {
        self.files.push(("plot", svg.into()));
        self
    }

    fn of_model(model: Outcome, run: &Run) -> Result<Self> {
        model.warn(run);
        let reply = Self::of(&model.listing(run)?);
        Ok(Self {
            held: Some(Held::Model(model.into())),
            ..reply
        })
    }
}

fn spec(request: &mut Request) -> Result<Spec> {
    let mut spec = Spec {
        estimation: request.group()?,
        settings: request.group()?,
        table: request.group()?,
        ..Spec::default()
    };
    request.task.iter().for_each(|task| spec.only(task));
    Ok(spec)
}

fn looks(request: &mut Request) -> Result<[Option<bregman_io::input::Input>; 2]> {
    Ok([
        request.optional_input("groups")?,
        request.optional_input("layout")?,
    ])
}

pub fn run(request: &mut Request, run: &Run) -> Result<Reply> {
    match (
        request.job.clone().as_str(),
        request.held.clone().as_deref(),
    ) {
        (job, Some(Held::Model(model))) => on_model(job, model, request, run),
        (_, Some(Held::Ratio(ratio))) => {
            let reading = request.group()?;
            request.finish()?;
            let at = (request.input("data")?, &reading);
            Reply::default().with("table", |sink| ratio.write_at(at, run, sink))
        }
        ("fit", _) => {
            let spec = Spec {
                alignment: request.group()?,
                ..spec(request)?
            };
            request.finish()?;
            let mut job = Job::new(request.input("data")?, &spec, run)?;
            job.present(looks(request)?, run)?;
            Reply::of_model(job.fit(run)?, run)
        }
        ("load", _) => {
            request.finish()?;
            let input = request.input("path")?;
            let name = input.name().to_owned();
            let archive = Archive::read(input, &run.memory).within(&name)?;
            match decomposition::is_in(&archive) {
                true => Ok(Reply::of(&*decomposition::load(archive, run).within(name)?)),
                false => Reply::of_model(Outcome::from_archive(archive).within(name)?, run),
            }
        }
        ("compare", _) => {
            let (options, table, alignment) =
                (request.group()?, request.group()?, request.group()?);
            request.finish()?;
            let inputs = (request.input("data")?, request.optional_input("test")?);
            let ranking = compare::run(inputs, &options, (&table, &alignment), run)?;
            Reply::of(&ranking).with("table", |sink| ranking.write(sink))
        }
        ("difference", _) => {
            let (options, spec) = (request.group()?, spec(request)?);
            request.finish()?;
            let compared = difference::run(
                (request.input("data")?, looks(request)?),
                &options,
                &spec,
                run,
            )?;
            (Reply::of(&compared).with_plot(compared.plot()))
                .with("table", |sink| compared.write_edges(sink))
        }
        ("ratio", _) => {
            let (options, reading) = (request.group()?, request.group()?);
            request.finish()?;
            let samples = [request.input("numerator")?, request.input("denominator")?];
            let ratio = ratio::run(
                samples,
                request.optional_input("at")?,
                &options,
                &reading,
                run,
            )?;
            let reply = Reply::of(&ratio).with("table", |sink| ratio.write(sink))?;
            Ok(Reply {
                held: Some(Held::Ratio(ratio.into())),
                ..reply
            })
        }
        ("features", _) => {
            let (target, rank) = (
                request.needed("target", Syntax::text("COLUMN"))?,
                request.needed("rank", Syntax::at_least("K", 1))?,
            );
            let (options, reading) = (request.group()?, request.group()?);
            request.finish()?;
            let wanted = features::Request {
                labelled: request.input("data")?,
                target: &target,
                rank,
                unlabeled: request.optional_input("unlabeled")?,
                at: None,
                saving: true,
                projecting: true,
            };
            let found = features::run(wanted, &options, &reading, run)?;
            (Reply::of(&found.directions).with_plot(found.plot()?))
                .with("saved", |sink| found.save(sink))
        }
        ("project", _) => {
            let reading = request.group()?;
            request.finish()?;
            let (saved, data) = (
                Archive::read(request.input("saved")?, &run.memory)?,
                request.input("data")?,
            );
            Reply::default().with("table", |sink| {
                features::project(saved, (data, &reading), run, sink)
            })
        }
        ("cp", _) => {
            let (ranks, options) = (
                request.needed("rank", Syntax::new("R", cp::parse_ranks))?,
                request.group()?,
            );
            request.finish()?;
            let factors = cp::run(request.input("tensor")?, ranks, &options, run)?;
            (Reply::of(&factors).with_plot(factors.plot())).with("saved", |sink| factors.save(sink))
        }
        (job, None) => Err(bad_usage!("{job} needs a model").into()),
    }
}

fn on_model(job: &str, model: &Outcome, request: &mut Request, run: &Run) -> Result<Reply> {
    match job {
        "save" => {
            let Some(path) = request.value("path", Syntax::path("FILE"))? else {
                return Reply::default().with("saved", |sink| model.save(sink));
            };
            let mut file = BufWriter::new(File::create(path)?);
            model.save(&mut file)?;
            file.flush()?;
            Ok(Reply::default())
        }
        "eval" => {
            let (options, chains, reading) = (request.group()?, request.group()?, request.group()?);
            request.finish()?;
            let scores = eval::run(
                model,
                (request.input("data")?, &reading),
                (&options, &chains),
                run,
            )?;
            Reply::of(&scores).with("table", |sink| scores.write(sink))
        }
        "sample" => {
            let (rows, options, chains) = (
                request.needed("rows", Syntax::at_least("N", 1))?,
                request.group()?,
                request.group()?,
            );
            request.finish()?;
            let drawn = sample::run(model, rows, (&options, &chains), run)?;
            Reply::of(&drawn).with("table", |sink| drawn.write(sink))
        }
        "predict" => {
            let (options, reading) = (request.group()?, request.group()?);
            request.finish()?;
            let predicted = predict::run(model, (request.input("data")?, &reading), &options, run)?;
            Reply::of(&predicted).with("table", |sink| predicted.write(sink))
        }
        "mutate" | "mutation_plot" => {
            request.finish()?;
            let effects = mutate::run(model, request.optional_input("mutants")?, run)?;
            match job {
                "mutate" => Reply::of(&effects).with("table", |sink| effects.write(sink)),
                _ => Ok(Reply::of(&effects).with_plot(effects.plot(run)?)),
            }
        }
        "check" => {
            let (options, chains, reading) = (request.group()?, request.group()?, request.group()?);
            request.finish()?;
            let checked = check::run(
                model,
                (request.input("data")?, &reading),
                (&options, &chains),
                run,
            )?;
            Ok(Reply::of(&checked).with_plot(checked.plot()))
        }
        _ => {
            let view = View::ALL.into_iter().find(|(name, _)| *name == job);
            let (_, view) = view.ok_or_else(|| bad_usage!("a model has no view `{job}`"))?;
            let mut listing = model.listing_with(&request.group()?, run)?;
            request.finish()?;
            listing.present(Presentation::read(
                looks(request)?,
                model.schema().names(),
                run,
            )?);
            if matches!(view, View::Nodes | View::NodePlot) {
                listing.note_unpredicted(run);
            }
            let is_table = matches!(view, View::Edges | View::Nodes | View::Layout);
            Reply::default().with(if is_table { "table" } else { "text" }, |sink| {
                listing.write(view, sink)
            })
        }
    }
}
