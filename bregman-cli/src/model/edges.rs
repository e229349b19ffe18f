use std::cmp::Ordering;

use anyhow::Result;
use bregman_core::kernel::pairs;
use rayon::prelude::*;

use super::record::Meta;
use crate::output::{CsvWriter, Sink};

/// A pair of variables i < j, counted from 0.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Edge {
    pub i: usize,
    pub j: usize,
    pub weight: f64,
    /// What edges are ranked by.
    strength: f64,
}

impl Edge {
    /// The non-zero entries among the weights of all pairs i < j of `n` variables, in row order.
    pub fn from_pairs(n: usize, weights: impl IntoIterator<Item = f64>) -> Vec<Self> {
        let edges = pairs::all(n).zip(weights).map(|((i, j), weight)| Self {
            i,
            j,
            weight,
            strength: weight.abs(),
        });
        edges.filter(|edge| edge.weight != 0.0).collect()
    }

    /// An edge whose weight is a score, so that one below zero is the weakest.
    pub fn scored(i: usize, j: usize, weight: f64) -> Self {
        Self {
            i,
            j,
            weight,
            strength: weight,
        }
    }

    /// Its place among the pairs of `n` variables, in row order.
    pub fn position(&self, n: usize) -> usize {
        pairs::index(n, self.i, self.j)
    }

    fn stronger_first(&self, other: &Self) -> Ordering {
        let by_size = other.strength.total_cmp(&self.strength);
        by_size.then((self.i, self.j).cmp(&(other.i, other.j)))
    }
}

/// A number for each pair in row order, or NaN where there is none.
#[derive(Debug)]
pub struct Column {
    /// Its name in `--edges` and `--json`.
    pub name: &'static str,
    /// Its heading in the summary, if it is shown there.
    pub heading: Option<&'static str>,
    values: Vec<f64>,
}

/// What is known of the edges besides their weights.
#[derive(Debug, Default)]
pub struct Annotations {
    variables: usize,
    pub columns: Vec<Column>,
    /// Lines of the summary, each with its label.
    pub lines: Vec<(String, String)>,
    /// The words for an edge that the data leave in doubt.
    pub doubt_legend: &'static str,
    doubtful: Vec<bool>,
}

impl Annotations {
    pub fn new(variables: usize) -> Self {
        Self {
            variables,
            ..Self::default()
        }
    }

    pub fn add(&mut self, name: &'static str, heading: Option<&'static str>, values: Vec<f64>) {
        self.columns.push(Column {
            name,
            heading,
            values,
        });
    }

    /// Says for each pair in row order whether a plot should draw it pale.
    pub fn doubt(&mut self, legend: &'static str, doubtful: impl Iterator<Item = bool>) {
        (self.doubt_legend, self.doubtful) = (legend, doubtful.collect());
    }

    pub fn is_doubtful(&self, edge: &Edge) -> bool {
        self.doubtful.get(edge.position(self.variables)) == Some(&true)
    }

    /// Each column, with its number for this edge.
    pub fn of(&self, edge: &Edge) -> impl Iterator<Item = (&Column, f64)> {
        let position = edge.position(self.variables);
        (self.columns.iter()).map(move |column| (column, column.values[position]))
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

/// Writes the edges in the order given.
pub fn write(edges: &[Edge], notes: &Annotations, meta: &Meta, sink: &mut Sink) -> Result<()> {
    let names = meta.variables.names().iter();
    let names: Vec<_> = names.map(|name| CsvWriter::escape(name)).collect();
    let mut header = vec!["i", "j", "source", "target", "weight"];
    header.extend(notes.columns.iter().map(|column| column.name));
    let mut csv = CsvWriter::of_fit(sink, header, meta.report.converged)?;
    for edge in edges {
        csv.integer(meta.position(edge.i))
            .integer(meta.position(edge.j));
        csv.escaped(&names[edge.i])
            .escaped(&names[edge.j])
            .number(edge.weight);
        for (_, value) in notes.of(edge) {
            csv.number(value);
        }
        csv.end_row()?;
    }
    Ok(())
}
