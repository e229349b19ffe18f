//! The edges of a network.

use std::cmp::Ordering;

use bregman_core::kernel::pairs;
use rayon::prelude::*;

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
    /// An edge whose weight is a score, so that one below zero is the weakest.
    pub fn scored(i: usize, j: usize, weight: f64) -> Self {
        Self {
            i,
            j,
            weight,
            strength: weight,
        }
    }

    fn stronger_first(&self, other: &Self) -> Ordering {
        let by_size = other.strength.total_cmp(&self.strength);
        by_size.then((self.i, self.j).cmp(&(other.i, other.j)))
    }
}

/// The column of a block's norm, where the weight is a score that is made from it.
pub const NORM: &str = "norm";

/// A number for each pair in row order, or NaN where there is none.
#[derive(Debug)]
pub struct Column {
    /// Its name in the table of edges and in JSON.
    pub name: &'static str,
    /// Its heading in the summary, if it is shown there.
    pub heading: Option<&'static str>,
    values: Vec<f64>,
}

/// The non-zero edges of a model, with what is known of them besides their weights.
#[derive(Debug, Default)]
pub struct Network {
    variables: usize,
    /// In row order.
    pub edges: Vec<Edge>,
    pub columns: Vec<Column>,
    /// Whether each variable's edges have no sign. It is empty if all have one.
    pub nominal: Vec<bool>,
    /// Lines of the summary, each with its label.
    pub lines: Vec<(String, String)>,
    /// The words for an edge that the data leave in doubt.
    pub doubt_legend: &'static str,
    doubtful: Vec<bool>,
    /// The pairs that the columns cover, if the others are unknown.
    known: Option<Vec<(u32, u32)>>,
}

impl Network {
    pub fn new(variables: usize, edges: Vec<Edge>) -> Self {
        Self {
            variables,
            edges,
            ..Self::default()
        }
    }

    /// From the signed weights of all pairs i < j of `n` variables, in row order.
    pub fn from_pairs(n: usize, weights: impl IntoIterator<Item = f64>) -> Self {
        let edges = pairs::all(n).zip(weights).map(|((i, j), weight)| Edge {
            i,
            j,
            weight,
            strength: weight.abs(),
        });
        Self::new(n, edges.filter(|edge| edge.weight != 0.0).collect())
    }

    /// From a symmetric matrix of signed weights.
    pub fn from_matrix(weights: &[f64]) -> Self {
        Self::from_pairs(weights.len().isqrt(), above_diagonal(weights))
    }

    /// The weight of every pair in row order, zeros included.
    pub fn weights(&self) -> Vec<f64> {
        let mut weights = vec![0.0; self.variables * self.variables.saturating_sub(1) / 2];
        (self.edges.iter()).for_each(|edge| weights[self.position(edge)] = edge.weight);
        weights
    }

    /// The same, as they are drawn and summed. A table's blocks have their norms, since a corrected
    /// score below zero is a weak edge, and would pass for a strong one.
    pub fn ties(&self) -> Vec<f64> {
        let norms = self.values(NORM).filter(|_| !self.nominal.is_empty());
        norms.map_or_else(|| self.weights(), <[f64]>::to_vec)
    }

    /// The numbers of a column, if there is one of this name.
    pub fn values(&self, name: &str) -> Option<&[f64]> {
        let column = self.columns.iter().find(|column| column.name == name);
        column.map(|column| &column.values[..])
    }

    pub fn variables(&self) -> usize {
        self.variables
    }

    pub fn is_signed(&self, ends: [usize; 2]) -> bool {
        ends.iter().all(|&end| self.nominal.get(end) != Some(&true))
    }

    /// The `count` strongest edges, in order.
    pub fn strongest(&self, count: usize) -> Vec<Edge> {
        strongest(self.edges.clone(), count)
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
        self.doubtful.get(self.position(edge)) == Some(&true)
    }

    /// Each column, with its number for this edge.
    pub fn of(&self, edge: &Edge) -> impl Iterator<Item = (&Column, f64)> + use<'_> {
        let position = self.position(edge);
        (self.columns.iter()).map(move |column| (column, column.values[position]))
    }

    pub fn position(&self, edge: &Edge) -> usize {
        match &self.known {
            Some(known) => known.partition_point(|&pair| pair < (edge.i as u32, edge.j as u32)),
            None => pairs::index(self.variables, edge.i, edge.j),
        }
    }

    /// Makes the columns cover the present edges alone. Nothing may then ask for every pair.
    pub fn know_only_edges(&mut self) {
        self.known = Some(
            self.edges
                .iter()
                .map(|edge| (edge.i as u32, edge.j as u32))
                .collect(),
        );
    }

    pub fn knows_every_pair(&self) -> bool {
        self.known.is_none()
    }
}

/// The `count` strongest of some edges, in order.
pub fn strongest(mut edges: Vec<Edge>, count: usize) -> Vec<Edge> {
    if count < edges.len() {
        edges.select_nth_unstable_by(count, Edge::stronger_first);
        edges.truncate(count);
    }
    edges.par_sort_unstable_by(Edge::stronger_first);
    edges
}

/// The entries of a square matrix for the pairs i < j, in row order.
pub fn above_diagonal(matrix: &[f64]) -> impl Iterator<Item = f64> {
    let n = matrix.len().isqrt();
    pairs::all(n).map(move |(i, j)| matrix[i * n + j])
}

/// The symmetric n×n matrix with these entries for the pairs i < j, and a zero diagonal.
pub fn symmetric(n: usize, values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut matrix = vec![0.0; n * n];
    for ((i, j), value) in pairs::all(n).zip(values) {
        (matrix[i * n + j], matrix[j * n + i]) = (value, value);
    }
    matrix
}
