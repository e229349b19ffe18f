//! Fitting a table that has missing cells.

use std::cell::RefCell;

use bregman_core::{Monitor, Samples};
use bregman_estimators::{Estimator, Fit, Imputation, Imputed};
use bregman_io::Run;

use super::recipe::Recipe;
use crate::data::{self, Data};
use crate::families::{Family, Imputer, Support};
use crate::methods::Setup;
use crate::plan::Plan;
use crate::report::FitReport;
use crate::settings::Settings;
use crate::{Error, Result};

/// A table with gaps, and how its family fills them.
pub struct Gaps<'a, M> {
    imputer: Imputer<M>,
    pub how: Imputation,
    counts: data::Gaps,
    plan: &'a Plan,
    data: &'a Data,
    run: &'a Run,
}

impl<'a, M: Family> Gaps<'a, M> {
    /// `None` if the rows are complete.
    pub fn of(plan: &'a Plan, data: &'a Data, run: &'a Run) -> Option<Self> {
        Some(Self {
            imputer: M::IMPUTER?,
            counts: data.gaps?,
            how: plan.imputation().seed(run.seed).monitor(run.monitor()),
            plan,
            data,
            run,
        })
    }

    /// The rows with their gaps filled once. They serve to set up the estimator, and no further.
    pub fn filled(&self, start: &M) -> Result<Samples> {
        match self.plan.method.draws_noise() {
            // Noise must be close to the data.
            true => self.completed(start),
            false => Ok((self.how).first_filling(&start.domain(), &self.data.samples)?),
        }
    }

    /// The rows with their gaps drawn from a quick dense fit.
    pub fn completed(&self, start: &M) -> Result<Samples> {
        let Self { plan, data, .. } = *self;
        let rows = self.how.first_filling(&start.domain(), &data.samples)?;
        let method = M::usual(&Settings::default(), data).method;
        let mut setup = Setup {
            abilities: method.abilities(),
            ..plan.setup(&rows, data.variables.names(), self.run)
        };
        let pilot: Estimator<M> = M::Support::estimator(method, &mut setup)?;
        let pilot = pilot.l2(1.0).solver(plan.choices.silent_solver(self.run));
        let refit = &mut |model, rows: &Samples| pilot.fit(model, rows);
        let imputed = (self.imputer.fit)(&self.how, start.clone(), &data.samples, refit)?;
        Ok(imputed.completion().clone())
    }

    /// Fits the table, and draws its gaps from the fit. The recipe keeps the chosen penalty.
    pub fn fit(&self, recipe: &mut Recipe<M>, start: &M) -> Result<(Fit<M>, FitReport, Samples)> {
        let (rows, names) = (&self.data.samples, self.data.variables.names());
        let found = self.impute(&self.how, recipe, start, rows, self.run.seed);
        let (imputed, settled) = found.map_err(|error| Error::naming(error, names))?;
        recipe.adopt(settled);
        let mut report = FitReport::new(imputed.fit(), rows, names);
        report.detail("imputed_cells", self.counts.cells);
        report.detail("incomplete_rows", self.counts.rows);
        report.detail("imputation_rounds", imputed.rounds());
        let completion = imputed.completion().clone();
        Ok((imputed.into_fit(), report, completion))
    }

    /// Imputes and fits a resample of the table.
    pub fn repeat(
        &self,
        recipe: &Recipe<M>,
        start: &M,
        rows: &Samples,
        seed: u64,
    ) -> Result<Fit<M>> {
        let how = self.how.clone().seed(seed).monitor(Monitor::default());
        Ok(self.impute(&how, recipe, start, rows, seed)?.0.into_fit())
    }

    /// The fit, and the recipe with nothing left to search for.
    fn impute<'r>(
        &self,
        how: &Imputation,
        recipe: &Recipe<'r, M>,
        start: &M,
        rows: &Samples,
        seed: u64,
    ) -> Result<(Imputed<M>, Recipe<'r, M>), bregman_estimators::Error> {
        let settled = RefCell::new(recipe.clone());
        let refit = &mut |model, rows: &Samples| settled.borrow().repeat(model, rows, seed);
        let search = &mut |rows: &Samples| {
            let (chosen, fit) = recipe.settled(start.clone(), rows, seed)?;
            settled.replace(chosen);
            Ok(fit)
        };
        let imputed = match recipe.searches() {
            true => (self.imputer.fit_tuned)(how, start, rows, search, refit)?,
            false => (self.imputer.fit)(how, start.clone(), rows, refit)?,
        };
        Ok((imputed, settled.into_inner()))
    }
}
