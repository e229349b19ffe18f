//! The outputs that `fit` and `show` share.

use std::fmt::Display;
use std::path::PathBuf;

use bregman_io::options::Options;
use bregman_io::{Message, Run, bad_usage};
use bregman_workflow::{ContactOptions, Outcome, Presentation, Result, View};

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
        // In the order of `View::ALL`.
        let destinations = [
            outputs.add("--edges", &self.edges, Content::Table)?,
            outputs.add("--plot", &self.plot, Content::Picture)?,
            outputs.add("--edge-plot", &self.edge_plot, Content::Picture)?,
            outputs.add("--nodes", &self.nodes, Content::Table)?,
            outputs.add("--node-plot", &self.node_plot, Content::Picture)?,
            self.looks.add_to(outputs)?,
            outputs.add("--plmc", &self.plmc, Content::Text)?,
            outputs.add("--ccmpred", &self.ccmpred, Content::Text)?,
            outputs.add("--casp-rr", &self.casp_rr, Content::Text)?,
        ];
        let of_tables = [
            ("nodes", &self.nodes),
            ("node_plot", &self.node_plot),
            ("groups", &self.looks.groups),
            ("layout", &self.looks.layout),
        ];
        Ok(Views {
            destinations,
            of_tables: of_tables
                .into_iter()
                .find_map(|(option, path)| path.as_ref().map(|_| option)),
            contacts: self.contacts.0.clone(),
        })
    }
}

/// Outputs that are known to be writable.
#[derive(Debug)]
pub struct Views {
    destinations: [Option<Destination>; View::ALL.len()],
    /// The first option given that only a table takes.
    of_tables: Option<&'static str>,
    contacts: ContactOptions,
}

impl Views {
    fn wanted(&self) -> impl Iterator<Item = (&'static str, View)> {
        let all = View::ALL.into_iter().zip(&self.destinations);
        all.filter_map(|(view, output)| output.as_ref().map(|_| view))
    }

    /// The options given that only the contacts of an alignment take.
    fn of_contacts(&self) -> impl Iterator<Item = &'static str> {
        let formats = self
            .wanted()
            .filter(|(_, view)| matches!(view, View::Contacts(_)));
        (formats.map(|format| format.0)).chain(self.contacts.given())
    }

    /// Refuses these outputs, if any is asked for, of a result that has no edges.
    pub fn refuse_for(&self, result: impl Display) -> Result<()> {
        let mut given = self
            .wanted()
            .map(|view| view.0)
            .chain(self.of_tables)
            .chain(self.contacts.given());
        match given.next().map(Message::option) {
            Some(option) => {
                Err(bad_usage!((option) " needs a network, which the {result} model is not").into())
            }
            None => Ok(()),
        }
    }

    pub fn is_any(&self) -> bool {
        self.wanted().next().is_some()
    }

    pub fn show_nodes(&self) -> bool {
        self.wanted()
            .any(|(_, view)| matches!(view, View::Nodes | View::NodePlot))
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
        for ((_, view), output) in View::ALL.into_iter().zip(&self.destinations) {
            outputs.write(output, |sink| listing.write(view, sink))?;
        }
        outputs.commit()?;
        outcome.warn(run);
        terminal.report(&listing, run)
    }
}
