//! What a family provides.

use std::any::Any;

use bregman_core::{Domain, Footprint, Imputable, Model, Samples, Workload};
use bregman_estimators::{EdgeTests, Estimator, Fit, Imputation, Mismatch};
use bregman_io::archive::{Archive, Arrays};
use bregman_io::wording::count;
use bregman_io::{Kind, Run};
use bregman_models::{Draws, LogNormalizer, Normalize, Sample};
use bregman_scores::Score;
use serde_json::{Map, Value};

use super::chains::Chains;
use super::imputer::Imputer;
use crate::Result;
use crate::data::{Cells, Data, Variables};
use crate::edges::Network;
use crate::methods::{MethodName, Setup};
use crate::plot::Figure;
use crate::report::FitReport;
use crate::settings::{Choices, Penalty, Settings};

/// What a family can do. The default family, checks of options and messages follow from this.
#[derive(Debug, Clone, Copy)]
pub struct Abilities {
    pub cells: Cells,
    /// It is the default for a table whose every column is of one of these kinds.
    pub default_for: &'static [Kind],
    pub takes_alignments: bool,
    /// What an edge's weight is, or `None` if the model is not a network.
    pub edges: Option<&'static str>,
    /// The options that it takes, of those that some family does not.
    pub options: &'static [&'static str],
}

/// How a family is fitted unless the user says otherwise.
#[derive(Debug, Clone, Copy)]
pub struct Usual {
    pub method: MethodName,
    pub l2: Penalty,
    pub field_l2: f64,
}

/// A score of each held-out row, where higher is better, and its name.
pub type RowScore<M> = (&'static str, fn(&M, &Samples) -> Result<Vec<f64>>);

/// Tests the edges of a fit to rows, whose gaps were filled by the imputation if there is one.
pub type TestEdges<M> =
    fn(&Estimator<M>, &Fit<M>, &Samples, Option<&Imputation>) -> Result<EdgeTests>;

pub fn test_edges<M: bregman_core::Network + Imputable + Clone>(
    estimator: &Estimator<M>,
    fit: &Fit<M>,
    rows: &Samples,
    imputation: Option<&Imputation>,
) -> Result<EdgeTests> {
    Ok(match imputation {
        Some(how) => estimator.test_edges_with_gaps(fit, rows, how)?,
        None => estimator.test_edges(fit, rows)?,
    })
}

/// A model of the libraries, as the pipeline fits, saves and shows it.
pub trait Family: Model + Sample + Normalize + Clone + 'static {
    /// [`States`](super::states::States) or [`Reals`](super::reals::Reals).
    type Support: Support<Self>;

    const ABILITIES: Abilities;

    /// How it fits rows with gaps, if it can.
    const IMPUTER: Option<Imputer<Self>> = None;

    /// How its edges are tested, if it takes the option `errors`.
    const TEST_EDGES: Option<TestEdges<Self>> = None;

    /// Why a method that takes its cells does not suit it, if it does not.
    fn excludes(_method: MethodName) -> Option<&'static str> {
        None
    }

    fn usual(settings: &Settings, data: &Data) -> Usual;

    /// The memory that its model takes, as the libraries give it before there is a model.
    fn footprint(choices: &Choices, workload: &Workload) -> Footprint;

    /// The peak bytes of saving a model, with the model.
    fn saving_memory(footprint: &Footprint) -> f64 {
        4.0 * footprint.model + footprint.cache
    }

    /// The model to start a fit to `rows` from.
    fn start(choices: &Choices, variables: &Variables, rows: &Samples, run: &Run) -> Result<Self>;

    /// The estimator when no option speaks of the method, if it differs from the one that stating
    /// the usual method gives.
    fn usual_estimator(_: MethodName, _: &mut Setup) -> Result<Option<Estimator<Self>>> {
        Ok(None)
    }

    /// A fit that no single estimator makes, if the choices ask for one.
    fn own_fit(&self, _setup: &mut Setup) -> Result<Option<(Fit<Self>, FitReport)>> {
        Ok(None)
    }

    /// The peak bytes of that fit.
    fn own_memory(_choices: &Choices, _workload: &Workload) -> Option<f64> {
        None
    }

    /// What the summary calls the model.
    fn title(&self, variables: &Variables) -> String;

    /// The arrays of its file.
    fn arrays(&self) -> Arrays<'_>;

    /// Takes those arrays back. `options` are the ones that the file records.
    fn load(
        archive: &mut Archive,
        variables: &Variables,
        options: &Map<String, Value>,
    ) -> Result<Self>;

    /// Its edges, of which a model that is no network has none.
    fn network(&self, variables: &Variables) -> Network;

    /// The SVG of that network.
    fn plot(figure: Figure<'_>, _variables: &Variables) -> String {
        figure.svg()
    }

    /// What `compare` ranks its fits by.
    fn row_score(&self) -> RowScore<Self> {
        Self::Support::row_score(self)
    }

    /// Its score tensors, if it is smooth on all of space.
    fn score(&self) -> Option<&dyn Score> {
        None
    }
}

/// What the families on discrete states share, or those on real numbers.
pub trait Support<M> {
    fn estimator(method: MethodName, setup: &mut Setup) -> Result<Estimator<M>>;

    /// The mean of a loss over `rows`, and its name. `evaluation` has all but those two.
    fn loss(model: &M, rows: &Samples, evaluation: &Evaluation) -> Result<(f64, &'static str)>;

    /// The peak bytes of that loss.
    fn loss_memory(footprint: &Footprint) -> f64;

    /// The peak bytes of drawing `rows` rows, with them. With none it is that of ln Z.
    fn draw_memory(
        model: &M,
        size: &Footprint,
        rows: usize,
        temperature: f64,
        chains: Chains,
    ) -> f64;

    fn row_score(model: &M) -> RowScore<M>;

    /// Rows of the density p^(1/`temperature`).
    fn draw(model: &M, rows: usize, temperature: f64, chains: Chains) -> Result<Draws>;

    /// ln Z, if it is to be had.
    fn normalizer(model: &M, chains: Chains) -> Result<Option<LogNormalizer>>;

    /// How the model is grossly unlike `rows`, if a cheap test shows that it is.
    fn mismatch(_model: &M, _rows: &Samples, _run: &Run) -> Result<Option<Mismatch>> {
        Ok(None)
    }

    /// The peak bytes of that test.
    fn mismatch_memory(_footprint: &Footprint) -> f64 {
        0.0
    }

    /// What the chains of the saved model will need in place of its data, if anything.
    fn typical_rows(_model: &M, _rows: &Samples) -> Result<Option<Samples>> {
        Ok(None)
    }
}

pub fn log_likelihood<M: Model + Normalize>() -> RowScore<M> {
    ("log-likelihood", |model, rows| {
        let log_normalizer = model.log_normalizer(0)?.value;
        let densities = model.log_densities(rows)?.into_iter();
        Ok(densities.map(|density| density - log_normalizer).collect())
    })
}

/// A model's densities at some rows.
#[derive(Debug)]
pub struct Evaluation {
    /// Each row's, not normalised.
    pub log_densities: Vec<f64>,
    pub log_normalizer: Option<LogNormalizer>,
}

/// A model of any [`Family`], whose type is not known until a file has been read.
pub trait Fitted: Any + Send + Sync {
    fn domain(&self) -> Domain;
    fn title(&self, variables: &Variables) -> String;
    fn arrays(&self) -> Arrays<'_>;
    fn network(&self, variables: &Variables) -> Network;
    fn plot(&self, figure: Figure<'_>, variables: &Variables) -> String;
    /// The model, if it can give the law of missing cells.
    fn imputable(&self) -> Result<Option<&dyn Imputable>>;
    fn score(&self) -> Option<&dyn Score>;
    /// The log-density of each row, not normalised.
    fn unnormalized(&self, rows: &Samples) -> Result<Vec<f64>>;
    /// The densities of the rows, with their mean loss and its name. Without `chains`, ln Z is skipped.
    fn evaluate(
        &self,
        rows: &Samples,
        chains: Option<Chains>,
        run: &Run,
    ) -> Result<(Evaluation, (f64, &'static str))>;
    fn draw(&self, rows: usize, temperature: f64, chains: Chains) -> Result<Draws>;
    /// The peak bytes of that, with the model and the rows at which its chains start.
    fn draw_memory(&self, rows: usize, temperature: f64, chains: Chains) -> f64;
}

impl<M: Family> Fitted for M {
    fn domain(&self) -> Domain {
        Model::domain(self)
    }

    fn title(&self, variables: &Variables) -> String {
        Family::title(self, variables)
    }

    fn arrays(&self) -> Arrays<'_> {
        Family::arrays(self)
    }

    fn network(&self, variables: &Variables) -> Network {
        Family::network(self, variables)
    }

    fn plot(&self, figure: Figure<'_>, variables: &Variables) -> String {
        <M as Family>::plot(figure, variables)
    }

    fn imputable(&self) -> Result<Option<&dyn Imputable>> {
        Ok(M::IMPUTER.map(|imputer| (imputer.view)(self)))
    }

    fn score(&self) -> Option<&dyn Score> {
        Family::score(self)
    }

    fn unnormalized(&self, rows: &Samples) -> Result<Vec<f64>> {
        Ok(self.log_densities(rows)?)
    }

    fn evaluate(
        &self,
        rows: &Samples,
        chains: Option<Chains>,
        run: &Run,
    ) -> Result<(Evaluation, (f64, &'static str))> {
        let size = Footprint::of(self, rows);
        let (many, variables) = (count(rows.len(), "row"), count(rows.columns(), "variable"));
        let normalizer = chains.map_or(0.0, |chains| {
            M::Support::draw_memory(self, &size, 0, 1.0, chains)
        });
        // Each row has its line's number.
        let held = size.model + size.workload.bytes() + 8.0 * rows.len() as f64;
        let bytes = held + size.log_densities() + normalizer.max(M::Support::loss_memory(&size));
        (run.memory).check(bytes, format!("evaluating {many} of {variables}"))?;
        let evaluation = Evaluation {
            log_densities: self.log_densities(rows)?,
            log_normalizer: chains
                .map_or(Ok(None), |chains| M::Support::normalizer(self, chains))?,
        };
        let loss = M::Support::loss(self, rows, &evaluation)?;
        Ok((evaluation, loss))
    }

    fn draw(&self, rows: usize, temperature: f64, chains: Chains) -> Result<Draws> {
        let bytes = Fitted::draw_memory(self, rows, temperature, chains);
        (chains.run.memory).check(bytes, format!("drawing {}", count(rows, "row")))?;
        M::Support::draw(self, rows, temperature, chains)
    }

    fn draw_memory(&self, rows: usize, temperature: f64, chains: Chains) -> f64 {
        let workload = Workload::new(Model::domain(self), rows, rayon::current_num_threads());
        let size = (self.fast_paths().footprint_for(&workload))
            .unwrap_or_else(|| Footprint::new(&workload, self.parameters().len() as f64));
        let starts = chains.starts.map_or(0.0, |rows| Workload::of(rows).bytes());
        // A tempered model is a copy.
        let models = (size.model + size.cache) * if temperature == 1.0 { 1.0 } else { 2.0 };
        models + starts + M::Support::draw_memory(self, &size, rows, temperature, chains)
    }
}
