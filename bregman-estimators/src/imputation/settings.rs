use bregman_core::{Domain, Footprint, Imputable, Monitor, Samples, check};

use super::acceleration::{DEPTH, RULER_ROWS};
use super::filling::{Filling, MOST_COPIES, Plan};
use super::gaps::{self, Gaps, Overlap};
use super::outcome::Imputed;
use super::rounds::{Refit, Rounds};
use crate::{Error, Fit};

/// The most by which scarce pairs of columns multiply the draws.
const MOST_EXTRA: f64 = 8.0;

/// Fits a model to rows with missing cells, by EM around any fit (Dempster, Laird and Rubin, 1977).
///
/// Each round fills the gaps from the model, given the rest of their rows, and refits from the last
/// parameters. A discrete row with few gaps is replaced by all its fillings, weighted by their
/// probabilities. Any other gets draws (Wei and Tanner, 1990), from the same random numbers in each
/// round. Rounds end when they move the parameters by a small fraction of a standard error.
///
/// The estimate is consistent if the model is right and the cells are missing at random: whether
/// a cell is missing may depend on the cells that are present, but not on its own value.
///
/// Rows with gaps are [`Samples`], so they can be weighted and resampled like any others. Each
/// discrete column has one more state, the last, for a missing cell. A missing real cell is
/// [`GAP`](Self::GAP).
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
    pub(super) draws: Option<usize>,
    by_moments: bool,
    pub(super) max_rounds: usize,
    pub(crate) seed: u64,
    pub(super) monitor: Monitor,
}

impl Default for Imputation {
    fn default() -> Self {
        Self::new()
    }
}

impl Imputation {
    /// The value of a real cell that is missing.
    pub const GAP: f64 = gaps::GAP;

    /// As many draws as the gaps call for, at most 300 rounds, and the seed 0.
    pub fn new() -> Self {
        Self {
            draws: None,
            by_moments: false,
            max_rounds: 300,
            seed: 0,
            monitor: Monitor::default(),
        }
    }

    /// Sets the draws per unit of weight of an incomplete row, in each round.
    ///
    /// By default a discrete row gets 8 and a real one 4, and up to 8 times as many if some pair of
    /// columns is mostly missing. Rows get fewer, down to 4, where they would come to over 2¹⁸.
    pub fn draws(self, draws: usize) -> Self {
        let draws = Some(draws);
        Self { draws, ..self }
    }

    /// Says whether the fit depends on real rows only through their mean and covariance.
    ///
    /// Plain score matching of a Gaussian does, and so does its likelihood. The rounds are then
    /// exact and far cheaper: each fits a few rows that have the expected moments. Discrete and
    /// non-negative models ignore this.
    pub fn by_moments(self, by_moments: bool) -> Self {
        Self { by_moments, ..self }
    }

    /// Sets the most rounds, after which the fit stops as [`Unsettled`](crate::Stop::Unsettled).
    pub fn max_rounds(self, max_rounds: usize) -> Self {
        Self { max_rounds, ..self }
    }

    /// Sets the seed of the draws.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Tells `monitor` of each round.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        check::at_least("the number of draws", self.draws.unwrap_or(1), 1)?;
        check::at_least("the limit on rounds", self.max_rounds, 1)?;
        Ok(())
    }

    pub(super) fn uses_moments(&self, domain: &Domain) -> bool {
        self.by_moments && matches!(domain, Domain::Real(_))
    }

    /// The noise of the draws counts for more as the cells present count for less.
    pub(super) fn draws_for(&self, gaps: &Gaps, overlap: &Overlap) -> usize {
        let usual = if gaps.domain.has_states() { 8.0 } else { 4.0 };
        let odds = overlap.least_share.recip() - 1.0;
        (self.draws).unwrap_or((usual * (2.0 * odds).clamp(1.0, MOST_EXTRA)) as usize)
    }

    pub(super) fn plan(&self, gaps: &Gaps, overlap: &Overlap) -> Plan {
        Plan::pooled(gaps, self.draws_for(gaps, overlap), self.seed)
    }

    /// Roughly the most bytes that the draws take, if `incomplete` of `rows` discrete rows have gaps.
    ///
    /// Once the data are at hand, [`memory_for`](Self::memory_for) is far closer.
    pub fn memory(&self, rows: usize, incomplete: usize, columns: usize) -> f64 {
        let copies = 2.0 * (4.0 * incomplete as f64 + MOST_COPIES as f64);
        table_bytes(rows as f64 + copies, columns as f64)
    }

    /// The most rows that a round gives to the fit, for a model of this `domain`.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit), if the data are at fault.
    pub fn filled_rows(&self, domain: &Domain, data: &Samples) -> Result<usize, Error> {
        let gaps = Gaps::new(domain.clone(), data)?;
        let plan = match self.uses_moments(domain) {
            true => Plan::completion(&gaps, self.seed),
            false => self.plan(&gaps, &gaps.overlap()),
        };
        let copies =
            |row| super::states::listed(&gaps, row, &plan).unwrap_or(plan.copies(&gaps, row));
        Ok(gaps.complete.len() + gaps.incomplete.iter().map(copies).sum::<usize>())
    }

    /// The most bytes that the rounds take beside one fit, whose `footprint` is on the
    /// [`filled_rows`](Self::filled_rows).
    pub fn memory_for(&self, footprint: &Footprint) -> f64 {
        let workload = &footprint.workload;
        let (rows, d) = (workload.rows as f64, workload.columns());
        let tables = table_bytes(rows, workload.row_bytes());
        let steps = 16.0 * (DEPTH * RULER_ROWS) as f64 + footprint.vectors(DEPTH as f64 + 2.0);
        let columns = 8192.0 * d + 8.0 * d * d + workload.sum_bytes(d * d);
        tables + steps + columns + 4.0 * (footprint.model + footprint.cache)
    }

    /// The table with each gap drawn from the cells present in its column, for a model of `domain`.
    ///
    /// Its dependence is too weak for an estimate. It serves to set up an estimator.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit), if the data are at fault.
    pub fn first_filling(&self, domain: &Domain, data: &Samples) -> Result<Samples, Error> {
        self.margins(&Gaps::new(domain.clone(), data)?)
    }

    pub(crate) fn margins(&self, gaps: &Gaps) -> Result<Samples, Error> {
        let filling = Filling::from_margins(gaps, &Plan::completion(gaps, self.seed));
        Ok(filling.into_samples(gaps)?.merged())
    }

    /// Fits `model` to `data`, where `refit(start, rows)` fits complete rows from a warm start.
    ///
    /// Rows with no cell present are left out. The weight of every other is shared among its
    /// copies, so `refit` should not search for a penalty: [`fit_tuned`](Self::fit_tuned) does
    /// that. A refit that does not converge ends the rounds, and is the result. Two columns that no
    /// row has together get no coupling.
    ///
    /// # Errors
    /// If a setting is out of range, the data are not of the model's domain with gaps, some column
    /// has no cell present, or `refit` fails or returns a model of another shape.
    pub fn fit<M: Imputable + Clone>(
        &self,
        model: M,
        data: &Samples,
        mut refit: impl FnMut(M, &Samples) -> Result<Fit<M>, Error>,
    ) -> Result<Imputed<M>, Error> {
        let mut rounds = Rounds::new(self, model.domain(), data)?;
        let fit = rounds.run(model, &mut refit)?;
        Ok(rounds.finish(fit))
    }

    /// Fits, and then shows `visit` the models of a chain of stochastic EM from the estimate.
    pub(crate) fn fit_then_draw<M: Imputable + Clone>(
        &self,
        model: M,
        data: &Samples,
        refit: &mut Refit<'_, M>,
        visit: &mut dyn FnMut(&M),
    ) -> Result<Imputed<M>, Error> {
        let mut rounds = Rounds::new(self, model.domain(), data)?;
        let mut fit = rounds.run(model, refit)?;
        if fit.converged() {
            fit.report.stop = rounds.draw_chain(&fit.model, refit, visit)?;
        }
        Ok(rounds.finish(fit))
    }
}

/// The filled table in parts and joined, the completions, and the list of the gaps.
fn table_bytes(rows: f64, row_bytes: f64) -> f64 {
    rows * (3.0 * row_bytes + 112.0)
}
