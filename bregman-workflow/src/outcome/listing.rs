//! A model's edges with all that is known of them, as a table, a picture or a summary.

use bregman_io::Run;
use bregman_io::output::{CsvWriter, Sink};
use serde_json::Value;

use super::contacts::{ContactOptions, Neighbours};
use super::{Outcome, summary};
use crate::Result;
use crate::edges::{Edge, Network, strongest};
use crate::plot::{Figure, Link};
use crate::report::Summary;

pub struct Listing<'a> {
    pub(super) outcome: &'a Outcome,
    /// Without an alignment's neighbours.
    pub(super) network: Network,
    pub(super) neighbours: Neighbours,
}

impl Outcome {
    #[doc(hidden)]
    pub fn listing(&self, run: &Run) -> Result<Listing<'_>> {
        self.listing_with(&ContactOptions::default(), run)
    }

    #[doc(hidden)]
    pub fn listing_with(&self, options: &ContactOptions, run: &Run) -> Result<Listing<'_>> {
        if self.meta.model.is_network() {
            // The weights, two lists of edges, and their annotations.
            let annotated = self.errors.is_some() || self.stability.is_some();
            let pairs = 0.5 * (self.schema().len() as f64).powi(2);
            let bytes = pairs * if annotated { 320.0 } else { 96.0 };
            run.memory.check(bytes, "listing the edges")?;
        }
        let mut network = self.fitted.network(&self.meta.variables);
        if let Some(errors) = &self.errors {
            errors.annotate(&self.fitted.domain(), &mut network)?;
        }
        if let Some(stability) = &self.stability {
            stability.annotate(&mut network);
        }
        Ok(Listing {
            outcome: self,
            neighbours: Neighbours::set_apart(&mut network, &self.meta, options)?,
            network,
        })
    }
}

impl Listing<'_> {
    /// Writes every edge, strongest first.
    pub fn write_edges(&self, sink: &mut Sink) -> Result<()> {
        let (variables, network) = (&self.outcome.meta.variables, &self.network);
        let names = Vec::from_iter(variables.names().iter().map(|name| CsvWriter::escape(name)));
        let mut header = vec!["i", "j", "source", "target", "weight"];
        header.extend(network.columns.iter().map(|column| column.name));
        let mut csv = CsvWriter::of_fit(sink, header, self.outcome.converged())?;
        for edge in &strongest(
            [&network.edges, self.neighbours.tabled()].concat(),
            usize::MAX,
        ) {
            csv.integer(variables.position(edge.i))
                .integer(variables.position(edge.j));
            csv.escaped(&names[edge.i])
                .escaped(&names[edge.j])
                .number(edge.weight);
            for (_, value) in network.of(edge) {
                csv.number(value);
            }
            csv.end_row()?;
        }
        Ok(())
    }

    /// The network as SVG.
    pub fn plot(&self) -> String {
        let (Outcome { meta, fitted, .. }, network) = (self.outcome, &self.network);
        let mut title = format!(
            "{}, by {}",
            fitted.title(&meta.variables),
            meta.report.method
        );
        if !meta.report.converged {
            title += ": NOT CONVERGED";
        }
        let link = |edge: &Edge| Link {
            ends: [edge.i, edge.j],
            weight: edge.weight,
            doubtful: network.is_doubtful(edge),
        };
        let figure = Figure {
            title,
            quantity: meta.model.abilities().edges.unwrap_or_default(),
            doubt_legend: network.doubt_legend,
            names: meta.variables.names(),
            links: network.edges.iter().map(link).collect(),
        };
        fitted.plot(figure, network, &meta.variables)
    }
}

impl Summary for Listing<'_> {
    fn text(&self) -> String {
        summary::text(self.outcome, &self.network)
    }

    fn object(&self) -> Value {
        let mut object = summary::object(self.outcome, &self.network);
        if let Some(separation) = self.neighbours.separation {
            object["min_separation"] = separation.into();
            object["edges"] = (self.network.edges.len() + self.neighbours.tabled().len()).into();
        }
        object
    }

    fn is_sound(&self) -> bool {
        self.outcome.converged()
    }
}
