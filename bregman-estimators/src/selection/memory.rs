use bregman_core::{Folds, Footprint, Model, Workload};

use super::tuning::{Criterion, Tuning};
use crate::Estimator;

impl<M: Model + Clone> Estimator<M> {
    /// The peak bytes of [`select_l1`](Self::select_l1), with the model and without the data.
    ///
    /// `footprint` gives that of the model on all the rows or on a fold, as `Boltzmann::footprint` does.
    pub fn select_l1_memory(
        &self,
        footprint: impl Fn(&Workload) -> Footprint,
        workload: &Workload,
        tuning: &Tuning,
    ) -> f64 {
        self.search_memory(&footprint, workload, tuning, true)
    }

    /// The same for [`select_l2`](Self::select_l2).
    pub fn select_l2_memory(
        &self,
        footprint: impl Fn(&Workload) -> Footprint,
        workload: &Workload,
        tuning: &Tuning,
    ) -> f64 {
        self.search_memory(&footprint, workload, tuning, self.l1 > 0.0)
    }

    fn search_memory(
        &self,
        footprint: &dyn Fn(&Workload) -> Footprint,
        workload: &Workload,
        tuning: &Tuning,
        sparse: bool,
    ) -> f64 {
        let all = footprint(workload);
        let whole = self.usage(&all, sparse);
        let kept = whole.held + all.model + all.vectors(3.0);
        let Criterion::CrossValidation { folds } = tuning.criterion else {
            // The dispersion is measured on parts of the rows, one at a time.
            let parts = (2000.0 / all.parameters).clamp(4.0, 100.0) + 1.0;
            let (part, objective) = (workload.part(1.0 / parts), self.method.memory(&all));
            let dispersion = Folds::memory(workload, parts as usize)
                + part.bytes()
                + self.method.memory(&footprint(&part)).peak()
                + all.vectors(7.0)
                + objective.working;
            return kept + 16.0 * all.groups + whole.working.max(dispersion);
        };
        // Every fold keeps its rows and its problem, and each thread solves one at a time.
        let (count, share) = (folds.max(2) as f64, 1.0 / folds.max(2) as f64);
        let (mut train, test) = (workload.part(1.0 - share), workload.part(share));
        train.threads = workload.threads.div_ceil(folds.max(2));
        let fold = self.usage(&footprint(&train), sparse);
        let each = fold.held + self.method.memory(&footprint(&test)).held;
        let copies = workload.bytes();
        // A thread that waits for its helpers can start another fold.
        let running = count.min(2.0 * workload.threads as f64 - 1.0);
        let search =
            Folds::memory(workload, folds) + count * (each + copies) + running * fold.working;
        kept + whole.working.max(search)
    }
}
