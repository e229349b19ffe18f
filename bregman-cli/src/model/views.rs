//! The outputs that `fit` and `show` share.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::fitted::Trained;
use super::{edges, summary};
use crate::context::{Context, Outcome};
use crate::output::{Destination, Destinations};

#[derive(Debug, clap::Args)]
pub struct ViewOptions {
    /// Write every non-zero pair, strongest first
    #[arg(long, value_name = "CSV")]
    edges: Option<PathBuf>,
}

impl ViewOptions {
    pub fn check(&self, destinations: &mut Destinations) -> Result<Views> {
        Ok(Views {
            edges: destinations.add_optional(&self.edges)?,
        })
    }
}

/// Outputs that are known to be writable.
#[derive(Debug)]
pub struct Views {
    edges: Option<Destination>,
}

impl Views {
    /// Writes the outputs, then the fit's warnings and its summary.
    pub fn present(&self, model: &Trained, context: &Context) -> Result<Outcome> {
        if let Some(output) = &self.edges {
            let is_network = model.fitted.edge_meaning().is_some();
            ensure!(
                is_network,
                "--edges: the {} model is not a network",
                model.meta.model
            );
            let mut all = model.fitted.edges();
            edges::write(edges::strongest(&mut all, usize::MAX), &model.meta, output)?;
        }
        let report = &model.meta.report;
        report
            .warnings
            .iter()
            .for_each(|warning| context.warn(warning));
        model.warn_unless_converged(context);
        context.report(|| summary::text(model), || summary::object(model))?;
        Ok(Outcome::from_converged(report.converged))
    }
}
