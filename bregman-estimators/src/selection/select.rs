use bregman_core::{Model, Samples, Warning};

use super::grid::Grid;
use super::outcome::{Selected, best};
use super::splits::Splits;
use super::tuning::{Criterion, Tuning};
use super::walk::{Axis, Walk};
use super::{cross_validation, ebic, gaussian_ebic};
use crate::fitting::Estimator;
use crate::{Error, Stop};

impl<M: Model + Clone> Estimator<M> {
    /// Chooses the L1 penalty, and fits the model with it. The L2 penalty stays as it is set.
    ///
    /// The grid starts at the least penalty that zeroes every group, and falls by a factor of 10
    /// every 16 steps. It ends 8 steps past the best, or where the loss has no lower bound, or
    /// where EBIC is far above its best and still rising steeply.
    ///
    /// EBIC is 2·(summed loss)/φ + parameters·ln N + 2γ·groups·ln(all groups), counting what is not
    /// zero. φ is the ratio of the gradient's variance to the loss's curvature, measured on the
    /// data: it puts the loss of any method on the scale of a log-likelihood. The price of
    /// a column's d edges is raised by (N/(N − d − 2))², which keeps a short table sparse.
    /// On mixed columns, an edge that would not pay its price even without the penalty is then held at zero.
    ///
    /// The [likelihood](crate::Likelihood) of a Gaussian has 100 penalties over a factor of 100, and
    /// the EBIC deviance + edges·(ln N + 4γ·ln d) for d columns. There γ = 0.5 is customary.
    ///
    /// ```
    /// use bregman_core::Samples;
    /// use bregman_estimators::{Estimator, SiteLoss, Tuning};
    /// use bregman_models::Boltzmann;
    ///
    /// // The first two columns agree, and the third is independent of them.
    /// let states = (0..8).flat_map(|row| [row >> 2, row >> 1 & 1, row & 1]).collect();
    /// let weights = vec![41.0, 39.0, 10.0, 11.0, 9.0, 10.0, 40.0, 40.0];
    /// let data = Samples::binary(3, states)?.with_weights(weights)?;
    /// let estimator = Estimator::new(SiteLoss::Pseudolikelihood);
    /// let chosen = estimator.select_l1(Boltzmann::zeros(3)?, &data, &Tuning::ebic(0.25))?;
    /// let couplings = chosen.into_fit().into_converged()?.couplings();
    /// assert!(couplings[1] > 2.0 && couplings[2] == 0.0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As for [`fit`](Self::fit), or if the search is cancelled or can score no penalty.
    pub fn select_l1(
        &self,
        model: M,
        data: &Samples,
        tuning: &Tuning,
    ) -> Result<Selected<M>, Error> {
        self.select(Axis::L1, model, data, tuning)
    }

    /// Chooses the L2 penalty by cross-validation, and fits the model with it.
    ///
    /// The grid starts at 10 per unit of row weight, and falls by a factor of 10 every 3 steps. It
    /// ends 3 steps past the best.
    ///
    /// # Errors
    /// As for [`select_l1`](Self::select_l1), or if the tuning is by EBIC.
    pub fn select_l2(
        &self,
        model: M,
        data: &Samples,
        tuning: &Tuning,
    ) -> Result<Selected<M>, Error> {
        if matches!(tuning.criterion, Criterion::Ebic { .. }) {
            return Err(Error::Unsuitable {
                method: "EBIC",
                piece: "the L2 penalty".into(),
                reason: "it counts zeros, which that penalty does not make; use cross-validation",
            });
        }
        self.select(Axis::L2, model, data, tuning)
    }

    fn select(
        &self,
        axis: Axis,
        model: M,
        data: &Samples,
        tuning: &Tuning,
    ) -> Result<Selected<M>, Error> {
        if let Some(stand_in) = self.stand_in(&model) {
            let chosen = stand_in.select(axis, model.clone(), data, tuning)?;
            let estimator = match axis {
                Axis::L1 => self.clone().l1(chosen.penalty),
                Axis::L2 => self.clone().l2(chosen.penalty),
            };
            let fit = estimator.fit(model, data)?;
            return Ok(Selected { fit, ..chosen });
        }
        let given = tuning.checked_penalties()?;
        let mut walk = Walk::new(self, axis, model.clone(), data)?;
        let grid = |walk: &mut Walk<M>| match given.clone() {
            Some(penalties) => Ok(Grid::given(penalties)),
            None => walk.grid(),
        };
        let search = match tuning.criterion {
            Criterion::Ebic { gamma } => match walk.problem.graphical.take() {
                Some(lasso) => gaussian_ebic::search(&mut walk, lasso, gamma, given)?,
                None => {
                    let grid = grid(&mut walk)?;
                    ebic::search(self, &mut walk, data, gamma, &grid)?
                }
            },
            Criterion::CrossValidation { folds } => {
                let grid = grid(&mut walk)?;
                let folds = Splits::new(self, data, folds)?;
                let fixed = walk.problem.objective.fixed.len();
                cross_validation::search(axis, (&model, fixed), &folds, &grid)?
            }
        };
        let preferred = best(&search.candidates);
        let mut chosen = preferred;
        // A score says nothing of whether the fit to all the rows is a distribution.
        let (penalty, mut fit) = loop {
            let penalty = search.candidates[chosen].penalty;
            let start = walk.problem.point.clone();
            let solution = walk.solve(penalty)?;
            let fit = walk.problem.fit(solution);
            if chosen == 0 || !matches!(fit.report.stop, Stop::Diverged | Stop::NoDistribution) {
                break (penalty, fit);
            }
            walk.problem.point = start;
            chosen -= 1;
        };
        fit.report.passes = walk.passes + search.passes;
        fit.report.warnings.extend(search.warning);
        if chosen < preferred || (search.cut_short && chosen + 1 == search.candidates.len()) {
            fit.report
                .warnings
                .push(Warning::SearchCutShort { penalty });
        }
        Ok(Selected {
            fit,
            penalty,
            candidates: search.candidates,
        })
    }
}
