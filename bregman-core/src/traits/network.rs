use super::Model;

/// What the weight of a [`Network`]'s edge measures.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum EdgeScale {
    /// The log odds ratio of two binary columns, given the others.
    LogOddsRatio,
    /// The correlation of two real columns, given the others.
    PartialCorrelation,
}

/// A model with one signed weight for each pair of columns, which is 0 if they are not linked.
pub trait Network: Model {
    /// What the weights measure.
    fn edge_scale(&self) -> EdgeScale;

    /// The symmetric matrix of the weights, with zeros on its diagonal.
    fn edge_weights(&self) -> Vec<f64>;

    /// The parameters that the weight of columns i < j depends on, each with its derivative.
    fn edge_gradient(&self, i: usize, j: usize) -> Vec<(usize, f64)>;
}
