use bregman_core::shared::moments::Moments;
use bregman_core::shared::sites::{SiteRows, SiteTable};
use bregman_core::{Folds, Workload};

use super::NodeWise;
use super::regression::MEMORY;
use crate::selection::{Criterion, Tuning};

impl NodeWise {
    /// The peak bytes of [`fit`](Self::fit), or with a tuning of [`select_l1`](Self::select_l1),
    /// with the model and without the data.
    pub fn memory(&self, workload: &Workload, tuning: Option<&Tuning>) -> f64 {
        let (n, table) = (
            workload.columns(),
            SiteTable::memory(workload.domain.columns()),
        );
        let (rows, merging) = (SiteRows::memory(workload), workload.merging());
        // Each regression has seven vectors and its steps. Two tables serve the passes.
        let ensemble = (9 + 2 * MEMORY) as f64 * table + 600.0 * n + rows.held;
        let surrogates = 256.0 * n * workload.threads as f64;
        let search = match tuning.map(|tuning| tuning.criterion) {
            None => 0.0,
            Some(Criterion::Ebic { .. }) => 2.0 * table + 4e3 * n,
            Some(Criterion::CrossValidation { folds }) => {
                let others = (folds.min(workload.threads) as f64 - 1.0) * rows.working;
                Folds::memory(workload, folds)
                    + workload.bytes()
                    + folds as f64 * ensemble
                    + others
                    + 4e3 * n
            }
        };
        let fitting = ensemble + rows.working + surrogates + search;
        // The model and the correlations stay throughout.
        1.5 * table + merging.held + fitting.max(Moments::memory(workload)).max(merging.working)
    }
}
