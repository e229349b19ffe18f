//! Pictures of a fitted model, as SVG.

mod canvas;
mod check;
mod figure;
mod geometry;
mod heat_map;
mod layout;
mod mutations;
mod network;

pub(crate) use check::draw as check;
pub use figure::{Figure, Link};
pub(crate) use mutations::Scan;

/// Past this many variables a drawn network is a tangle.
const MOST_NODES: usize = 80;

impl Figure<'_> {
    /// The network, or its heat map if it is large.
    pub fn svg(&self) -> String {
        if self.names.len() <= MOST_NODES {
            network::draw(self)
        } else {
            self.heat_map()
        }
    }

    /// The matrix of the weights, with the variables in their own order.
    pub fn heat_map(&self) -> String {
        heat_map::draw(self)
    }
}
