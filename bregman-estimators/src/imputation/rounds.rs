//! The rounds of EM on one table.

use std::ops::Range;

use bregman_core::kernel::pairs;
use bregman_core::kernel::simd::dot;
use bregman_core::{Domain, Group, Imputable, Role, Samples, Warning, check};

use super::acceleration::{Anderson, Ruler};
use super::filling::{Filling, Plan};
use super::gaps::{Gaps, Overlap};
use super::outcome::Imputed;
use super::reals::Normal;
use super::settings::Imputation;
use crate::{Error, Fit, Stop};

/// The steps of stochastic EM where next to nothing is missing, and the most.
const CHAIN_STEPS: (f64, f64) = (36.0, 400.0);

pub(crate) type Refit<'a, M> = dyn FnMut(M, &Samples) -> Result<Fit<M>, Error> + 'a;

pub(super) struct Rounds<'a> {
    settings: &'a Imputation,
    pub gaps: Gaps,
    pub overlap: Overlap,
    plan: Plan,
    ruler: Ruler,
    /// The table with each gap drawn from its own column, and later from the latest fit.
    pub completion: Samples,
    /// The couplings that are held at zero.
    absent: Vec<Range<usize>>,
    done: usize,
    passes: usize,
}

impl<'a> Rounds<'a> {
    pub fn new(settings: &'a Imputation, domain: Domain, data: &Samples) -> Result<Self, Error> {
        settings.check()?;
        let gaps = Gaps::new(domain, data)?;
        let overlap = gaps.overlap();
        let completion = settings.margins(&gaps)?;
        Ok(Self {
            plan: settings.plan(&gaps, &overlap),
            ruler: Ruler::new(&completion)?,
            settings,
            gaps,
            overlap,
            completion,
            absent: Vec::new(),
            done: 0,
            passes: 0,
        })
    }

    /// The squared distance of two models, in standard errors.
    pub fn distance<M: Imputable>(&self, from: &M, to: &M) -> Result<f64, Error> {
        let step = self.ruler.step(from, to)?;
        Ok(dot(&step, &step))
    }

    fn refit<M: Imputable + Clone>(
        &mut self,
        start: M,
        rows: &Samples,
        refit: &mut Refit<'_, M>,
    ) -> Result<Fit<M>, Error> {
        self.settings.monitor.report("imputing", self.done, None)?;
        let size = start.parameters().len();
        self.accept(refit(start, rows)?, size)
    }

    /// Counts a fit, which must have `size` parameters, and clears its absent couplings.
    pub fn accept<M: Imputable + Clone>(
        &mut self,
        mut fit: Fit<M>,
        size: usize,
    ) -> Result<Fit<M>, Error> {
        check::domain("refitted model", &self.gaps.domain, &fit.model.domain())?;
        check::length("refitted parameters", size, fit.model.parameters().len())?;
        self.done += 1;
        self.passes += fit.report.passes;
        if !self.absent.is_empty() {
            let mut cleared = fit.model.clone();
            let parameters = cleared.parameters_mut();
            (self.absent.iter()).for_each(|range| parameters[range.clone()].fill(0.0));
            if cleared.improper_column().is_none() {
                fit.model = cleared;
            }
        }
        Ok(fit)
    }

    /// Holds at zero the couplings of columns that no row has together, and if `selected` also
    /// those that are zero in `model`.
    ///
    /// Any coupling of the first kind would suit the data, and would sway the others. Those of the
    /// second lie just below the chosen penalty, and other draws could lift them over it.
    pub fn hold(&mut self, model: &impl Imputable, selected: bool) {
        let is_absent = |group: &Group| match group.role {
            Role::Coupling(i, j) => {
                let mut entries = model
                    .parameters()
                    .get(group.range.clone())
                    .into_iter()
                    .flatten();
                (selected && entries.all(|&entry| entry == 0.0))
                    || self.overlap.apart.binary_search(&(i, j)).is_ok()
            }
            _ => false,
        };
        let layout = model.layout();
        self.absent = Vec::from_iter(layout.groups().filter(is_absent).map(|group| group.range));
    }

    /// Makes sure that the cells present can support a `fit` to the completion.
    fn confirm<M: Imputable + Clone>(
        &self,
        mut fit: Fit<M>,
        refit: &mut Refit<'_, M>,
    ) -> Result<Fit<M>, Error> {
        if self.gaps.incomplete.is_empty() || !fit.converged() {
            return Ok(fit);
        }
        // Filled cells hide that the others have no finite estimate. A penalty may give them one,
        // which only a fit to the rows in question can tell.
        if let Some((i, j)) = self.weakest_columns() {
            let gaps = &self.gaps;
            let mut rows = Filling::from_margins(gaps, &Plan::completion(gaps, self.settings.seed));
            for (weight, &row) in rows.weights.iter_mut().zip(&rows.sources) {
                *weight *= f64::from(gaps.cell(row, i).and(gaps.cell(row, j)).is_some());
            }
            let trial = refit(fit.model.clone(), &rows.into_samples(gaps)?.merged());
            if trial.is_ok_and(|trial| trial.report.stop == Stop::NoFiniteEstimate) {
                fit.report.stop = Stop::NoFiniteEstimate;
                fit.report.warnings.push(match i == j {
                    true => Warning::FewCells { column: i },
                    false => Warning::EmptyCell {
                        columns: (i, j),
                        pairs: 1,
                    },
                });
            }
        }
        Ok(fit)
    }

    /// A pair with an empty cell, or twice a real column with no more cells than there are columns.
    fn weakest_columns(&self) -> Option<(usize, usize)> {
        let (gaps, d) = (&self.gaps, self.gaps.columns.len());
        if gaps.domain.is_discrete() {
            return pairs::all(d).find(|&(i, j)| gaps.has_empty_cell(i, j));
        }
        let open = || (0..d).filter(|&site| gaps.columns[site].is_open);
        let cells = |site| (0..gaps.data.len()).filter_map(move |row| gaps.cell(row, site));
        let terms = open().count();
        let site = open().find(|&site| cells(site).nth(terms).is_none())?;
        Some((site, site))
    }

    /// The table that the E-step makes under `model`, unless the law of the gaps is improper.
    fn expected(&self, model: &impl Imputable) -> Option<Samples> {
        let gaps = &self.gaps;
        match self.settings.uses_moments(&gaps.domain) {
            true => Normal::new(gaps, model.gap_law(), true)?.expected_table(),
            false => (Filling::from_model(gaps, model, &self.plan)?.into_samples(gaps)).ok(),
        }
    }

    /// Starts from a fit of `model` to the completion, and settles.
    pub fn run<M: Imputable + Clone>(
        &mut self,
        model: M,
        refit: &mut Refit<'_, M>,
    ) -> Result<Fit<M>, Error> {
        self.hold(&model, false);
        let first = self.refit(model, &self.completion.clone(), refit)?;
        let first = self.confirm(first, refit)?;
        self.settle(first, refit)
    }

    /// Goes on from `fit` until the fit to the filled table is the model that filled it.
    pub fn settle<M: Imputable + Clone>(
        &mut self,
        mut fit: Fit<M>,
        refit: &mut Refit<'_, M>,
    ) -> Result<Fit<M>, Error> {
        if self.gaps.incomplete.is_empty() {
            return Ok(fit);
        }
        // A round covers only the share of the way that the cells present make up.
        let (size, share) = (
            fit.model.parameters().len() as f64,
            self.overlap.least_share,
        );
        let tolerance = match self.settings.uses_moments(&self.gaps.domain) {
            true => 1e-3,
            false => 0.01 * (0.1 * size).sqrt().max(1.0),
        };
        let mut anderson = Anderson::new(share * tolerance, share * (size + 20.0));
        while fit.converged() {
            if self.done >= self.settings.max_rounds {
                fit.report.stop = Stop::Unsettled;
                break;
            }
            let (mut guess, leap) = (fit.model.clone(), anderson.extrapolate());
            if let Some(point) = &leap {
                guess.parameters_mut().copy_from_slice(point);
            }
            let proper = leap.is_none() || guess.improper_column().is_none();
            let next = match proper.then(|| self.expected(&guess)).flatten() {
                Some(rows) => Some(self.refit(fit.model.clone(), &rows, refit)?),
                None => None,
            };
            let stop = (next.as_ref()).map_or(Stop::NoDistribution, |next| next.report.stop);
            if leap.is_some() && !matches!(stop, Stop::Converged | Stop::Cancelled) {
                anderson.forget();
                continue;
            }
            fit = next.unwrap_or(fit);
            fit.report.stop = stop;
            let step = self.ruler.step(&guess, &fit.model)?;
            if anderson.settles_with(fit.model.parameters(), step) {
                break;
            }
        }
        let plan = Plan::completion(
            &self.gaps,
            self.settings.seed.wrapping_add(self.done as u64),
        );
        if fit.converged()
            && let Some(filling) = Filling::from_model(&self.gaps, &fit.model, &plan)
        {
            self.completion = filling.into_samples(&self.gaps)?.merged();
        }
        Ok(fit)
    }

    /// Fills the gaps once from the last model and fits them, again and again. Says how that ended.
    pub fn draw_chain<M: Imputable + Clone>(
        &mut self,
        estimate: &M,
        refit: &mut Refit<'_, M>,
        visit: &mut dyn FnMut(&M),
    ) -> Result<Stop, Error> {
        // The chain forgets as slowly as EM converges.
        let steps = (CHAIN_STEPS.0 / self.overlap.least_share).min(CHAIN_STEPS.1) as usize;
        let (mut model, burn_in) = (estimate.clone(), steps / 16);
        let (mut kept, mut failed) = (0, 0);
        while kept < burn_in + steps {
            let seed = self.settings.seed.wrapping_add(1 + self.done as u64);
            let plan = Plan::completion(&self.gaps, seed);
            let Some(filling) = Filling::from_model(&self.gaps, &model, &plan) else {
                return Ok(Stop::NoDistribution);
            };
            let next = self.refit(model.clone(), &filling.into_samples(&self.gaps)?, refit)?;
            if !next.converged() {
                failed += 1;
                if next.report.stop == Stop::Cancelled || failed > steps / 4 {
                    return Ok(next.report.stop);
                }
                continue;
            }
            (model, kept) = (next.model, kept + 1);
            if kept > burn_in {
                visit(&model);
            }
        }
        Ok(Stop::Converged)
    }

    pub fn finish<M>(self, mut fit: Fit<M>) -> Imputed<M> {
        (fit.report.passes, fit.imputed) = (self.passes, !self.gaps.incomplete.is_empty());
        if let apart @ [columns, ..] = &self.overlap.apart[..] {
            let (columns, pairs) = (*columns, apart.len());
            (fit.report.warnings).push(Warning::NeverTogether { columns, pairs });
        }
        Imputed {
            fit,
            rounds: self.done,
            completion: self.completion,
        }
    }
}
