//! A finished fit: how it is saved, opened and shown.

pub(crate) mod contacts;
mod errors;
mod listing;
pub(crate) mod nodes;
pub(crate) mod pairs;
pub(crate) mod presentation;
mod rows;
mod stability;
pub(crate) mod summary;

use std::any::Any;
use std::io::Write;
use std::path::Path;

use bregman_core::{Domain, Samples};
use bregman_io::archive::Archive;
use bregman_io::output::Sink;
use bregman_io::wording::quoted;
use bregman_io::{Run, Schema, Within, ensure, message};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::data::Variables;
use crate::families::{EdgesOnly, Family, Fitted, ModelName, Visitor};
use crate::report::{FitReport, LOG_NORMALIZER};
use crate::{Result, decomposition};
pub use errors::EdgeErrors;
pub use listing::{Listing, View};
use pairs::Pairs;
pub use presentation::Presentation;
pub use stability::Stability;

/// What `meta.json` says of a model. It holds no time or path, so the same fit gives the same file.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Meta {
    pub model: ModelName,
    #[serde(flatten)]
    pub variables: Variables,
    /// The options that applied, defaults included.
    pub options: Map<String, Value>,
    pub seed: u64,
    pub report: FitReport,
    #[serde(default, skip_serializing_if = "nodes::Nodes::is_empty")]
    pub nodes: nodes::Nodes,
}

/// A model with the record of its fit: the content of a model file.
pub struct Outcome {
    pub(crate) meta: Meta,
    pub(crate) fitted: Box<dyn Fitted>,
    pub(crate) typical_rows: Option<Samples>,
    /// The distinct sequences of an alignment's fit, with their weights.
    pub(crate) sequences: Option<Samples>,
    pub(crate) errors: Option<EdgeErrors>,
    pub(crate) stability: Option<Stability>,
    /// The edges, where they are not those of the model's parameters.
    pub(crate) pairs: Option<Pairs>,
}

// Front ends hand results between threads.
const _: fn(&Outcome) -> &(dyn Send + Sync) = |outcome| outcome;

struct Loading<'a>(&'a mut Archive, &'a Meta);

impl Visitor for Loading<'_> {
    type Output = Result<Box<dyn Fitted>>;

    fn visit<M: Family>(self) -> Self::Output {
        let Self(archive, meta) = self;
        Ok(Box::new(M::load(archive, &meta.variables, &meta.options)?))
    }
}

impl Outcome {
    pub(crate) fn new(meta: Meta, fitted: Box<dyn Fitted>) -> Self {
        Self {
            meta,
            fitted,
            typical_rows: None,
            sequences: None,
            errors: None,
            stability: None,
            pairs: None,
        }
    }

    /// Opens a model file.
    ///
    /// # Errors
    /// If it is damaged or inconsistent, holds no model, or needs a later release.
    pub fn open(path: &Path, run: &Run) -> Result<Self> {
        let archive = Archive::open(path, &run.memory)?;
        Ok(Self::from_archive(archive).within(path.display().to_string())?)
    }

    #[doc(hidden)]
    pub fn from_archive(mut archive: Archive) -> Result<Self> {
        let kind = archive.kind();
        ensure!(
            !decomposition::is_in(&archive),
            "it was written by `bregman {kind}`, and holds no model of rows; `bregman show` \
             describes it"
        );
        ensure!(
            kind.is_empty() || ModelName::ALL.iter().any(|model| model.to_string() == kind),
            "it holds a model of the family {}, which this release does not know; upgrade bregman",
            quoted(kind)
        );
        let meta: Meta = archive.meta()?;
        meta.variables.check()?;
        meta.nodes.check(meta.variables.schema.len())?;
        let pairs = Pairs::load(&mut archive, meta.variables.schema.len())?;
        let fitted = match pairs.is_some() && meta.options.contains_key("edges_only") {
            true => Box::new(EdgesOnly(meta.variables.states())),
            false => meta.model.accept(Loading(&mut archive, &meta))?,
        };
        if let Some(scalar) = archive.take_optional(LOG_NORMALIZER, &[])? {
            ensure!(
                meta.report.log_normalizer() == Some(scalar[0]),
                "the array {LOG_NORMALIZER} disagrees with meta.json"
            );
        }
        let variables = meta.variables.schema.len();
        Ok(Self {
            typical_rows: rows::load_typical(&mut archive, fitted.domain())?,
            sequences: rows::load_sequences(&mut archive, fitted.domain())?,
            errors: EdgeErrors::load(&mut archive, variables)?,
            stability: Stability::load(&mut archive, variables)?,
            pairs,
            meta,
            fitted,
        })
    }

    /// Writes the model file, a NumPy `.npz`.
    ///
    /// # Errors
    /// If the writer fails, or a parameter is not finite.
    pub fn save(&self, writer: &mut dyn Write) -> Result<()> {
        let mut arrays = self.fitted.arrays();
        if self.meta.options.contains_key("single_precision") {
            arrays.narrow();
        }
        if let Some(pairs) = &self.pairs {
            pairs.add_to(&mut arrays);
        }
        if let Some(value) = self.meta.report.log_normalizer() {
            arrays.add(LOG_NORMALIZER, &[], vec![value]);
        }
        if let Some(typical) = &self.typical_rows {
            rows::add_typical(typical, &mut arrays);
        }
        if let Some(sequences) = &self.sequences {
            rows::add_sequences(sequences, &mut arrays);
        }
        if let Some(errors) = &self.errors {
            errors.add_to(&mut arrays);
        }
        if let Some(stability) = &self.stability {
            stability.add_to(&mut arrays);
        }
        Ok(arrays.save(&mut Sink::new(writer, None), &self.meta)?)
    }

    /// The model, if it is of this type of [`bregman_models`].
    pub fn model<M: Any>(&self) -> Option<&M> {
        (&*self.fitted as &dyn Any).downcast_ref()
    }

    /// The names of the model's variables, and the labels of their states.
    pub fn schema(&self) -> &Schema {
        &self.meta.variables.schema
    }

    /// Whether the fit found an estimate.
    pub fn converged(&self) -> bool {
        self.meta.report.converged
    }

    #[doc(hidden)]
    pub fn family(&self) -> ModelName {
        self.meta.model
    }

    /// Gives the warnings of the fit.
    #[doc(hidden)]
    pub fn warn(&self, run: &Run) {
        (self.meta.report.warnings.iter()).for_each(|warning| run.warn(warning.as_str()));
        self.warn_unless_converged(run);
        self.warn_of_mismatch(run);
    }

    pub(crate) fn warn_of_mismatch(&self, run: &Run) {
        if let Some(mismatch) = &self.meta.report.mismatch {
            let advice = match self.fitted.domain() {
                Domain::Mixed(_) => message!(
                    "It describes each variable given the others, but for samples or likelihoods \
                     fit with " method="nce"
                ),
                domain if domain.is_discrete() => message!(
                    "It describes each variable given the others, but for samples or likelihoods \
                     fit with " method="likelihood"
                ),
                _ => message!("Try more " centres ", another " width " or another " method),
            };
            run.warn(message!(
                "the model is grossly unlike its data: {mismatch}. "(advice)
            ));
        }
    }

    pub(crate) fn warn_unless_converged(&self, run: &Run) {
        if !self.converged() {
            let status = &self.meta.report.status;
            run.warn(format!("the model is not an estimate; its fit is {status}"));
        }
    }
}
