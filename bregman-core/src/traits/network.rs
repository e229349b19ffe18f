use super::Model;

/// What the weight of a [`Network`]'s edge measures.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum EdgeScale {
    /// The log odds ratio of two binary columns, given the others.
    LogOddsRatio,
    /// The correlation of two real columns, given the others.
    PartialCorrelation,
    /// The coupling of two columns, times the standard deviation of each given an average row.
    ///
    /// It is the partial correlation of real columns, and is near that for others. With a nominal
    /// column it is a norm, and has no sign.
    Standardised,
}

/// A model with one weight for each pair of columns, which is 0 if they are not linked.
pub trait Network: Model {
    /// What the weights measure.
    fn edge_scale(&self) -> EdgeScale;

    /// The symmetric matrix of the weights, with zeros on its diagonal.
    fn edge_weights(&self) -> Vec<f64>;

    /// The parameters that the weight of columns i < j depends on, each with its derivative.
    ///
    /// A weight that has no sign has none.
    fn edge_gradient(&self, i: usize, j: usize) -> Vec<(usize, f64)>;
}
