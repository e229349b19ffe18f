use bregman_core::kernel::shards::{self, BLOCK_ROWS};
use bregman_core::shared::sites::{SiteRows, SiteTable};
use bregman_core::{Footprint, Usage, Workload};

use super::Boltzmann;
use super::density_preconditioner::MOST_SITES_FOR_DENSE;
use super::site_objective::remembers;
use crate::kronecker::{self, Kronecker};

impl Boltzmann {
    /// The memory that a model of these data takes.
    pub fn footprint(workload: &Workload) -> Footprint {
        let (sites, n) = (workload.domain.columns(), workload.columns());
        let mut footprint = Footprint::new(workload, 0.5 * n * (n + 1.0));
        let vector = footprint.vectors(1.0);
        // The triangle of tiles, in double and in single precision.
        footprint.cache = 1.5 * (vector + 8.0 * 32.0 * n);
        let block = |rows: f64| rows * (n / 4.0 + 8.0 * 64.0) + 8.0 * 64.0 * n;
        footprint.block = block(BLOCK_ROWS as f64);

        let task = BLOCK_ROWS.max(sites);
        let partials = shards::live_states(workload.rows.div_ceil(task), workload.threads);
        let summing =
            partials * vector + workload.busy_threads() * block(task.min(workload.rows) as f64);
        footprint.inspection = vector + summing + 8.0 * workload.rows as f64;
        let (moments, kronecker) = match kronecker::is_worthwhile(sites, workload.rows) {
            true => (2.0 * vector, Kronecker::memory(n)),
            false => (0.0, 0.0),
        };
        // The moments, then the covariance and its factor beside the eigenvectors.
        let correlated = if kronecker > 0.0 {
            4.0 * vector + kronecker
        } else {
            0.0
        };
        footprint.preconditioner =
            (sites > MOST_SITES_FOR_DENSE).then(|| 2.0 * vector + summing.max(correlated));

        let latest = f64::from(remembers(sites, workload.distinct_rows()))
            * (SiteTable::memory(sites) + vector);
        let tables = Usage::new(2.0 * SiteTable::memory(sites) + moments + latest, 0.0);
        let first = if moments > 0.0 { summing } else { 0.0 };
        let preconditioner = Usage::new(0.0, first.max(3.0 * vector + kronecker));
        footprint.site_objective = Some(tables + SiteRows::memory(workload) + preconditioner);
        footprint
    }
}
