use bregman_core::kernel::shards::BLOCK_ROWS;
use bregman_core::{Footprint, Workload};

use super::model::Kernels;
use crate::quadratic::footprint::with_form;

impl Kernels {
    /// The memory that a model of these data takes, with up to `count` kernels.
    pub fn footprint(workload: &Workload, count: usize) -> Footprint {
        let (d, count, rows) = (workload.columns(), count as f64, BLOCK_ROWS as f64);
        let mut footprint = with_form(workload, count);
        (footprint.groups, footprint.linear) = (count, true);
        footprint.model += 8.0 * count * (d + 1.0);
        footprint.block += 8.0 * count * rows;
        // The kernels, and tables of 1, z and z² for the centres and for the rows.
        footprint.derivative_block += 8.0 * (count * rows + (2.0 * count + rows) * (2.0 * d + 1.0));
        footprint
    }
}
