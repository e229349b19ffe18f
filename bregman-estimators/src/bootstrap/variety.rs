//! Which columns lose their variety in a resample.

use bregman_core::Samples;
use bregman_core::shared::states;

/// How many different values each column has. Of real ones, no more than two are counted.
///
/// With `gaps`, the last state of a column and the largest real number are no values.
pub(super) fn values_seen(data: &Samples, gaps: bool) -> Vec<usize> {
    if data.domain().is_discrete() {
        let mut weights = states::weights(data).into_iter();
        let seen = |&levels: &usize| {
            let own: Vec<f64> = weights.by_ref().take(levels).collect();
            let values = &own[..levels - usize::from(gaps)];
            values.iter().filter(|&&weight| weight > 0.0).count()
        };
        return data.domain().levels().iter().map(seen).collect();
    }
    let seen = |column: usize| {
        let rows = data.rows().real_rows().zip(data.weights());
        let mut cells = (rows.filter(|(_, weight)| **weight > 0.0))
            .map(|(row, _)| row[column])
            .filter(|&cell| !gaps || cell < f64::MAX);
        let first = cells.next();
        first.map_or(0, |first| 1 + usize::from(cells.any(|cell| cell != first)))
    };
    (0..data.columns()).map(seen).collect()
}
