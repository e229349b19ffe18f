use bregman_core::kernel::shards::BLOCK_ROWS;
use bregman_core::{Footprint, Workload};

use super::model::Experts;
use crate::quadratic::footprint::with_form;

impl Experts {
    /// The memory that a model of these data takes, with `count` experts and perhaps a Gaussian term.
    pub fn footprint(workload: &Workload, count: usize, gaussian_term: bool) -> Footprint {
        let (d, count) = (workload.columns(), count as f64);
        let (filters, table) = (count * (d + 1.0), 8.0 * count * BLOCK_ROWS as f64);
        let mut footprint = with_form(workload, filters);
        if !gaussian_term {
            footprint.parameters = filters + d;
            footprint.model = footprint.vectors(1.0);
        }
        footprint.groups = count;
        footprint.block += 3.0 * table;
        footprint.derivative_block += 4.0 * table + 32.0 * filters;
        // Whitening holds two copies of the filters and three more matrices.
        footprint.inspection += 24.0 * (filters + d * d);
        footprint
    }
}
