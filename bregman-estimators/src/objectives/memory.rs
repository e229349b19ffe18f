use bregman_core::{Footprint, Usage};

use super::gauss_newton::GaussNewton;

/// An objective that keeps a model and the merged rows, and sums a gradient over their blocks.
///
/// A thread needs `block` bytes for a block, and the preconditioner needs `preconditioner`.
pub(crate) fn by_blocks(footprint: &Footprint, block: f64, preconditioner: f64) -> Usage {
    let workload = &footprint.workload;
    let pass = workload.sum_bytes(footprint.parameters + 1.0) + workload.busy_threads() * block;
    let held = footprint.model + footprint.cache + 8.0 * workload.rows as f64;
    (workload.merging()).in_turn_with(Usage::new(held, pass + preconditioner))
}

/// The same for a loss on the differences of ln p under this many maps of each row.
pub(crate) fn by_differences(footprint: &Footprint, maps: usize) -> Usage {
    let rows = footprint.workload.rows as f64;
    let terms = rows.max((rows * maps as f64).min(rows + 12_000.0));
    let own = footprint
        .preconditioner
        .map(|own| own + footprint.vectors(2.2) + 16.0 * rows);
    let preconditioner = GaussNewton::memory(footprint, terms).or(own);
    let weights = 24.0 * terms;
    let copies = 2.0 * 256.0 * (footprint.workload.row_bytes() + 32.0);
    by_blocks(
        footprint,
        footprint.block + copies,
        weights + preconditioner.unwrap_or(0.0),
    )
}

/// An objective together with the model's pilot, which is solved first.
pub(crate) fn with_pilot(usage: Usage, footprint: &Footprint) -> Usage {
    let pilot = footprint.site_objective.map_or(0.0, Usage::peak);
    usage.in_turn_with(Usage::new(0.0, pilot))
}
