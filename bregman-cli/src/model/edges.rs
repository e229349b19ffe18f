use std::cmp::Ordering;

use anyhow::Result;
use rayon::prelude::*;

use super::record::Meta;
use crate::output::{CsvWriter, Destination};

/// A pair of variables i < j, counted from 0.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Edge {
    pub i: usize,
    pub j: usize,
    pub weight: f64,
}

impl Edge {
    /// The non-zero entries among the weights of all pairs i < j of `n` variables, in row order.
    pub fn from_pairs(n: usize, weights: impl IntoIterator<Item = f64>) -> Vec<Self> {
        let pairs = (0..n).flat_map(|i| (i + 1..n).map(move |j| (i, j)));
        let edges = pairs
            .zip(weights)
            .map(|((i, j), weight)| Self { i, j, weight });
        edges.filter(|edge| edge.weight != 0.0).collect()
    }

    fn stronger_first(&self, other: &Self) -> Ordering {
        let by_size = other.weight.abs().total_cmp(&self.weight.abs());
        by_size.then((self.i, self.j).cmp(&(other.i, other.j)))
    }
}

/// Puts the `count` strongest edges first, in order, and returns them.
pub fn strongest(edges: &mut [Edge], count: usize) -> &[Edge] {
    let count = count.min(edges.len());
    if count < edges.len() {
        edges.select_nth_unstable_by(count, Edge::stronger_first);
    }
    edges[..count].par_sort_unstable_by(Edge::stronger_first);
    &edges[..count]
}

/// Writes the edges in the order given. Those of a failed fit are marked in a further column.
pub fn write(edges: &[Edge], meta: &Meta, output: &Destination) -> Result<()> {
    let names = meta.variables.names.iter();
    let names: Vec<_> = names.map(|name| CsvWriter::escape(name)).collect();
    let failed = !meta.report.converged;
    let mut header = vec!["i", "j", "source", "target", "weight"];
    header.extend(failed.then_some("converged"));
    output.write(|sink| {
        let mut csv = CsvWriter::new(sink, header)?;
        for edge in edges {
            csv.integer(edge.i + 1).integer(edge.j + 1);
            csv.escaped(&names[edge.i])
                .escaped(&names[edge.j])
                .number(edge.weight);
            if failed {
                csv.escaped("false");
            }
            csv.end_row()?;
        }
        Ok(())
    })
}
