use bregman_core::{Footprint, Usage, Workload};

use super::Potts;
use super::deflated::Deflated;
use super::density_preconditioner::MOST_PARAMETERS_FOR_DENSE;
use super::kernel::SiteKernel;

impl Potts {
    /// The memory that a model of these data takes.
    pub fn footprint(workload: &Workload) -> Footprint {
        let (levels, sites) = (workload.domain.levels(), workload.columns());
        let sum = |power| levels.iter().map(|&q| (q as f64).powi(power)).sum::<f64>();
        let (features, squares) = (sum(1), sum(2));
        let parameters = features + 0.5 * (features * features - squares);
        let mut footprint = Footprint::new(workload, parameters);
        footprint.groups = 0.5 * sites * (sites - 1.0);
        // The frequencies of pairs, from 4096 rows at a time.
        let frequencies = footprint.vectors(1.0) + workload.rows.min(4096) as f64 * (sites + 8.0);
        footprint.inspection = frequencies + workload.bytes() / sites;
        // Each site's strip hands back a term for every later feature.
        let centred =
            4.0 * (sites + 24.0) * features + 64.0 * squares / sites * workload.threads as f64;
        footprint.preconditioner =
            (parameters > MOST_PARAMETERS_FOR_DENSE as f64).then_some(frequencies + centred);
        // The merged rows are dropped once they are listed.
        let (lists, merging) = (SiteKernel::memory(workload), workload.merging());
        let working = (merging.peak() - lists.held)
            .max(merging.held + lists.working)
            .max(lists.working + centred.max(Deflated::memory(features, workload.threads)));
        footprint.site_objective = Some(Usage::new(lists.held, working));
        footprint
    }
}
