//! The outputs that `fit` and `show` share.

use std::fmt::Display;
use std::io::Write;
use std::path::PathBuf;

use bregman_io::{Message, Run, require};
use bregman_workflow::{Outcome, Result};

use crate::outputs::{Content, Destination, Outputs};
use crate::terminal::{Status, Terminal};

#[derive(Debug, clap::Args)]
pub struct ViewArgs {
    /// Write every non-zero pair, strongest first
    #[arg(long, value_name = "CSV")]
    edges: Option<PathBuf>,
    /// Draw the network, or a heat map if it has more than 80 variables
    #[arg(long, value_name = "SVG")]
    plot: Option<PathBuf>,
}

impl ViewArgs {
    pub fn add_to(&self, outputs: &mut Outputs) -> Result<Views> {
        Ok(Views {
            edges: outputs.add("--edges", &self.edges, Content::Table)?,
            plot: outputs.add("--plot", &self.plot, Content::Picture)?,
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
    /// Refuses these outputs, if any is asked for, of a result that has no edges.
    pub fn refuse_for(&self, result: impl Display) -> Result<()> {
        for (option, output) in [("edges", &self.edges), ("plot", &self.plot)] {
            require!(
                output.is_none(),
                (Message::option(option)) " needs a network, which the {result} model is not"
            );
        }
        Ok(())
    }

    /// Completes the outputs, then gives the fit's warnings and its summary.
    pub fn present(
        &self,
        outcome: &Outcome,
        mut outputs: Outputs,
        terminal: &Terminal,
        run: &Run,
    ) -> Result<Status> {
        if !outcome.family().is_network() {
            self.refuse_for(outcome.family())?;
        }
        let listing = outcome.listing(run)?;
        outputs.write(&self.edges, |sink| listing.write_edges(sink))?;
        outputs.write(&self.plot, |sink| sink.write_all(listing.plot().as_bytes()))?;
        outputs.commit()?;
        outcome.warn(run);
        terminal.report(&listing, run)
    }
}
