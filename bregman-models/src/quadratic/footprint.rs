use bregman_core::kernel::linalg::Eigen;
use bregman_core::kernel::shards::BLOCK_ROWS;
use bregman_core::shared::moments::Moments;
use bregman_core::{Footprint, Usage, Workload};

use super::density::MOST_DENSE_COLUMNS;
use super::model::Quadratic;
use super::score_objective::MOST_FACTORISED_COLUMNS;
use super::statistics::Statistics;

impl<const NON_NEGATIVE: bool> Quadratic<NON_NEGATIVE> {
    /// The memory that a model of these data takes.
    pub fn footprint(workload: &Workload) -> Footprint {
        let (columns, d) = (workload.domain.columns(), workload.columns());
        let (mut footprint, square) = (with_form(workload, 0.0), 8.0 * d * d);
        footprint.linear = true;
        let decomposing = 2.0 * square + Eigen::memory(d);
        footprint.preconditioner =
            (columns > MOST_DENSE_COLUMNS).then(|| Moments::memory(workload).max(decomposing));

        let statistics = Statistics::memory(workload, NON_NEGATIVE);
        footprint.score_preconditioner = Some(statistics.peak().max(statistics.held + decomposing));
        // The exact Hessian, its factor, and the table that it is made from.
        let factorised = match NON_NEGATIVE && columns <= MOST_FACTORISED_COLUMNS {
            true => 2.0 * (footprint.vectors(footprint.parameters) + d * square),
            false => 0.0,
        };
        let solving = Usage::new(footprint.vectors(1.0), decomposing + factorised);
        footprint.score_objective = Some(statistics.in_turn_with(solving));
        footprint
    }
}

/// The footprint of a quadratic form with this many more parameters.
pub(crate) fn with_form(workload: &Workload, more: f64) -> Footprint {
    let d = workload.columns();
    let mut footprint = Footprint::new(workload, 0.5 * d * (d + 3.0) + more);
    let (square, cells) = (8.0 * d * d, 8.0 * d * BLOCK_ROWS as f64);
    footprint.cache = square;
    footprint.block = 2.0 * cells + square;
    footprint.derivative_block = 3.0 * cells + square;
    footprint.inspection = Moments::memory(workload).max(square + Eigen::memory(d));
    footprint
}
