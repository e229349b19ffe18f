//! How the user wants a network shown.

use bregman_io::Run;
use bregman_io::input::Input;
use bregman_io::output::{CsvWriter, Sink};
use bregman_io::table::{read_groups, read_positions};

use crate::Result;
use crate::edges::{Edge, Network};
use crate::plot::{Figure, Link};

/// The variables' groups and places, where they were given.
#[derive(Debug, Clone, Default)]
pub struct Presentation {
    pub(crate) groups: Vec<String>,
    pub(crate) positions: Option<Vec<[f64; 2]>>,
}

impl Presentation {
    /// Reads the file of each.
    pub fn read([groups, layout]: [Option<Input>; 2], names: &[String], run: &Run) -> Result<Self> {
        let groups = groups.map(|input| read_groups(input, names, run));
        Ok(Self {
            groups: groups.transpose()?.unwrap_or_default(),
            positions: layout
                .map(|input| read_positions(input, names, run))
                .transpose()?,
        })
    }

    /// The picture of a network, which has no title yet.
    pub(crate) fn figure<'a>(&'a self, network: &Network, names: &'a [String]) -> Figure<'a> {
        let ties = network.ties();
        let link = |edge: &Edge| Link {
            ends: [edge.i, edge.j],
            weight: ties[network.position(edge)],
            signed: network.is_signed([edge.i, edge.j]),
            doubtful: network.is_doubtful(edge),
        };
        Figure {
            doubt_legend: network.doubt_legend,
            names,
            links: network.edges.iter().map(link).collect(),
            groups: &self.groups,
            positions: self.positions.as_deref(),
            ..Figure::default()
        }
    }
}

/// Writes where a figure puts each variable, as [`Presentation::read`] takes it.
pub(crate) fn write_layout(figure: &Figure<'_>, sink: &mut Sink) -> Result<()> {
    let mut csv = CsvWriter::new(sink, ["name", "x", "y"])?;
    for (name, [x, y]) in figure.names.iter().zip(figure.layout()) {
        csv.text(name).number(x).number(y).end_row()?;
    }
    Ok(())
}
