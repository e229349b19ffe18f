//! Pictures of a fitted model, as SVG.

mod arrangement;
mod canvas;
mod check;
pub(crate) mod components;
mod dots;
mod figure;
mod geometry;
mod groups;
mod heat_map;
mod layout;
mod mutations;
mod network;
mod panel;

pub(crate) use canvas::shortened;
pub(crate) use check::draw as check;
pub(crate) use dots::{Dots, draw as dots};
pub use figure::{Figure, Link};
pub(crate) use mutations::Scan;
pub(crate) use network::side_by_side;

/// Past this many variables a drawn network is a tangle, unless it is sparse.
const MOST_NODES: usize = 80;
/// Past this many, no name could be read.
const MOST_SPARSE_NODES: usize = 1000;

impl Figure<'_> {
    /// The network, or its heat map if it is large and dense.
    pub fn svg(&self) -> String {
        let n = self.names.len();
        let is_sparse = self.drawable().count() <= arrangement::SPARSE * n;
        if n <= MOST_NODES || (n <= MOST_SPARSE_NODES && (is_sparse || self.positions.is_some())) {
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
