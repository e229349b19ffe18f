use bregman_core::{Discrete, Domain, Samples, Warning, check};

use super::chains::{CHAINS_WANTED, Chains};
use super::drift::Drift;
use super::outcome::Imputed;
use crate::{Error, Fit, Stop};

/// The last fit pools this many rounds of draws.
const POOLED_ROUNDS: usize = 5;

/// Fits a discrete model to rows with missing cells, by Monte Carlo EM around any fit.
///
/// Each round draws the missing cells from the model, given the rest of their rows, and refits
/// from the last parameters. Rounds end when the parameters' drift is lost in the noise of the
/// draws. A last fit then pools five rounds of draws from their recent mean.
///
/// The estimate is consistent if the model is right and the cells are missing at random: whether
/// a cell is missing may depend on the cells that are present, but not on its own value.
///
/// Rows with gaps are [`Samples`] in which each column has one more state, the last, for a
/// missing cell. So they can be weighted and resampled like any others. The sandwich formula
/// would take the draws for data; for intervals, bootstrap the whole imputation.
///
/// ```
/// use bregman_core::Samples;
/// use bregman_estimators::{Estimator, Imputation, SiteLoss};
/// use bregman_models::Boltzmann;
///
/// let cells = vec![0, 0, 0, 1, 1, 0, 1, 1, 1, 2, 2, 0]; // 2 marks a gap
/// let counts = vec![30.0, 10.0, 10.0, 30.0, 20.0, 20.0];
/// let data = Samples::categorical(vec![3, 3], cells)?.with_weights(counts)?;
/// let estimator = Estimator::new(SiteLoss::Pseudolikelihood).l2(1.0);
/// let refit = |model, rows: &Samples| estimator.fit(model, rows);
/// let imputed = Imputation::new().fit(Boltzmann::zeros(2)?, &data, refit)?;
/// assert!(imputed.into_fit().into_converged()?.couplings()[1] > 1.5);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Imputation {
    draws: usize,
    max_rounds: usize,
    seed: u64,
}

impl Default for Imputation {
    fn default() -> Self {
        Self::new()
    }
}

impl Imputation {
    /// 8 draws of each incomplete row in a round, at most 300 rounds, and the seed 0.
    pub fn new() -> Self {
        Self {
            draws: 8,
            max_rounds: 300,
            seed: 0,
        }
    }

    /// Sets the draws per unit of weight of an incomplete row, in each round.
    ///
    /// Rows get fewer, but at least one, where they would come to more than 65536 in all.
    pub fn draws(self, draws: usize) -> Self {
        Self { draws, ..self }
    }

    /// Sets the most rounds, after which the fit stops as [`Stop::Unsettled`].
    pub fn max_rounds(self, max_rounds: usize) -> Self {
        Self { max_rounds, ..self }
    }

    /// Sets the seed of the draws.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Roughly the most bytes that the draws take, if `incomplete` of `rows` rows have gaps.
    pub fn memory(&self, rows: usize, incomplete: usize, columns: usize) -> f64 {
        let chains = incomplete as f64 + CHAINS_WANTED as f64;
        // Each draw of a row is a chain, and then a row of the table that is fitted and of its merge.
        (rows as f64 + chains * POOLED_ROUNDS as f64) * (3.0 * columns as f64 + 100.0)
    }

    /// Fits `model` to `data`, where `refit(start, rows)` fits complete rows from a warm start.
    ///
    /// Rows with no cell present are left out. The weight of every other is shared among its
    /// draws, so `refit` should not cross-validate: choose a penalty on a
    /// [`completion`](Imputed::completion) instead. The first refit that does not converge ends
    /// the rounds, and is the result.
    ///
    /// # Errors
    /// If a setting is out of range, the data's columns do not have one more state than the
    /// model's, some column has no cell present, or `refit` fails or returns a model of another shape.
    pub fn fit<M: Discrete + Clone>(
        &self,
        model: M,
        data: &Samples,
        mut refit: impl FnMut(M, &Samples) -> Result<Fit<M>, Error>,
    ) -> Result<Imputed<M>, Error> {
        check::at_least("the number of draws", self.draws, 1)?;
        check::at_least("the limit on rounds", self.max_rounds, 1)?;
        let domain = model.domain();
        check::discrete("model", &domain)?;
        let with_gaps = Domain::Categorical(domain.levels().iter().map(|q| q + 1).collect());
        check::domain("rows with gaps", &with_gaps, data.domain())?;
        let size = model.parameters().len();
        let mut refit = |start, rows: &Samples| {
            let fit = refit(start, rows)?;
            check::domain("refitted model", &domain, &fit.model.domain())?;
            check::length("refitted parameters", size, fit.model.parameters().len())?;
            Ok::<_, Error>(fit)
        };
        let mut chains = Chains::new(domain.clone(), data, self.draws, self.seed)?;

        let mut fit = refit(model, &chains.table()?)?;
        let (mut drift, mut rounds, mut passes) = (Drift::default(), 1, fit.report.passes);
        let mut settled = chains.is_empty();
        while !settled && fit.converged() {
            if rounds == self.max_rounds {
                fit.report.stop = Stop::Unsettled;
                break;
            }
            let rows = if let Some(mean) = drift.settles_with(fit.model.parameters()) {
                settled = true;
                let mut steady = fit.model.clone();
                steady.parameters_mut().copy_from_slice(mean);
                chains.pooled(&steady, POOLED_ROUNDS)?
            } else {
                chains.advance(&fit.model);
                chains.table()?
            };
            fit = refit(fit.model, &rows)?;
            rounds += 1;
            passes += fit.report.passes;
        }
        (fit.report.passes, fit.imputed) = (passes, !chains.is_empty());
        if let apart @ [columns, ..] = &chains.never_together()[..] {
            let (columns, pairs) = (*columns, apart.len());
            fit.report
                .warnings
                .push(Warning::NeverTogether { columns, pairs });
        }
        Ok(Imputed {
            fit,
            rounds,
            completion: chains.completion()?,
        })
    }
}
