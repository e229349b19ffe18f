//! The couplings for which the data cannot give a standard error.
//!
//! If two columns never show some pair of states, only the penalty keeps their coupling finite.
//! The rows that would make its gradient vary are the very ones that are absent, so the sandwich
//! would report a tiny error and a false discovery.

use bregman_core::{Group, Layout, Role, Samples};
use rayon::prelude::*;

/// The couplings of varying columns whose table of states has an empty cell.
pub(super) fn with_empty_cells(layout: &Layout, data: &Samples) -> Vec<Group> {
    if !data.domain().is_discrete() {
        return Vec::new();
    }
    let (data, levels) = (data.merged(), data.domain().levels());
    let states_seen = |i: usize, j: usize| {
        let mut seen = vec![false; levels[i] * levels[j]];
        for row in data.rows().state_rows() {
            seen[usize::from(row[i]) * levels[j] + usize::from(row[j])] = true;
        }
        seen.into_iter().filter(|&seen| seen).count()
    };
    let alone: Vec<usize> = (0..levels.len()).map(|i| states_seen(i, i)).collect();
    let has_empty_cell = |group: &Group| match group.role {
        Role::Coupling(i, j) if i.max(j) < alone.len() => states_seen(i, j) < alone[i] * alone[j],
        _ => false,
    };
    let groups: Vec<Group> = layout.groups().collect();
    groups.into_par_iter().filter(has_empty_cell).collect()
}
