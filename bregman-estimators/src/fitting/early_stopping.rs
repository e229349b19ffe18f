use std::ops::ControlFlow;

use bregman_core::{Model, Samples, check};

use super::estimator::Estimator;
use super::fit::Fit;
use crate::solver::Progress;
use crate::{Error, Stop};

impl<M: Model + Clone> Estimator<M> {
    /// Fits `data`, but keeps the step at which the method's loss on `held_out` was least, and
    /// stops once `patience` more steps have not bettered it (Prechelt, 1998).
    ///
    /// The fit then ends as [`Stop::HeldOut`]. That is an estimate, but no minimum, so it may
    /// have no standard errors. A fit whose last step was its best ends as any other does.
    ///
    /// # Errors
    /// As for [`objective`](Self::objective), on either sample, or if `patience` is 0.
    pub fn fit_stopping_early(
        &self,
        model: M,
        data: &Samples,
        held_out: &Samples,
        patience: usize,
    ) -> Result<Fit<M>, Error> {
        check::at_least("the patience", patience, 1)?;
        check::domain("held-out rows", &model.domain(), held_out.domain())?;
        let penalised = self.l1 > 0.0 || self.l2 > 0.0;
        let mut problem = self.problem(model, data, penalised)?;
        // Another seed, so that the held-out rows meet noise of their own.
        let mut loss = (self.method).objective(&problem.model, held_out, !self.seed)?;
        let (mut best, mut scratch) = (problem.point.clone(), problem.point.clone());
        let (mut least, mut idle, mut at_best) = (f64::INFINITY, 0, None);
        let mut watch = |progress: &Progress<'_>| {
            let value = loss.evaluate(progress.parameters, &mut scratch);
            if value < least {
                best.copy_from_slice(progress.parameters);
                (least, idle, at_best) = (value, 0, Some(progress.detached()));
            } else if progress.parameters != best {
                idle += 1;
            }
            match idle < patience {
                true => ControlFlow::Continue(()),
                false => ControlFlow::Break(()),
            }
        };
        let mut solution = problem.solve_watched(&self.solver, self.strengths(), &mut watch)?;
        let Some(at_best) = at_best else {
            return Err(Error::NotFiniteAtStart { value: least });
        };
        if idle >= patience || (idle > 0 && solution.stop == Stop::Converged) {
            let passes = solution.progress.passes;
            (solution.stop, solution.progress) = (Stop::HeldOut, Progress { passes, ..at_best });
            problem.point = best;
        }
        self.finish(problem, solution, penalised)
    }
}
