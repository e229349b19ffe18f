//! The products of a block of rows with a table that has a line for each feature.

use bregman_core::kernel::elementary::vectorised;
use bregman_core::kernel::float::Float;

use super::lists::{Block, Line, PANEL, gather};
use crate::potts::shape::Shape;

#[inline(always)]
fn subtract<T: Float>(line: &mut Line<T>, terms: &Line<T>) {
    for (cell, &term) in line.iter_mut().zip(terms) {
        *cell = *cell - term;
    }
}

/// Writes the logits of each row, and zeros for the rows that pad the last group.
///
/// Features that have no line in the table add nothing.
pub fn forward<T: Float>(block: &Block, table: &[Line<T>], logits: &mut [Line<T>]) {
    let (logits, padding) = logits.split_at_mut(block.rows);
    padding.fill([T::default(); PANEL]);
    let features = table.len() - 1;
    let whole = features == block.rows_of_feature.len();
    vectorised(
        #[inline(always)]
        |math| {
            for (row, parent) in block.parents.iter().enumerate() {
                let inherited = parent.map_or(&table[features], |parent| &logits[parent]);
                let list = match whole {
                    true => block.features_of_row.get(row),
                    false => block.features_of_row.below(row, features),
                };
                logits[row] = gather(math, *inherited, table, list);
            }
        },
    );
}

/// Adds to each feature's line the slopes of the rows that have it. This overwrites the slopes.
pub fn backward<T: Float>(block: &Block, slopes: &mut [Line<T>], sums: &mut [Line<T>]) {
    vectorised(
        #[inline(always)]
        |math| {
            // What a row lists holds for all its descendants.
            for (row, parent) in block.parents.iter().enumerate().rev() {
                if let &Some(parent) = parent {
                    let line = slopes[row];
                    for (sum, term) in slopes[parent].iter_mut().zip(line) {
                        *sum = *sum + term;
                    }
                }
            }
            for (feature, sum) in sums.iter_mut().enumerate() {
                let rows = block.rows_of_feature.get(feature);
                if !rows.is_empty() {
                    *sum = gather(math, *sum, slopes, rows);
                }
            }
        },
    );
}

/// Makes each line what its feature adds in place of its site's commonest state, and the last one
/// the logits of the row of commonest states.
pub fn rebase<T: Float>(shape: &Shape, commonest: &[usize], fields: &[f64], lines: &mut [Line<T>]) {
    let mut base = [0.0; PANEL];
    base[..fields.len()].copy_from_slice(fields);
    vectorised(
        #[inline(always)]
        |_| {
            for (site, &commonest) in commonest.iter().enumerate() {
                let usual = lines[commonest];
                for (base, &term) in base.iter_mut().zip(&usual) {
                    *base += term.into();
                }
                for line in &mut lines[shape.field(site)] {
                    subtract(line, &usual);
                }
            }
        },
    );
    lines[lines.len() - 1] = base.map(T::narrow);
}

/// Every row has one state of each site, so a site's lines of `sums` add up to the `totals`.
pub fn recover_commonest<T: Float>(
    shape: &Shape,
    commonest: &[usize],
    totals: &Line<f64>,
    sums: &mut [Line<T>],
) {
    let all = totals.map(T::narrow);
    vectorised(
        #[inline(always)]
        |_| {
            for (site, &commonest) in commonest.iter().enumerate() {
                let mut rest = all;
                for line in &sums[shape.field(site)] {
                    subtract(&mut rest, line);
                }
                sums[commonest] = rest;
            }
        },
    );
}
