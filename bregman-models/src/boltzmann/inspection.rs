//! What a binary table says before it is fitted: a start, constant columns, and empty cells.

use bregman_core::kernel::pairs;
use bregman_core::shared::states;
use bregman_core::{Preparation, Samples, Warning};

use super::density;

pub(super) fn prepare(parameters: &mut [f64], data: &Samples, penalised: bool) -> Preparation {
    let n = data.columns();
    let (zeros, ones) = states::zeros_and_ones(data);
    let varies: Vec<bool> = (0..n).map(|i| zeros[i] > 0.0 && ones[i] > 0.0).collect();
    let fresh = parameters.iter().all(|&parameter| parameter == 0.0);
    let mut preparation = Preparation::default();
    for column in 0..n {
        if varies[column] {
            if fresh {
                parameters[column] = ones[column].ln() - zeros[column].ln();
            }
            continue;
        }
        // Half a row in the unseen state keeps the field finite.
        let rows = data.total_weight().max(data.len() as f64);
        parameters[column] = (2.0 * rows + 1.0)
            .ln()
            .copysign(ones[column] - zeros[column]);
        preparation.fixed.push(column);
        for other in (0..n).filter(|&other| other != column) {
            let coupling = n + pairs::index(n, column.min(other), column.max(other));
            parameters[coupling] = 0.0;
            preparation.fixed.push(coupling);
        }
        preparation
            .warnings
            .push(Warning::ConstantColumn { column });
    }
    if !penalised && let Some(warning) = empty_cell(data, &varies) {
        preparation.no_finite_estimate = true;
        preparation.warnings.push(warning);
    }
    preparation
}

/// Finds the pairs of varying columns whose 2×2 table has an empty cell.
fn empty_cell(data: &Samples, varies: &[bool]) -> Option<Warning> {
    // Whole counts are summed exactly, where weights would leave rounding in an empty cell.
    let present: Vec<f64> = data
        .weights()
        .iter()
        .map(|&weight| f64::from(weight > 0.0))
        .collect();
    let rows: f64 = present.iter().sum();
    let counts = density::feature_sums(data, &present);
    let (ones, both) = counts.split_at(varies.len());
    let mut empty = pairs::all(varies.len())
        .zip(both)
        .filter(|&((i, j), &both)| {
            let cells = [
                both,
                ones[i] - both,
                ones[j] - both,
                rows - ones[i] - ones[j] + both,
            ];
            varies[i] && varies[j] && cells.contains(&0.0)
        });
    let (columns, _) = empty.next()?;
    Some(Warning::EmptyCell {
        columns,
        pairs: 1 + empty.count(),
    })
}
