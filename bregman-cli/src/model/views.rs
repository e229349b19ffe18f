//! The outputs that `fit` and `show` share.

use std::fmt::Display;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::edges::{self, Annotations, Edge};
use super::summary;
use super::trained::Trained;
use crate::context::typed;
use crate::context::{Context, Outcome, UsageError};
use crate::outputs::{Content, Destination, Outputs};
use crate::plot::{Figure, Link};
use std::io::Write;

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
    pub fn check(&self, destinations: &mut Outputs) -> Result<Views> {
        let edges = destinations.add("--edges", &self.edges, Content::Table)?;
        let plot = destinations.add("--plot", &self.plot, Content::Picture)?;
        Ok(Views { edges, plot })
    }
}

/// Outputs that are known to be writable.
#[derive(Debug)]
pub struct Views {
    edges: Option<Destination>,
    plot: Option<Destination>,
}

impl Views {
    /// Refuses these outputs, if any is asked for, of a result that has no edges.
    pub fn refuse_for(&self, result: impl Display) -> Result<()> {
        for (option, output) in [("--edges", &self.edges), ("--plot", &self.plot)] {
            let refusal = format!("{option} needs a network, which the {result} model is not");
            ensure!(output.is_none(), UsageError(refusal));
        }
        Ok(())
    }

    /// Writes the outputs, then the fit's warnings and its summary.
    pub fn present(
        &self,
        model: &Trained,
        outputs: &mut Outputs,
        context: &Context,
    ) -> Result<Outcome> {
        let notes = &model.annotations()?;
        let meaning = model.fitted.edge_meaning();
        if meaning.is_none() {
            self.refuse_for(model.meta.model)?;
        }
        outputs.write(&self.edges, |sink| {
            let mut all = model.fitted.edges();
            edges::write(
                edges::strongest(&mut all, usize::MAX),
                notes,
                &model.meta,
                sink,
            )
            .map_err(typed)
        })?;
        outputs.write(&self.plot, |sink| {
            let svg = model
                .fitted
                .plot(figure(model, notes, meaning.unwrap_or_default()));
            sink.write_all(svg.as_bytes())
        })?;
        outputs.commit()?;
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
        names: model.meta.variables.names(),
        links: model.fitted.edges().iter().map(link).collect(),
    }
}
