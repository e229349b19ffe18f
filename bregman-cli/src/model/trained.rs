use anyhow::{Result, ensure};

use super::edges::Annotations;
use super::errors::EdgeErrors;
use super::fitted::Fitted;
use super::record::{LOG_NORMALIZER, Meta};
use super::stability::Stability;
use crate::archive::Archive;
use crate::context::Context;
use crate::output::Sink;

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
        let variables = meta.variables.names().len();
        Ok(Self {
            errors: EdgeErrors::load(&mut archive, variables)?,
            stability: Stability::load(&mut archive, variables)?,
            meta,
            fitted,
        })
    }

    pub fn save(&self, sink: &mut Sink) -> Result<()> {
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
        Ok(arrays.save(sink, &self.meta)?)
    }

    /// The peak of showing its edges: the weights, two lists of edges, and their annotations.
    pub fn listing_bytes(&self) -> f64 {
        if !self.meta.model.is_network() {
            return 0.0;
        }
        let annotated = self.errors.is_some() || self.stability.is_some();
        let pairs = 0.5 * (self.meta.variables.names().len() as f64).powi(2);
        pairs * if annotated { 320.0 } else { 96.0 }
    }

    pub(super) fn annotations(&self) -> Result<Annotations> {
        let mut notes = Annotations::new(self.meta.variables.names().len());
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
