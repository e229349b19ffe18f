//! Weights that make a cluster of similar sequences count about as much as one.

use bregman_core::kernel::elementary::vectorised;
use bregman_core::kernel::shards;
use bregman_core::{Samples, check};

use crate::Error;

/// Rows that one row is compared with at a time: a few vectors of bytes.
const GROUP: usize = 256;

/// One over the number of rows, itself included, that match each row in at least the share
/// `identity` of the columns.
///
/// A gap is a state like any other. The rows' own weights count as repeats, so a row of weight w
/// gets w over the weight of its matches. The time grows as the square of the distinct rows.
///
/// ```
/// use bregman_core::Samples;
///
/// let rows = Samples::categorical(vec![3; 4], vec![0, 1, 2, 0, 0, 1, 2, 1, 2, 2, 2, 2])?;
/// assert_eq!(bregman_models::sequence_weights(&rows, 0.75)?, [0.5, 0.5, 1.0]);
/// # Ok::<(), bregman_models::Error>(())
/// ```
///
/// # Errors
/// If the rows are not discrete, or `identity` is not between 0 and 1.
pub fn sequence_weights(data: &Samples, identity: f64) -> Result<Vec<f64>, Error> {
    check::discrete("data", data.domain())?;
    check::within("the sequence identity", identity, 0.0..=1.0)?;
    // The slack keeps 0.8 × 75 at 60, whichever way the product rounds.
    let least = (identity * data.columns() as f64 - 1e-9).ceil() as u32;
    let distinct = data.merged();
    let masses = matching_weights(&distinct, least);
    let mass_of: foldhash::HashMap<&[u8], f64> = distinct.rows().state_rows().zip(masses).collect();
    let rows = data.rows().state_rows().zip(data.weights());
    let weight = |(row, &own): (&[u8], &f64)| mass_of.get(row).map_or(0.0, |mass| own / mass);
    Ok(rows.map(weight).collect())
}

/// For each row, the weight of the rows that agree with it in at least `least` columns.
fn matching_weights(data: &Samples, least: u32) -> Vec<f64> {
    let mut masses = vec![0.0; data.len()];
    shards::sum(data.len(), GROUP, &mut masses, |group, masses| {
        let mut columns = vec![[0; GROUP]; data.columns()];
        for (lane, row) in data.rows().block(group.clone()).state_rows().enumerate() {
            for (column, &state) in columns.iter_mut().zip(row) {
                column[lane] = state;
            }
        }
        // Each pair is met once, when the group holds the later of the two.
        let earlier = data.rows().block(0..group.end).state_rows();
        let (before, within) = masses[..group.end].split_at_mut(group.start);
        let weights = &data.weights()[group];
        vectorised(
            #[inline(always)]
            |_| {
                for (n, (row, &weight)) in earlier.zip(data.weights()).enumerate() {
                    let counts = agreements(row, &columns);
                    let mut matches = 0;
                    for count in counts {
                        matches += u32::from(count >= least);
                    }
                    let mut lanes = counts[..weights.len()].iter().enumerate();
                    for _ in 0..matches {
                        if let Some((lane, _)) = lanes.find(|(_, count)| **count >= least) {
                            within[lane] += weight;
                            if let Some(mass) = before.get_mut(n) {
                                *mass += weights[lane];
                            }
                        }
                    }
                }
            },
        );
        0.0
    });
    masses
}

/// The number of columns in which `row` agrees with each row of a group.
#[inline(always)]
fn agreements(row: &[u8], columns: &[[u8; GROUP]]) -> [u32; GROUP] {
    const RUN: usize = u8::MAX as usize;
    let mut totals = [0; GROUP];
    for (states, columns) in row.chunks(RUN).zip(columns.chunks(RUN)) {
        let mut counts = [0u8; GROUP];
        for (&state, column) in states.iter().zip(columns) {
            for (count, &other) in counts.iter_mut().zip(column) {
                *count += u8::from(other == state);
            }
        }
        for (total, &count) in totals.iter_mut().zip(&counts) {
            *total += u32::from(count);
        }
    }
    totals
}
