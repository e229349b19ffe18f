//! The one way from a [`Spec`] and a file to an [`Outcome`].

mod check;
mod gaps;
mod inference;
mod memory;
mod nodes;
mod ranges;
mod recipe;
mod refitting;

use bregman_core::Samples;
use bregman_io::alignment::Alignment;
use bregman_io::input::Input;
use bregman_io::output::Sink;
use bregman_io::wording::count;
use bregman_io::{ErrorKind, Run};
use bregman_models::sequence_weights;
use serde_json::{Map, Value};

use crate::data::Data;
use crate::families::{Family, Support, Visitor};
use crate::outcome::nodes::Nodes;
use crate::outcome::{Meta, Outcome, Presentation, contacts};
use crate::plan::Plan;
use crate::report::FitReport;
use crate::spec::Spec;
use crate::{Error, Result};
pub(crate) use gaps::Gaps;
pub(crate) use inference::{Refit, check_weights};
pub(crate) use ranges::REGRESSING;
use recipe::Recipe;
pub(crate) use refitting::Refitting;

/// Data that have been read, with a plan for them that fits in memory.
#[derive(Debug)]
pub struct Job {
    plan: Plan,
    data: Data,
    alignment: Option<Alignment>,
    /// The most threads that the memory allows.
    threads: usize,
}

impl Job {
    /// Reads a table or an alignment, and settles every choice that `spec` leaves open.
    ///
    /// # Errors
    /// If the data cannot be read, the options do not suit them, or the fit needs too much memory.
    pub fn new(input: Input, spec: &Spec, run: &Run) -> Result<Self> {
        let (model, mut data, mut alignment) = spec.read(input, run)?;
        let mut plan = Plan::resolve(spec, model, &data)?;
        let threads = ranges::within_memory(&mut plan, &data, run)?;
        if plan.choices.errors || plan.choices.bootstrap.or(plan.choices.stability).is_some() {
            check_weights(&data.samples)?;
        }
        // Weighing is slow, so it waits until the job is known to fit.
        weigh(&mut alignment, &mut data, spec, run)?;
        Ok(Self {
            plan,
            data,
            alignment,
            threads,
        })
    }

    /// Fits the model, and measures its edges if that was asked for.
    ///
    /// # Errors
    /// If the fit cannot start, or is cancelled. Failing to converge is no error: see
    /// [`Outcome::converged`].
    pub fn fit(&self, run: &Run) -> Result<Outcome> {
        let fit = |plan: &Plan| match plan.is_by_ranges() {
            true => ranges::fit(plan, &self.data, run),
            false => plan.model.accept(Fitting(plan, &self.data, run)),
        };
        let all = || unless_cancelled(check::mended(&self.plan, &self.data, run, fit), run);
        if self.threads >= rayon::current_num_threads() {
            return all();
        }
        let threads = count(self.threads, "thread");
        run.notice(format!(
            "using {threads}, since more would not fit in memory"
        ));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads);
        pool.build().map_err(std::io::Error::other)?.install(all)
    }

    /// Reads the groups and the positions of the variables. The fit then measures the bridges.
    #[doc(hidden)]
    pub fn present(&mut self, files: [Option<Input>; 2], run: &Run) -> Result<Presentation> {
        let presentation = Presentation::read(files, self.data.variables.names(), run)?;
        self.plan.groups.clone_from(&presentation.groups);
        Ok(presentation)
    }

    /// Writes the weight of each record of an alignment.
    #[doc(hidden)]
    pub fn write_weights(&self, sink: &mut Sink) -> Result<()> {
        Ok((self.alignment.iter()).try_for_each(|alignment| alignment.save_weights(sink))?)
    }
}

/// Gives the sequences of an alignment their weights.
pub(crate) fn weigh(
    alignment: &mut Option<Alignment>,
    data: &mut Data,
    spec: &Spec,
    run: &Run,
) -> Result<()> {
    if let Some(alignment) = alignment {
        let by_identity =
            |rows: &Samples, identity| Ok(sequence_weights(rows, identity).map_err(Error::from)?);
        alignment.weigh(&spec.alignment, run, by_identity)?;
        data.samples = alignment.samples.clone();
    }
    Ok(())
}

/// A cancelled solver ends like one that did not converge, which must not pass for a result.
pub(crate) fn unless_cancelled<T>(result: Result<T>, run: &Run) -> Result<T> {
    match run.observer().is_cancelled() {
        true => Err(bregman_io::Error::new(ErrorKind::Cancelled, "cancelled").into()),
        false => result,
    }
}

struct Fitting<'a>(&'a Plan, &'a Data, &'a Run);

impl Visitor for Fitting<'_> {
    type Output = Result<Outcome>;

    fn visit<M: Family>(self) -> Result<Outcome> {
        let Self(plan, data, run) = self;
        let (choices, variables) = (&plan.choices, &data.variables);
        let names = variables.names();
        let start = M::start(choices, variables, &data.samples, run)?;
        let gaps = Gaps::of(plan, data, run);
        let complete = match &gaps {
            Some(gaps) => gaps.filled(&start)?,
            None => data.samples.clone(),
        };
        let mut setup = plan.setup(&complete, names, run);

        let (mut errors, mut stability, mut completion) = (None, None, None);
        let mut nodes = Nodes::grouped(&plan.groups);
        let (fit, mut report) = if let Some(fitted) = start.own_fit(&mut setup)? {
            fitted
        } else {
            let mut recipe = Recipe::new(plan.estimator(&mut setup)?, &setup)?;
            let (fit, mut report) = match &gaps {
                Some(gaps) => {
                    let (fit, report, rows) = gaps.fit(&mut recipe, &start)?;
                    completion = Some(rows);
                    (fit, report)
                }
                None => {
                    let fit = recipe.fit(start.clone(), &complete);
                    let fit = fit.map_err(|error| Error::naming(error, names))?;
                    let report = FitReport::new(&fit, &complete, names);
                    (fit, report)
                }
            };
            recipe.describe(&mut report);
            if choices.errors {
                let rows = (data, gaps.as_ref().map(|gaps| &gaps.how));
                errors = inference::errors(recipe.estimator(), &fit, rows, &mut report)?;
            }
            let refit = |rows: &Samples, seed| {
                refitting::refit((&recipe, gaps.as_ref(), &start), rows, seed)
            };
            let network: &Refit = &|rows, seed| Ok(refit(rows, seed)?.network(variables));
            let estimate = || fit.model().network(variables);
            if let Some(resamples) = choices.bootstrap {
                let found = (&mut report, &mut nodes);
                stability =
                    inference::bootstrap(resamples, (&estimate(), network), data, found, run)?;
            }
            if let Some(subsamples) = choices.stability.filter(|_| report.converged) {
                nodes::stability(
                    subsamples,
                    (&estimate(), network),
                    (plan, data),
                    &mut report,
                    run,
                )?;
            }
            if choices.predictability && report.converged {
                let found = (&mut report, &mut nodes);
                nodes::predictability(&|rows| refit(rows, run.seed), (plan, data), found, run)?;
            }
            (fit, report)
        };

        let complete = completion.as_ref().unwrap_or(&complete);
        check::screen(fit.model(), (plan, data), complete, &mut report, run)?;

        let meta = describe((plan, data), (report, nodes), setup.found, run)?;
        Ok(Outcome {
            errors,
            stability,
            ..outcome(fit.into_model(), meta, (plan, data), complete)?
        })
    }
}

/// The record of a fit. `found` has the options that were left to the data.
fn describe(
    (plan, data): (&Plan, &Data),
    (mut report, nodes): (FitReport, Nodes),
    found: Map<String, Value>,
    run: &Run,
) -> Result<Meta> {
    contacts::report_depth(plan.model, data, &mut report);
    Ok(Meta {
        model: plan.model,
        variables: data.variables.clone(),
        options: plan.recorded(found)?,
        seed: run.seed,
        report,
        nodes,
    })
}

/// A model as its file will hold it, with the rows that its users need.
fn outcome<M: Family>(
    mut model: M,
    meta: Meta,
    (plan, data): (&Plan, &Data),
    complete: &Samples,
) -> Result<Outcome> {
    if plan.choices.single_precision {
        (model.parameters_mut().iter_mut()).for_each(|entry| *entry = (*entry as f32).into());
    }
    Ok(Outcome {
        typical_rows: M::Support::typical_rows(&model, complete)?,
        sequences: (data.variables.sites.as_ref()).map(|_| data.samples.merged()),
        ..Outcome::new(meta, Box::new(model))
    })
}
