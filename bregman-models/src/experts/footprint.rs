use bregman_core::kernel::shards::BLOCK_ROWS;
use bregman_core::{Footprint, Usage, Workload};

use super::model::Experts;
use super::preconditioner::MOST_DENSE;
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
        // The whitening that a fit keeps, and the model in its coordinates.
        footprint.cache += 16.0 * (d + 1.0).powi(2) + footprint.model;
        if footprint.parameters > MOST_DENSE as f64 {
            let of_size = |size: f64| {
                let block = footprint.block + 24.0 * size * BLOCK_ROWS as f64;
                let summing = workload.sum_bytes(size * size) + workload.busy_threads() * block;
                summing.max(64.0 * size * size) + footprint.vectors(3.0)
            };
            let [density, score] = [count, 2.0 * count].map(|tables| of_size(d + 1.0 + tables));
            footprint.preconditioner = Some(density);
            footprint.score_preconditioner = Some(score);
        }
        if count == d && !gaussian_term {
            let rows = 8.0 * workload.rows as f64 * (d + 2.0);
            let pass = workload.sum_bytes(filters) + workload.busy_threads() * 6.0 * table;
            footprint.likelihood_objective = Some(Usage::new(
                rows + footprint.model,
                pass + footprint.vectors(10.0),
            ));
        }
        footprint
    }
}
