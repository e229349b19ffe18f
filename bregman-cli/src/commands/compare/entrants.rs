//! Which estimators meet for each model family, and by what score.

use std::num::NonZeroUsize;
use std::path::Path;

use anyhow::{Result, ensure};
use bregman_core::{Differentiable, Discrete, Domain, Model, Samples};
use bregman_estimators::{Comparison, Estimator, held_out};
use bregman_models::{
    Boltzmann, Enumeration, Expert, Experts, Gaussian, NonNegative, Normalize, Potts,
};

use super::report::Ranking;
use crate::alignment;
use crate::context::{Context, UsageError};
use crate::families::continuous::estimator::estimator;
use crate::families::continuous::training;
use crate::families::{self, discrete};
use crate::input::Input;
use crate::model::{FitOptions, MethodName, ModelName, NoiseName, Observations, positive};
use crate::table::{self, Columns, Table, TableOptions};
use crate::wording::count;
use bregman_io::Schema;

/// The vectors of parameters that a solver holds, times the five folds that advance together.
const COPIES_OF_PARAMETERS: f64 = 5.0 * 32.0;

const ON_STATES: &[MethodName] = &[
    MethodName::Pseudolikelihood,
    MethodName::RatioMatching,
    MethodName::ProbabilityFlow,
    MethodName::Screening,
    MethodName::Perturbation,
    MethodName::Nce,
    MethodName::DensityMatching,
];

const ON_REALS: &[MethodName] = &[
    MethodName::ScoreMatching,
    MethodName::Nce,
    MethodName::DensityMatching,
    MethodName::Denoising,
    MethodName::Perturbation,
];

/// Denoising and perturbation would move rows out of a bounded domain.
const ON_ORTHANT: &[MethodName] = ON_REALS.split_at(3).0;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Fitting")]
pub struct Settings {
    /// The model family [default: chosen from the data]
    #[arg(long, value_enum)]
    model: Option<ModelName>,
    /// The estimators, separated by commas [default: all that suit the model]
    #[arg(long, value_enum, value_delimiter = ',', value_name = "NAMES")]
    methods: Vec<MethodName>,
    /// The noise of nce and density-matching, as for fit
    #[arg(long, value_name = "NAME")]
    noise: Option<NoiseName>,
    /// Their noise rows per unit of row weight [default: 10]
    #[arg(long, value_parser = positive, value_name = "NUMBER")]
    nu: Option<f64>,
    /// Give up a fit after this many passes over the data
    #[arg(long, default_value = "500", value_name = "N")]
    max_passes: NonZeroUsize,
}

impl Settings {
    /// Refuses the options of noise if no method would draw any.
    pub fn check(&self) -> Result<()> {
        let used = self.methods.is_empty() || self.methods.iter().any(|m| m.draws_noise());
        ensure!(
            used || (self.noise.is_none() && self.nu.is_none()),
            UsageError("--noise and --nu need nce or density-matching among --methods".into())
        );
        Ok(())
    }

    fn options(&self, method: MethodName) -> FitOptions {
        let draws_noise = method.draws_noise();
        FitOptions {
            method: Some(method),
            noise: self.noise.filter(|_| draws_noise),
            nu: self.nu.filter(|_| draws_noise),
            max_passes: Some(self.max_passes),
            ..FitOptions::default()
        }
    }
}

/// A held-out score, and its name.
type Score<M> = (&'static str, fn(&M, &Samples) -> Result<Vec<f64>>);

/// The data of a comparison.
struct Field<'a> {
    model: ModelName,
    variables: Schema,
    data: Samples,
    test: Option<Samples>,
    settings: &'a Settings,
    context: &'a Context,
}

pub fn compare(
    path: &Path,
    test: Option<&Path>,
    settings: &Settings,
    reading: &TableOptions,
    context: &Context,
) -> Result<Ranking> {
    let (input, test) = (Input::open(path)?, test.map(Input::open).transpose()?);
    let refusal = "compare takes tables, not alignments; use fit --method and eval";
    ensure!(!alignment::is_alignment(&input), refusal);
    let table = table::read_input(input, reading, Columns::all(), context)?;
    let model = families::choose(&table, settings.model)?;
    let (variables, data) = read(table, model, reading, context)?;
    let read_test = |input| -> Result<Samples> {
        if data.domain().is_discrete() {
            return Ok(Observations::from_table(input, &variables, reading, context)?.samples);
        }
        let table = table::read_input(input, reading, Columns::matching(&variables), context)?;
        Ok(read(table, model, reading, context)?.1)
    };
    let test = test.map(read_test).transpose()?;
    let (d, levels) = (data.columns(), data.domain().levels());
    let field = Field {
        model,
        variables,
        data,
        test,
        settings,
        context,
    };
    field.check_memory()?;
    match model {
        ModelName::Boltzmann => field.on_states(Boltzmann::zeros(d)?),
        ModelName::Potts => field.on_states(Potts::zeros(&levels)?),
        ModelName::Gaussian => field.on_reals(
            Gaussian::standard(d)?,
            ("log-likelihood", log_likelihood),
            ON_REALS,
        ),
        ModelName::Nonnegative => {
            field.on_reals(NonNegative::standard(d)?, hyvarinen(), ON_ORTHANT)
        }
        ModelName::Experts => {
            let start = Experts::random(Expert::LogCosh, d, d, context.seed)?;
            field.on_reals(start, hyvarinen(), ON_REALS)
        }
        ModelName::Kernel => {
            let refusal = "compare cannot take the kernel model, whose centres are rows that it \
                           would hold out; use fit --method and eval";
            Err(UsageError(refusal.into()).into())
        }
    }
}

fn read(
    table: Table,
    model: ModelName,
    reading: &TableOptions,
    context: &Context,
) -> Result<(Schema, Samples)> {
    let columns = table.names().len();
    match model {
        ModelName::Boltzmann => {
            let data = table.into_binary()?.complete(reading.missing, context)?;
            data.into_discrete_samples().map_err(Into::into)
        }
        ModelName::Potts => {
            let data = table
                .into_categorical()?
                .complete(reading.missing, context)?;
            data.without_unused_levels()
                .into_discrete_samples()
                .map_err(Into::into)
        }
        ModelName::Nonnegative => {
            training::read(table, &Domain::NonNegative(columns), reading, context)
        }
        _ => training::read(table, &Domain::Real(columns), reading, context),
    }
}

fn hyvarinen<M: Differentiable>() -> Score<M> {
    ("Hyvärinen score", |model, rows| {
        Ok(held_out::hyvarinen(model, rows)?)
    })
}

fn log_likelihood<M: Model + Normalize>(model: &M, data: &Samples) -> Result<Vec<f64>> {
    let log_normalizer = model.log_normalizer(0)?.value;
    let densities = model.log_densities(data)?.into_iter();
    Ok(densities.map(|density| density - log_normalizer).collect())
}

impl Field<'_> {
    fn check_memory(&self) -> Result<()> {
        let (columns, rows) = (self.data.columns(), self.data.len());
        let levels = self
            .data
            .domain()
            .levels()
            .into_iter()
            .filter(|&states| states > 2);
        let width = (columns + levels.map(|states| states - 1).sum::<usize>()) as f64;
        let cell = if self.data.domain().is_discrete() {
            1.0
        } else {
            8.0
        };
        let folds = 8.0 * rows as f64 * (cell * columns as f64 + 32.0);
        let job = format_args!(
            "comparing fits of {} to {}",
            count(columns, "variable"),
            count(rows, "row")
        );
        (self.context.memory)
            .check(4.0 * width * width * COPIES_OF_PARAMETERS + folds, job)
            .map_err(Into::into)
    }

    fn on_states<M: Discrete + Normalize + Clone + 'static>(self, model: M) -> Result<Ranking> {
        let score: Score<M> = match Enumeration::new(&model) {
            Ok(_) => ("log-likelihood", log_likelihood),
            Err(_) => ("log pseudolikelihood", |model, rows| {
                Ok(held_out::pseudolikelihood(model, rows)?)
            }),
        };
        self.run(model, score, ON_STATES, discrete::estimator)
    }

    fn on_reals<M: Differentiable + Clone + 'static>(
        self,
        model: M,
        score: Score<M>,
        suitable: &[MethodName],
    ) -> Result<Ranking> {
        let names = self.variables.names().to_vec();
        self.run(model.clone(), score, suitable, |options, rows, seed| {
            estimator(options, &model, (rows, &names), seed)
        })
    }

    fn run<M: Model + Clone>(
        self,
        model: M,
        (score_name, score): Score<M>,
        suitable: &[MethodName],
        build: impl Fn(&mut FitOptions, &Samples, u64) -> Result<Estimator<M>>,
    ) -> Result<Ranking> {
        let (asked, seed) = (&self.settings.methods, self.context.seed);
        if let Some(method) = asked.iter().find(|method| !suitable.contains(method)) {
            let message = format!("--methods: {method} does not suit the {} model", self.model);
            return Err(UsageError(message).into());
        }
        let mut methods = suitable.to_vec();
        methods.retain(|method| asked.is_empty() || asked.contains(method));
        let mut comparison = match &self.test {
            Some(test) => Comparison::new(model, &self.data, test, score)?,
            None => Comparison::holding_out(model, &self.data, seed, score)?,
        };
        let bar = self
            .context
            .progress("comparing", Some(methods.len() as u64));
        for (done, method) in methods.into_iter().enumerate() {
            bar.update(done as u64, || method.to_string());
            let mut options = self.settings.options(method);
            comparison.enter(method.to_string(), |rows| {
                anyhow::Ok(build(&mut options, rows, seed)?.solver(options.quiet_solver()))
            });
        }
        let (fitted, held_out) = comparison.rows();
        Ok(Ranking {
            model: self.model,
            names: self.variables.names().to_vec(),
            score: score_name,
            weights: [fitted, held_out].map(Samples::total_weight),
            standings: comparison.standings(),
        })
    }
}
