//! What a mixed table says before it is fitted: units, a start, and constant columns.

use bregman_core::{Preparation, Samples, Warning, check};

use super::shape::Shape;

/// The cells of one column that are present.
pub(super) struct Margin {
    /// The share of each state.
    pub shares: Vec<f64>,
    pub mean: f64,
    pub deviation: f64,
    pub varies: bool,
}

pub(super) fn margin(data: &Samples, column: usize) -> Margin {
    let all =
        (data.rows().real_rows().zip(data.weights())).map(|(row, &weight)| (row[column], weight));
    let cells = all.filter(|&(x, weight)| weight > 0.0 && x != f64::MAX);
    // Measured from one cell, a constant column has no deviation at all.
    let first = cells.clone().next().map_or(0.0, |cell| cell.0);
    let total: f64 = cells.clone().map(|cell| cell.1).sum();
    let (mut shares, mut mean) = (vec![0.0; data.domain().states(column)], first);
    for (x, weight) in cells.clone() {
        mean += weight / total * (x - first);
        if let Some(share) = shares.get_mut(x as usize) {
            *share += weight / total;
        }
    }
    let squares = cells
        .clone()
        .map(|(x, weight)| weight / total * (x - mean).powi(2));
    Margin {
        shares,
        mean,
        deviation: squares.sum::<f64>().sqrt(),
        varies: cells.clone().any(|cell| cell.0 != first),
    }
}

pub(super) fn prepare(shape: &Shape, parameters: &mut [f64], data: &Samples) -> Preparation {
    let cells = data.rows().reals();
    if let Err(error) = check::entries("cells", cells, "present", |x| x != f64::MAX) {
        return Preparation::refused(error);
    }
    let fresh = parameters.iter().all(|&parameter| parameter == 0.0);
    // Half a row, spread over the states, keeps the fields of unseen ones finite.
    let half_row = 0.5 / data.total_weight().max(data.len() as f64);
    let mut preparation = Preparation::default();
    for (at, (column, own)) in shape.columns.iter().zip(&shape.own).enumerate() {
        let Margin {
            shares,
            mean,
            deviation,
            varies,
        } = margin(data, at);
        if fresh || !varies {
            let alone = match column.is_real() {
                true => {
                    let precision = if varies {
                        (column.statistics[1] / deviation).powi(2)
                    } else {
                        1.0
                    };
                    vec![precision * column.statistic(0, mean), precision]
                }
                false => Vec::from_iter(
                    shares
                        .iter()
                        .map(|share| (share + half_row / shares.len() as f64).ln()),
                ),
            };
            column.project(&alone, &mut parameters[own.clone()]);
        }
        if !varies {
            preparation.fixed.extend(own.clone());
            for other in (0..shape.columns.len()).filter(|&other| other != at) {
                let block = shape.block(at.min(other), at.max(other));
                parameters[block.clone()].fill(0.0);
                preparation.fixed.extend(block);
            }
            (preparation.warnings).push(Warning::ConstantColumn { column: at });
        }
    }
    preparation
}
