use std::fmt::Debug;

use bregman_core::{Noise, RowBuffer, Rows, Samples, Stream, Workload};

use crate::Error;

/// What mixtures and EM need of a kind of distribution.
///
/// Scores and shares hold one value per component and row: all the rows of the first component,
/// then those of the second. Statistics hold [`statistics`](Self::statistics) numbers for each
/// component, in an order of the family's choosing.
pub trait Family: Noise + Clone + Debug {
    /// The parameters of several components, arranged to be evaluated together.
    type Stack: Clone + Debug + Send + Sync;
    /// A block of rows in a form that is worth keeping between iterations.
    type Packed: Send + Sync;

    /// The one distribution that fits all the data.
    fn fit_whole(data: &Samples) -> Result<Self, Error>;

    /// The number of sufficient statistics of a component, and its bytes in a mixture.
    fn sizes(workload: &Workload) -> (f64, f64);

    /// Arranges components, of which there is at least one.
    fn stack(components: &[Self]) -> Self::Stack;

    /// Prepares a block of rows.
    fn pack(rows: Rows<'_>) -> Self::Packed;

    /// Writes each component's log-density of each row.
    fn score(stack: &Self::Stack, rows: Rows<'_>, packed: &Self::Packed, scores: &mut [f64]);

    /// Draws each row from the component that its label names.
    fn draw_labelled(components: &[Self], labels: &[u8], rng: &mut Stream, rows: &mut RowBuffer);

    /// The number of sufficient statistics of a component.
    fn statistics(&self) -> usize;

    /// Adds the statistics of rows, of which each component takes the weight in `shares`.
    fn accumulate(
        components: &[Self],
        rows: Rows<'_>,
        packed: &Self::Packed,
        shares: &[f64],
        statistics: &mut [f64],
    );

    /// The components that best fit the statistics and each one's total share.
    fn maximise(whole: &Self, components: &[Self], counts: &[f64], statistics: &[f64])
    -> Vec<Self>;
}
