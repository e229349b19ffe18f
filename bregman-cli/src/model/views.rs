//! The outputs that `fit` and `show` share.

use std::path::PathBuf;

use anyhow::{Context as _, Result};

use super::edges::{self, Annotations, Edge};
use super::fitted::Trained;
use super::summary;
use crate::context::{Context, Outcome};
use crate::output::{Destination, Destinations};
use crate::plot::{Figure, Link};

#[derive(Debug, clap::Args)]
pub struct ViewOptions {
    /// Write every non-zero pair, strongest first
    #[arg(long, value_name = "CSV")]
    edges: Option<PathBuf>,
    /// Draw the network, or a heat map if it has more than 80 variables
    #[arg(long, value_name = "SVG")]
    plot: Option<PathBuf>,
}

impl ViewOptions {
    pub fn check(&self, destinations: &mut Destinations) -> Result<Views> {
        Ok(Views {
            edges: destinations.add_optional(&self.edges)?,
            plot: destinations.add_optional(&self.plot)?,
        })
    }
}

/// Outputs that are known to be writable.
#[derive(Debug)]
pub struct Views {
    edges: Option<Destination>,
    plot: Option<Destination>,
}

impl Views {
    /// Writes the outputs, then the fit's warnings and its summary.
    pub fn present(&self, model: &Trained, context: &Context) -> Result<Outcome> {
        let notes = &model.annotations()?;
        let meaning = |option: &str| {
            let refusal = || format!("{option}: the {} model is not a network", model.meta.model);
            model.fitted.edge_meaning().with_context(refusal)
        };
        if let Some(output) = &self.edges {
            meaning("--edges")?;
            let mut all = model.fitted.edges();
            edges::write(
                edges::strongest(&mut all, usize::MAX),
                notes,
                &model.meta,
                output,
            )?;
        }
        if let Some(output) = &self.plot {
            let svg = model.fitted.plot(figure(model, notes, meaning("--plot")?));
            output.write(|sink| Ok(sink.write_all(svg.as_bytes())?))?;
        }
        let report = &model.meta.report;
        report
            .warnings
            .iter()
            .for_each(|warning| context.warn(warning));
        model.warn_unless_converged(context);
        context.report(
            || summary::text(model, notes),
            || summary::object(model, notes),
        )?;
        Ok(Outcome::from_converged(report.converged))
    }
}

fn figure<'a>(model: &'a Trained, notes: &Annotations, quantity: &'a str) -> Figure<'a> {
    let report = &model.meta.report;
    let mut title = format!("{}, by {}", model.fitted.title(), report.method);
    if !report.converged {
        title += ": NOT CONVERGED";
    }
    let link = |edge: &Edge| Link {
        ends: [edge.i, edge.j],
        weight: edge.weight,
        doubtful: notes.is_doubtful(edge),
    };
    Figure {
        title,
        quantity,
        doubt_legend: notes.doubt_legend,
        names: &model.meta.variables.names,
        links: model.fitted.edges().iter().map(link).collect(),
    }
}
