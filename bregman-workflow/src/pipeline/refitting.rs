//! Fitting parts of a table, where no fit to the whole is wanted.

use bregman_core::Samples;
use bregman_io::Run;

use super::gaps::Gaps;
use super::inference::Refit;
use super::recipe::Recipe;
use crate::Result;
use crate::data::Data;
use crate::families::{Family, Visitor};
use crate::plan::Plan;
use crate::settings::Penalty;

/// Fits any rows of a table silently, and fails unless the fit is an estimate.
pub fn refit<M: Family>(
    (recipe, gaps, start): (&Recipe<M>, Option<&Gaps<M>>, &M),
    rows: &Samples,
    seed: u64,
) -> Result<M> {
    let fit = match gaps {
        Some(gaps) => gaps.repeat(recipe, start, rows, seed)?,
        None => recipe.repeat(start.clone(), rows, seed)?,
    };
    Ok(fit.into_converged()?)
}

/// Gives some work the means to fit rows of the data, with the name of the method.
///
/// An automatic penalty is chosen once, on all the rows.
pub struct Refitting<'a, T>(
    pub &'a Plan,
    pub &'a Data,
    pub &'a Run,
    pub &'a dyn Fn(&Refit) -> Result<T>,
);

impl<T> Visitor for Refitting<'_, T> {
    type Output = Result<T>;

    fn visit<M: Family>(self) -> Result<T> {
        let Self(plan, data, run, work) = self;
        let start = M::start(&plan.choices, &data.variables, &data.samples, run)?;
        let gaps = Gaps::of(plan, data, run);
        let complete =
            (gaps.as_ref()).map_or(Ok(data.samples.clone()), |gaps| gaps.filled(&start))?;
        let mut setup = plan.setup(&complete, data.variables.names(), run);
        let mut recipe = Recipe::new(plan.estimator(&mut setup)?, &setup)?;
        if plan.choices.l2 == Penalty::Auto {
            recipe = recipe.settled(start.clone(), &complete, run.seed)?.0;
        }
        let how = (&recipe, gaps.as_ref(), &start);
        work(&|rows, seed| Ok(refit(how, rows, seed)?.network(&data.variables)))
    }
}
