//! The outputs that `fit` and `show` share.

use std::fmt::Display;
use std::io::Write;
use std::path::PathBuf;

use bregman_io::options::Options;
use bregman_io::{Message, Run, bad_usage};
use bregman_workflow::{ContactFormat, ContactOptions, Outcome, Presentation, Result};

use super::looks::LookArgs;
use crate::flags::Flags;
use crate::outputs::{Content, Destination, Outputs};
use crate::terminal::{Status, Terminal};

#[derive(Debug, clap::Args)]
pub struct ViewArgs {
    /// Write every non-zero pair, strongest first
    #[arg(long, value_name = "CSV")]
    edges: Option<PathBuf>,
    /// Write each variable's strength, expected influence and predictability
    #[arg(long, value_name = "CSV")]
    nodes: Option<PathBuf>,
    /// Draw the network, or a heat map if it is dense and has more than 80 variables
    #[arg(long, value_name = "SVG")]
    plot: Option<PathBuf>,
    /// Draw the strongest edges' weights and intervals
    #[arg(long, value_name = "SVG")]
    edge_plot: Option<PathBuf>,
    /// Draw the variables' centralities and intervals
    #[arg(long, value_name = "SVG")]
    node_plot: Option<PathBuf>,
    #[command(flatten)]
    pub looks: LookArgs,
    #[command(flatten)]
    contacts: Flags<ContactOptions>,
    /// Write the score of every pair, as plmc -c does
    #[arg(long, value_name = "FILE", help_heading = "Contacts")]
    plmc: Option<PathBuf>,
    /// Write the matrix of scores, as CCMpred does
    #[arg(long, value_name = "FILE", help_heading = "Contacts")]
    ccmpred: Option<PathBuf>,
    /// Write the contacts in CASP's RR format
    #[arg(long, value_name = "FILE", help_heading = "Contacts")]
    casp_rr: Option<PathBuf>,
}

impl ViewArgs {
    pub fn add_to(&self, outputs: &mut Outputs) -> Result<Views> {
        let of_tables = [
            ("nodes", &self.nodes),
            ("node_plot", &self.node_plot),
            ("groups", &self.looks.groups),
            ("layout", &self.looks.layout),
        ];
        Ok(Views {
            of_tables: of_tables
                .into_iter()
                .find_map(|(option, path)| path.as_ref().map(|_| option)),
            nodes: outputs.add("--nodes", &self.nodes, Content::Table)?,
            edge_plot: outputs.add("--edge-plot", &self.edge_plot, Content::Picture)?,
            node_plot: outputs.add("--node-plot", &self.node_plot, Content::Picture)?,
            layout: self.looks.add_to(outputs)?,
            edges: outputs.add("--edges", &self.edges, Content::Table)?,
            plot: outputs.add("--plot", &self.plot, Content::Picture)?,
            contacts: self.contacts.0.clone(),
            formats: [
                (
                    "plmc",
                    ContactFormat::Plmc,
                    outputs.add("--plmc", &self.plmc, Content::Text)?,
                ),
                (
                    "ccmpred",
                    ContactFormat::Ccmpred,
                    outputs.add("--ccmpred", &self.ccmpred, Content::Text)?,
                ),
                (
                    "casp_rr",
                    ContactFormat::CaspRr,
                    outputs.add("--casp-rr", &self.casp_rr, Content::Text)?,
                ),
            ],
        })
    }
}

/// Outputs that are known to be writable.
#[derive(Debug)]
pub struct Views {
    edges: Option<Destination>,
    nodes: Option<Destination>,
    plot: Option<Destination>,
    edge_plot: Option<Destination>,
    node_plot: Option<Destination>,
    layout: Option<Destination>,
    /// The first option given that only a table takes.
    of_tables: Option<&'static str>,
    contacts: ContactOptions,
    formats: [(&'static str, ContactFormat, Option<Destination>); 3],
}

impl Views {
    /// The options given that only the contacts of an alignment take.
    fn of_contacts(&self) -> impl Iterator<Item = &'static str> {
        let formats = self.formats.iter().filter(|(.., output)| output.is_some());
        (formats.map(|format| format.0)).chain(self.contacts.given())
    }

    /// Refuses these outputs, if any is asked for, of a result that has no edges.
    pub fn refuse_for(&self, result: impl Display) -> Result<()> {
        let outputs = [
            ("edges", &self.edges),
            ("plot", &self.plot),
            ("edge_plot", &self.edge_plot),
        ]
        .into_iter();
        let given = outputs.filter_map(|(option, output)| output.as_ref().map(|_| option));
        match given
            .chain(self.of_tables)
            .chain(self.of_contacts())
            .next()
            .map(Message::option)
        {
            Some(option) => {
                Err(bad_usage!((option) " needs a network, which the {result} model is not").into())
            }
            None => Ok(()),
        }
    }

    pub fn show_nodes(&self) -> bool {
        self.nodes.is_some() || self.node_plot.is_some()
    }

    /// Refuses those that need a table.
    pub fn refuse_for_alignment(&self) -> Result<()> {
        match self.of_tables.map(Message::option) {
            Some(option) => {
                Err(bad_usage!((option) " applies to tables, and the data is an alignment").into())
            }
            None => Ok(()),
        }
    }

    /// Refuses those that need an alignment.
    pub fn refuse_for_table(&self) -> Result<()> {
        match self.of_contacts().next().map(Message::option) {
            Some(option) => {
                Err(bad_usage!((option) " applies to alignments, and the data is a table").into())
            }
            None => Ok(()),
        }
    }

    /// Completes the outputs, then gives the fit's warnings and its summary.
    pub fn present(
        &self,
        (outcome, presentation): (&Outcome, Presentation),
        mut outputs: Outputs,
        terminal: &Terminal,
        run: &Run,
    ) -> Result<Status> {
        if !outcome.family().is_network() {
            self.refuse_for(outcome.family())?;
        }
        let mut listing = outcome.listing_with(&self.contacts, run)?;
        listing.present(presentation);
        if self.show_nodes() {
            listing.note_unpredicted(run);
        }
        for (_, format, output) in &self.formats {
            outputs.write(output, |sink| listing.write_contacts(*format, sink))?;
        }
        outputs.write(&self.edges, |sink| listing.write_edges(sink))?;
        outputs.write(&self.plot, |sink| sink.write_all(listing.plot().as_bytes()))?;
        outputs.write(&self.edge_plot, |sink| {
            sink.write_all(listing.edge_plot().as_bytes())
        })?;
        outputs.write(&self.nodes, |sink| listing.write_nodes(sink))?;
        outputs.write(&self.node_plot, |sink| -> Result<()> {
            Ok(sink.write_all(listing.node_plot()?.as_bytes())?)
        })?;
        outputs.write(&self.layout, |sink| listing.write_layout(sink))?;
        outputs.commit()?;
        outcome.warn(run);
        terminal.report(&listing, run)
    }
}
