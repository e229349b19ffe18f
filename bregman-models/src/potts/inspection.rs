//! What a categorical table says before it is fitted: a start, constant columns, and empty cells.

use bregman_core::{Preparation, Samples, Warning};

use super::density;
use super::shape::Shape;

pub(super) fn prepare(
    shape: &Shape,
    parameters: &mut [f64],
    data: &Samples,
    penalised: bool,
) -> Preparation {
    let shares = density::frequencies(data);
    let varies = varying(shape, &shares);
    // Half a row, spread over the unseen states, keeps their fields finite.
    let half_row = 0.5 / data.total_weight().max(data.len() as f64);
    let fresh = parameters.iter().all(|&parameter| parameter == 0.0);
    let mut preparation = Preparation::default();
    for column in (0..shape.sites()).filter(|&column| fresh || !varies[column]) {
        let shares = &shares[shape.field(column)];
        let unseen = shares.iter().filter(|&&share| share == 0.0).count() as f64;
        let field = &mut parameters[shape.field(column)];
        for (entry, &share) in field.iter_mut().zip(shares) {
            *entry = if share > 0.0 {
                share
            } else {
                half_row / unseen
            }
            .ln();
        }
        let mean = field.iter().sum::<f64>() / field.len() as f64;
        field.iter_mut().for_each(|entry| *entry -= mean);
        if !varies[column] {
            preparation.fixed.extend(shape.field(column));
            let warning = Warning::ConstantColumn { column };
            preparation.warnings.push(warning);
        }
    }
    for (i, j) in shape.pairs().filter(|&(i, j)| !(varies[i] && varies[j])) {
        parameters[shape.block(i, j)].fill(0.0);
        preparation.fixed.extend(shape.block(i, j));
    }
    if !penalised && let Some(warning) = empty_cell(shape, data, &varies) {
        preparation.no_finite_estimate = true;
        preparation.warnings.push(warning);
    }
    preparation
}

/// Whether each site shows more than one state, from the frequencies of the features.
pub(super) fn varying(shape: &Shape, frequencies: &[f64]) -> Vec<bool> {
    let seen = |site| frequencies[shape.field(site)].iter().filter(|&&f| f > 0.0);
    (0..shape.sites())
        .map(|site| seen(site).count() > 1)
        .collect()
}

/// Finds the pairs of varying columns whose table has an empty cell.
fn empty_cell(shape: &Shape, data: &Samples, varies: &[bool]) -> Option<Warning> {
    let shares = density::pair_frequencies(shape, data);
    let mut empty = shape
        .pairs()
        .filter(|&(i, j)| varies[i] && varies[j] && shares[shape.block(i, j)].contains(&0.0));
    Some(Warning::EmptyCell {
        columns: empty.next()?,
        pairs: 1 + empty.count(),
    })
}
