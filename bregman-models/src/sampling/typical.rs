use bregman_core::shared::states;
use bregman_core::{RowBuffer, Samples, check};

use crate::Error;

const GROUPS: usize = 16;
/// The rows that are looked at.
const MOST_ROWS: usize = 1024;
/// The consensus of fewer rows would be little else than one of them.
const LEAST_ROWS: usize = 5;

/// Up to 17 rows that stand for discrete data as the [starts](crate::Gibbs::starts) of chains.
///
/// The first has each column's commonest state. Each of the others is the same for a group of at
/// least five like rows, so they can be kept with a model whose data cannot.
///
/// ```
/// use bregman_core::Samples;
///
/// let data = Samples::binary(3, [[0, 0, 0], [1, 1, 0], [0, 0, 0]].concat().repeat(10))?;
/// assert_eq!(bregman_models::typical_rows(&data)?.rows().states(), [0, 0, 0, 1, 1, 0]);
/// # Ok::<(), bregman_models::Error>(())
/// ```
///
/// # Errors
/// If the data are not discrete.
pub fn typical_rows(data: &Samples) -> Result<Samples, Error> {
    check::discrete("data", data.domain())?;
    let (levels, count) = (data.domain().levels(), data.len().min(MOST_ROWS));
    let row = |index: usize| data.rows().block(index..index + 1).states();
    let picks = states::systematic(data.weights(), count, 0.5);
    let rows: Vec<&[u8]> = picks.into_iter().map(row).collect();
    let count = GROUPS.min(count.div_ceil(LEAST_ROWS));
    let seeds = Vec::from_iter((0..count).map(|k| rows[k * rows.len() / count]));
    let mut groups = vec![Vec::new(); count];
    for &row in &rows {
        let distance = |&k: &usize| seeds[k].iter().zip(row).filter(|(a, b)| a != b).count();
        groups[(0..count).min_by_key(distance).unwrap_or(0)].push(row);
    }
    groups.retain(|group| group.len() >= LEAST_ROWS);
    groups.insert(0, rows);
    let mut cells = RowBuffer::zeros(data.domain(), groups.len());
    for (consensus, group) in cells.states_mut().chunks_mut(levels.len()).zip(&groups) {
        for (site, state) in consensus.iter_mut().enumerate() {
            let mut counts = vec![0; levels[site]];
            group
                .iter()
                .for_each(|row| counts[usize::from(row[site])] += 1);
            *state = (0..counts.len()).max_by_key(|&k| counts[k]).unwrap_or(0) as u8;
        }
    }
    Ok(Samples::new(data.domain().clone(), cells)?.merged())
}
