//! The order of the sites, and rows and warnings taken between it and that of the columns.

use bregman_core::shared::states;
use bregman_core::{Domain, Error, RowBuffer, Samples, Warning, check};

/// The columns by rising entropy. Ties keep their order.
pub(super) fn by_entropy(data: &Samples) -> Vec<usize> {
    let weights = states::weights(data);
    let mut shares = weights.iter().map(|weight| weight / data.total_weight());
    let entropy = |count: usize| -> f64 {
        let seen = shares.by_ref().take(count).filter(|&share| share > 0.0);
        seen.map(|share| -share * share.ln()).sum()
    };
    let entropies: Vec<f64> = data.domain().levels().into_iter().map(entropy).collect();
    let mut order: Vec<usize> = (0..entropies.len()).collect();
    order.sort_by(|&a, &b| entropies[a].total_cmp(&entropies[b]));
    order
}

/// Checks that `order` names each of the columns once.
pub(super) fn check(order: &[usize], columns: usize) -> Result<(), Error> {
    check::length("columns in the order", columns, order.len())?;
    let mut seen = vec![false; columns];
    for (index, &column) in order.iter().enumerate() {
        if column >= columns || std::mem::replace(&mut seen[column], true) {
            return Err(Error::Entry {
                name: "order",
                index,
                value: column as f64,
                expected: "a column that it has not yet named",
            });
        }
    }
    Ok(())
}

/// The rows with a column for each site. `sites` is their domain.
pub(super) fn permute(data: &Samples, order: &[usize], sites: Domain) -> Result<Samples, Error> {
    let mut cells = RowBuffer::zeros(&sites, data.len());
    let rows = cells.states_mut().chunks_mut(order.len());
    for (permuted, row) in rows.zip(data.rows().state_rows()) {
        for (state, &column) in permuted.iter_mut().zip(order) {
            *state = row[column];
        }
    }
    Samples::new(sites, cells)?.weighted_like(data)
}

/// Makes a warning about sites speak of their columns.
pub(super) fn rename(warning: &mut Warning, order: &[usize]) {
    match warning {
        Warning::ConstantColumn { column } => *column = order[*column],
        Warning::EmptyCell { columns, .. } => {
            let (i, j) = (order[columns.0], order[columns.1]);
            *columns = (i.min(j), i.max(j));
        }
        _ => {}
    }
}
