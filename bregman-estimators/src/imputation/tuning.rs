//! Searching for a penalty on a table with gaps.

use bregman_core::{Imputable, Samples};

use super::outcome::Imputed;
use super::rounds::Rounds;
use super::settings::Imputation;
use crate::{Error, Fit};

impl Imputation {
    /// As [`fit`](Self::fit), with a penalty that the data choose. Also returns that choice.
    ///
    /// `search` gives its choice for a complete table, and its fit with that choice. The table has
    /// each row once, so no copy of a held-out row is among the fitted ones. Its gaps are drawn first
    /// from their own columns, and then from the fit that the last choice led to. So they hold no
    /// edge that the cells present have not earned (Jiang, Nguyen and Rao, 2015). A coupling that
    /// the search leaves at zero stays there.
    ///
    /// ```
    /// use bregman_core::Samples;
    /// use bregman_estimators::{Estimator, Imputation, ScoreMatching, Tuning};
    /// use bregman_models::{Gaussian, Sample};
    ///
    /// let truth = Gaussian::new(&[0.0; 3], &[2.0, -1.0, 0.0, -1.0, 2.0, 0.0, 0.0, 0.0, 1.0])?;
    /// let mut cells = truth.sample(500, 0)?.samples.rows().reals().to_vec();
    /// cells.iter_mut().step_by(7).for_each(|cell| *cell = Imputation::GAP);
    /// let (start, plain) = (Gaussian::standard(3)?, Estimator::new(ScoreMatching::new()));
    /// let search = |rows: &Samples| {
    ///     let chosen = plain.select_l1(start.clone(), rows, &Tuning::ebic(0.5))?;
    ///     Ok((chosen.penalty(), chosen.into_fit()))
    /// };
    /// let refit = |&l1: &f64, model, rows: &Samples| plain.clone().l1(l1).fit(model, rows);
    /// let imputation = Imputation::new().by_moments(true);
    /// let (imputed, _) = imputation.fit_tuned(&start, &Samples::real(3, cells)?, search, refit)?;
    /// let edges = imputed.into_fit().into_converged()?.partial_correlations();
    /// assert!(edges[1] > 0.3 && edges[2] == 0.0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As for [`fit`](Self::fit), or if `search` fails or fits a model that is not shaped as `model`.
    pub fn fit_tuned<M: Imputable + Clone, T>(
        &self,
        model: &M,
        data: &Samples,
        mut search: impl FnMut(&Samples) -> Result<(T, Fit<M>), Error>,
        mut refit: impl FnMut(&T, M, &Samples) -> Result<Fit<M>, Error>,
    ) -> Result<(Imputed<M>, T), Error> {
        let mut rounds = Rounds::new(self, model.domain(), data)?;
        let size = model.parameters().len();
        let mut searches = if rounds.overlap.least_share < 0.5 {
            3
        } else {
            2
        };
        loop {
            let (choice, first) = search(&rounds.completion)?;
            rounds.hold(&first.model, true);
            let first = rounds.accept(first, size)?;
            let mut chosen = |model, rows: &Samples| refit(&choice, model, rows);
            let mut fit = rounds.settle(first.clone(), &mut chosen)?;
            searches -= 1;
            // Where the rounds barely moved the fit, another table would be no better.
            let slight = 1.0 + 0.01 * size as f64;
            if searches > 0
                && fit.converged()
                && rounds.distance(&first.model, &fit.model)? > slight
            {
                continue;
            }
            for warning in first.report.warnings {
                if fit.converged() && !fit.report.warnings.contains(&warning) {
                    fit.report.warnings.push(warning);
                }
            }
            return Ok((rounds.finish(fit), choice));
        }
    }
}
