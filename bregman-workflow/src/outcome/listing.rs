//! A model's edges with all that is known of them, as a table, a picture or a summary.

use std::io::Write;

use bregman_io::output::{CsvWriter, Sink};
use bregman_io::wording::count;
use bregman_io::{Run, require};
use serde_json::Value;

use super::contacts::{ContactFormat, ContactOptions, Neighbours};
use super::pairs::LISTING_BYTES;
use super::presentation::write_layout;
use super::{Meta, Outcome, Presentation, summary};
use crate::Result;
use crate::edges::{Edge, Network, strongest};
use crate::plot::{self, Dots, Figure};
use crate::report::Summary;

/// The most edges in a plot of their intervals.
const EDGES_PLOTTED: usize = 100;

/// A table, a picture or a list that can be made of a network.
#[doc(hidden)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum View {
    Edges,
    Plot,
    EdgePlot,
    Nodes,
    NodePlot,
    Layout,
    Contacts(ContactFormat),
}

impl View {
    /// Each, with the name of the option that asks for it.
    pub const ALL: [(&str, Self); 9] = [
        ("edges", Self::Edges),
        ("plot", Self::Plot),
        ("edge_plot", Self::EdgePlot),
        ("nodes", Self::Nodes),
        ("node_plot", Self::NodePlot),
        ("layout", Self::Layout),
        ("plmc", Self::Contacts(ContactFormat::Plmc)),
        ("ccmpred", Self::Contacts(ContactFormat::Ccmpred)),
        ("casp_rr", Self::Contacts(ContactFormat::CaspRr)),
    ];
}

#[doc(hidden)]
pub struct Listing<'a> {
    pub(super) outcome: &'a Outcome,
    /// Without an alignment's neighbours.
    pub(super) network: Network,
    pub(super) neighbours: Neighbours,
    presentation: Presentation,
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
            let bytes = match &self.pairs {
                Some(kept) => kept.0.len() as f64 * LISTING_BYTES,
                None => pairs * if annotated { 320.0 } else { 96.0 },
            };
            run.memory.check(bytes, "listing the edges")?;
        }
        let mut network = match &self.pairs {
            Some(pairs) => pairs.network(&self.meta),
            None => self.fitted.network(&self.meta.variables),
        };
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
            presentation: Presentation {
                groups: self.meta.nodes.groups.clone(),
                positions: None,
            },
        })
    }
}

impl Listing<'_> {
    /// Writes a view, or says why this model has none.
    pub fn write(&self, view: View, sink: &mut Sink) -> Result<()> {
        let Meta {
            model, variables, ..
        } = &self.outcome.meta;
        require!(
            model.is_network(),
            "this needs a network, which the {model} model is not"
        );
        require!(
            self.network.knows_every_pair() || matches!(view, View::Edges | View::EdgePlot),
            "only the strongest pairs were kept, and all but " edges " and " edge_plot " need every one"
        );
        require!(
            variables.sites.is_none() || !matches!(view, View::Nodes | View::NodePlot | View::Layout),
            "only the network of a table has " nodes " and a " layout
        );
        let picture = match view {
            View::Edges => return self.write_edges(sink),
            View::Nodes => return self.write_nodes(sink),
            View::Layout => return write_layout(&self.figure(), sink),
            View::Contacts(format) => return self.write_contacts(format, sink),
            View::Plot => (self.outcome.fitted).plot(self.figure(), variables),
            View::EdgePlot => self.edge_plot(),
            View::NodePlot => self.node_plot()?,
        };
        Ok(sink.write_all(picture.as_bytes())?)
    }

    /// Writes every edge, strongest first.
    fn write_edges(&self, sink: &mut Sink) -> Result<()> {
        let (variables, network) = (&self.outcome.meta.variables, &self.network);
        let mut header = vec!["i", "j", "source", "target", "weight"];
        header.extend(network.columns.iter().map(|column| column.name));
        let mut csv = CsvWriter::of_fit(sink, header, self.outcome.converged())?;
        let names = Vec::from_iter(variables.names().iter().map(|name| csv.escape(name)));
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

    /// Takes these places, and these groups unless there are none.
    pub fn present(&mut self, presentation: Presentation) {
        if !presentation.groups.is_empty() {
            self.presentation.groups = presentation.groups;
        }
        self.presentation.positions = presentation.positions;
    }

    pub(super) fn groups(&self) -> &[String] {
        &self.presentation.groups
    }

    pub(super) fn title(&self) -> String {
        let Outcome { meta, fitted, .. } = self.outcome;
        let mut title = format!(
            "{}, by {}",
            fitted.title(&meta.variables),
            meta.report.method
        );
        if !meta.report.converged {
            title += ": NOT CONVERGED";
        }
        title
    }

    fn figure(&self) -> Figure<'_> {
        let meta = &self.outcome.meta;
        Figure {
            title: self.title(),
            quantity: meta.model.abilities().edges.unwrap_or_default(),
            rings: meta.nodes.predictability.clone(),
            ..self
                .presentation
                .figure(&self.network, meta.variables.names())
        }
    }

    /// The strongest edges with their intervals, as SVG.
    fn edge_plot(&self) -> String {
        let (meta, network) = (&self.outcome.meta, &self.network);
        let mut edges = network.strongest(EDGES_PLOTTED);
        edges.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        let kinds = [
            ("", "95% intervals"),
            ("bootstrap_", "95% bootstrap intervals"),
        ];
        let intervals = kinds.into_iter().find_map(|(prefix, words)| {
            let [lower, upper] =
                ["lower", "upper"].map(|end| network.values(&format!("{prefix}{end}")));
            Some(([lower?, upper?], words))
        });
        let name = |edge: &Edge| {
            let [source, target] =
                [edge.i, edge.j].map(|end| plot::shortened(&meta.variables.names()[end]));
            let sign = if network.is_signed([edge.i, edge.j]) {
                ""
            } else {
                " (no sign)"
            };
            format!("{source} – {target}{sign}")
        };
        let value = |edge: &Edge| {
            let ends = intervals.map(|(ends, _)| ends.map(|all| all[network.position(edge)]));
            let [lower, upper] = ends.unwrap_or([f64::NAN; 2]);
            [edge.weight, lower, upper]
        };
        let panel = Dots {
            heading: meta.model.abilities().edges.unwrap_or_default().into(),
            values: edges.iter().map(value).collect(),
        };
        let mut subtitle = count(network.edges.len(), "edge");
        if edges.len() < network.edges.len() {
            subtitle = format!("the strongest {} of {subtitle}", edges.len());
        }
        subtitle.extend(intervals.map(|(_, words)| format!(", with {words}")));
        plot::dots(
            &Vec::from_iter(edges.iter().map(name)),
            (&[], &[]),
            &[panel],
            [&self.title(), &subtitle],
        )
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
