use anyhow::{Result, ensure};
use bregman_core::{Model, Samples};
use bregman_models::{Draws, LogNormalizer};
use bregman_scores::Score;

use super::edges::{Annotations, Edge};
use super::errors::EdgeErrors;
use super::record::{LOG_NORMALIZER, Meta};
use super::rows::{self, Observations};
use super::stability::Stability;
use crate::archive::{Archive, Arrays};
use crate::context::Context;
use crate::input::Input;
use crate::output::Destination;
use crate::plot::Figure;
use crate::table::{TableOptions, Variables};
use crate::wording::count;

/// A fitted model of any family, as the commands see it.
pub trait Fitted {
    /// What the summary calls the model.
    fn title(&self) -> String;

    /// The arrays of its file.
    fn arrays(&self) -> Arrays<'_>;

    /// What an edge's weight is, or `None` if the model is not a network.
    fn edge_meaning(&self) -> Option<&'static str>;

    /// The non-zero pairs i < j, in any order.
    fn edges(&self) -> Vec<Edge>;

    /// Adds what else the model knows of its edges.
    fn annotate(&self, _notes: &mut Annotations) {}

    /// The SVG of `--plot`.
    fn plot(&self, figure: Figure<'_>) -> String {
        figure.svg()
    }

    fn evaluate(&self, data: &Samples, context: &Context) -> Result<Evaluation>;

    fn sample(&self, rows: usize, context: &Context) -> Result<Draws>;

    /// Its score tensors, if it is smooth on all of space.
    fn score(&self) -> Option<&dyn Score> {
        None
    }

    /// Reads the data to evaluate.
    fn read(
        &self,
        input: Input,
        variables: &Variables,
        options: &TableOptions,
        context: &Context,
    ) -> Result<Observations> {
        Observations::from_table(input, variables, options, context)
    }

    /// Writes rows that were drawn.
    fn write_rows(
        &self,
        rows: &Samples,
        variables: &Variables,
        output: &Destination,
    ) -> Result<()> {
        rows::write_table(rows, variables, output)
    }
}

/// A model's score on some data.
#[derive(Debug)]
pub struct Evaluation {
    /// The mean, per unit of row weight, of a loss that needs no normaliser.
    pub loss: f64,
    pub loss_name: &'static str,
    /// Each row's, not normalised.
    pub log_densities: Vec<f64>,
    pub log_normalizer: Option<LogNormalizer>,
}

impl Evaluation {
    /// Refuses to score `data` if that is past the limit, with this many vectors of parameters.
    pub fn check_memory(
        model: &impl Model,
        vectors: f64,
        data: &Samples,
        context: &Context,
    ) -> Result<()> {
        // States are copied, in the search for equal rows.
        let row = match data.domain().is_discrete() {
            true => 2 * data.columns() + 100,
            false => 8 * data.columns() + 40,
        };
        let bytes =
            8.0 * vectors * model.parameters().len() as f64 + data.len() as f64 * row as f64;
        let (rows, variables) = (count(data.len(), "row"), count(data.columns(), "variable"));
        (context.memory).check(bytes, format_args!("evaluating {rows} of {variables}"))
    }

    pub fn warn_if_unreliable(log_normalizer: Option<LogNormalizer>, context: &Context) {
        if let Some(normalizer) = log_normalizer.filter(|found| !found.is_reliable()) {
            context.warn(format_args!(
                "ln Z is poorly estimated (standard error {:.2}), so the log-likelihood is \
                 probably too high; compare models by the loss instead",
                normalizer.standard_error
            ));
        }
    }
}

/// A model with the record of its fit: the content of a model file.
pub struct Trained {
    pub meta: Meta,
    pub fitted: Box<dyn Fitted>,
    pub errors: Option<EdgeErrors>,
    pub stability: Option<Stability>,
}

impl Trained {
    pub fn new(meta: Meta, fitted: Box<dyn Fitted>) -> Self {
        Self {
            meta,
            fitted,
            errors: None,
            stability: None,
        }
    }

    /// Adds the arrays that any family may have to a model that was taken from `archive`.
    pub fn load(mut archive: Archive, meta: Meta, fitted: Box<dyn Fitted>) -> Result<Self> {
        if let Some(scalar) = archive.take_optional(LOG_NORMALIZER, &[])? {
            ensure!(
                meta.report.log_normalizer() == Some(scalar[0]),
                "the array {LOG_NORMALIZER} disagrees with meta.json"
            );
        }
        let variables = meta.variables.names.len();
        Ok(Self {
            errors: EdgeErrors::load(&mut archive, variables)?,
            stability: Stability::load(&mut archive, variables)?,
            meta,
            fitted,
        })
    }

    pub fn save(&self, output: &Destination) -> Result<()> {
        let mut arrays = self.fitted.arrays();
        if let Some(value) = self.meta.report.log_normalizer() {
            arrays.add(LOG_NORMALIZER, &[], vec![value]);
        }
        if let Some(errors) = &self.errors {
            errors.add_to(&mut arrays);
        }
        if let Some(stability) = &self.stability {
            stability.add_to(&mut arrays);
        }
        arrays.save(output, &self.meta)
    }

    /// The peak of showing its edges: the weights, two lists of edges, and their annotations.
    pub fn listing_bytes(&self) -> f64 {
        if !self.meta.model.is_network() {
            return 0.0;
        }
        let annotated = self.errors.is_some() || self.stability.is_some();
        let pairs = 0.5 * (self.meta.variables.names.len() as f64).powi(2);
        pairs * if annotated { 320.0 } else { 96.0 }
    }

    pub(super) fn annotations(&self) -> Result<Annotations> {
        let mut notes = Annotations::new(self.meta.variables.names.len());
        self.fitted.annotate(&mut notes);
        if let Some(errors) = &self.errors {
            errors.annotate(&self.fitted.edges(), &mut notes)?;
        }
        if let Some(stability) = &self.stability {
            stability.annotate(&mut notes);
        }
        Ok(notes)
    }

    pub fn warn_unless_converged(&self, context: &Context) {
        let report = &self.meta.report;
        if !report.converged {
            context.warn(format_args!(
                "the model is not an estimate; its fit is {}",
                report.status
            ));
        }
    }
}
