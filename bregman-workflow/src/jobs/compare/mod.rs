//! Ranking the estimators of a model by their score on held-out rows.

mod ranking;

use bregman_core::{Folds, Samples};
use bregman_estimators::{Comparison, Imputation};
use bregman_io::alignment::AlignmentOptions;
use bregman_io::input::Input;
use bregman_io::options::Syntax;
use bregman_io::table::TableOptions;
use bregman_io::{Run, bail, options, require};

use crate::data::{Data, Observations};
use crate::families::{Family, ModelName, Support, Visitor};
use crate::methods::MethodName;
use crate::pipeline::{Gaps, check_weights, unless_cancelled, weigh};
use crate::plan::Plan;
use crate::settings::{NoiseName, Penalty, Settings};
use crate::{Result, Spec};
pub use ranking::Ranking;

/// Without rows to test on, one of this many folds is held out.
const FOLDS: usize = 5;

options! {
    /// Which estimators to compare.
    pub struct CompareOptions: "Fitting" {
        /// The model family [default: chosen from the data]
        model: Option<ModelName> = ModelName::syntax("MODEL"),
        /// The estimators, as for fit and separated by commas [default: all that suit the model]
        methods: Vec<Vec<MethodName>> = Syntax::new("NAMES", parse_methods),
        /// The noise of nce and density-matching, as for fit
        noise: Option<NoiseName> = Syntax::new("NAME", NoiseName::parse),
        /// Their noise rows per unit of row weight [default: 10]
        nu: Option<f64> = Syntax::positive(),
        /// Give up a fit after this many passes over the data [default: 500]
        max_passes: Option<usize> = Syntax::at_least("N", 1),
    }
}

fn parse_methods(list: &str) -> Result<Vec<MethodName>, String> {
    let one = MethodName::syntax("NAME");
    list.split(',')
        .map(|name| one.parse(name.as_ref()))
        .collect()
}

impl CompareOptions {
    /// The fit by one method, whose penalty is cross-validated.
    fn plan(&self, method: MethodName, spec: &Spec, model: ModelName, data: &Data) -> Result<Plan> {
        let mut spec = spec.clone();
        spec.estimation.method = Some(method);
        spec.settings = Settings {
            noise: self.noise.filter(|_| method.draws_noise()),
            nu: self.nu.filter(|_| method.draws_noise()),
            l2: Some(Penalty::CrossValidated),
            max_passes: Some(self.max_passes.unwrap_or(500)),
            ..Settings::default()
        };
        Plan::resolve(&spec, model, data)
    }
}

pub fn run(
    (input, test): (Input, Option<Input>),
    options: &CompareOptions,
    (table, alignment): (&TableOptions, &AlignmentOptions),
    run: &Run,
) -> Result<Ranking> {
    let asked = options.methods.concat();
    let draws_noise = asked.is_empty() || asked.iter().any(|method| method.draws_noise());
    require!(
        draws_noise || (options.noise.is_none() && options.nu.is_none()),
        noise " and " nu " need nce or density-matching among " methods
    );
    require!(table.covariance.is_none(), covariance " gives no rows to compare methods on");
    let mut spec = Spec::default();
    (spec.table, spec.alignment) = (table.clone(), alignment.clone());
    spec.estimation.model = options.model;
    let (model, mut data, mut sequences) = spec.read(input, run)?;
    let like = (&data.variables, data.samples.domain());
    let read = |input| Observations::read_for(input, like, (table, model.imputes()), run);
    let test = test.map(read).transpose()?;
    let has_gaps = data.gaps.is_some() || test.as_ref().is_some_and(|test| test.gaps.is_some());

    let mut methods = Plan::methods_for(model);
    if data.variables.sites.is_some() {
        // Its chains take far longer on an alignment than all the other methods together.
        methods.retain(|&method| method != MethodName::Likelihood);
    }
    if !asked.is_empty() {
        methods = MethodName::ALL.to_vec();
        methods.retain(|method| asked.contains(method));
    }
    let plans = (methods.into_iter()).map(|method| options.plan(method, &spec, model, &data));
    let plans = plans.collect::<Result<Vec<_>>>()?;
    (plans.iter()).try_for_each(|plan| plan.check_memory(&data, run))?;
    weigh(&mut sequences, &mut data, &spec, run)?;

    let rows = match test {
        Some(test) => (data.samples.clone(), test.samples),
        None => Folds::new(&data.samples, FOLDS, run.seed)?.hold_out(),
    };
    check_weights(&data.samples).and(check_weights(&rows.1))?;
    let comparing = Comparing(&plans, &data, rows, has_gaps, run);
    let ranking = unless_cancelled(model.accept(comparing), run)?;
    ranking.warn(run);
    Ok(ranking)
}

/// The plans, of which there is at least one, with the rows to fit and those to score, and
/// whether either have gaps.
struct Comparing<'a>(&'a [Plan], &'a Data, (Samples, Samples), bool, &'a Run);

impl Visitor for Comparing<'_> {
    type Output = Result<Ranking>;

    fn visit<M: Family>(self) -> Result<Ranking> {
        let Self(plans, data, (training, test), has_gaps, run) = self;
        let names = data.variables.names();
        // A start may use rows, as kernels do for their centres, so it sees none that are held out.
        let start = M::start(&plans[0].choices, &data.variables, &training, run)?;
        let (score_name, score) = start.row_score();
        // A score of each variable given the others cannot see mass that lies far from the data.
        let how = Imputation::new().seed(run.seed).monitor(run.monitor());
        let complete = match Gaps::of(&plans[0], data, run) {
            Some(gaps) if start.domain().has_states() => gaps.completed(&start)?,
            _ => training.clone(),
        };
        let score = |model: &M, rows: &Samples| {
            let checked =
                (plans[0].is_checked).then(|| M::Support::mismatch(model, &complete, run));
            if let Some(mismatch) = checked.transpose()?.flatten() {
                let mismatch = mismatch.with_names(names);
                bail!("the model is grossly unlike its data: {mismatch}");
            }
            score(model, rows)
        };
        let mut comparison = match M::IMPUTER.filter(|_| has_gaps) {
            Some(imputer) => (imputer.compare)(start, &training, &test, how, &score)?,
            None => Comparison::new(start, &training, &test, score)?,
        };
        for (done, plan) in plans.iter().enumerate() {
            run.monitor().report("comparing", done, Some(plans.len()))?;
            comparison.enter(plan.method.to_string(), |rows| -> Result<_> {
                let estimator = plan.estimator(&mut plan.setup(rows, names, run))?;
                Ok(estimator.solver(plan.choices.silent_solver(run)))
            });
        }
        Ok(Ranking {
            model: plans[0].model,
            names: names.to_vec(),
            score: score_name,
            weights: [&training, &test].map(Samples::total_weight),
            standings: comparison.standings(),
        })
    }
}
