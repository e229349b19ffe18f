//! The peak memory of a plan. The libraries know each step's, and this adds up the steps.

use bregman_core::Workload;
use bregman_estimators::{Bootstrap, Imputation, Uncertainty};
use bregman_io::wording::count;
use bregman_io::{Message, Run, Within, message};

use super::recipe::Recipe;
use crate::data::Data;
use crate::families::{Family, Support, Visitor};
use crate::methods::noise;
use crate::plan::Plan;
use crate::{Error, Result};

/// What the tests of edges keep of each independent unit, which may be one row.
const UNIT_BYTES: f64 = 40.0;

impl Plan {
    /// Refuses a fit that would not stay within the memory budget.
    pub fn check_memory(&self, data: &Data, run: &Run) -> Result<()> {
        let bytes = self.peak(data, rayon::current_num_threads(), run)?;
        Ok(run.memory.check(bytes, self.job(data))?)
    }

    /// The most threads on which the fit stays within it.
    pub fn threads(&self, data: &Data, run: &Run) -> Result<usize> {
        self.peak(data, 1, run)?;
        let peak = |threads| self.peak(data, threads, run).unwrap_or(f64::INFINITY);
        Ok(run.memory.threads_for(peak, self.job(data))?)
    }

    /// The peak bytes of all that the plan asks for on this many threads, with the data.
    pub fn peak(&self, data: &Data, threads: usize, run: &Run) -> Result<f64> {
        match self.is_by_ranges() {
            true => Ok(super::ranges::peak(self, data, threads, run)),
            false => self.model.accept(AskPeak(self, data, threads, run)),
        }
    }

    /// What a refusal calls the fit.
    fn job(&self, data: &Data) -> Message {
        let noun = data.variables.sites.as_ref().map_or("variable", |_| "site");
        let columns = count(data.samples.columns(), noun);
        let mut job = message!("fitting {columns} to "(count(data.samples.len(), "row")));
        if self.choices.errors {
            job = message!((job) " with " errors);
        }
        if self.choices.boost.is_some() {
            job = message!((job) " by boosting, which keeps its noise rows (see " nu "),");
        }
        job
    }
}

struct AskPeak<'a>(&'a Plan, &'a Data, usize, &'a Run);

impl Visitor for AskPeak<'_> {
    type Output = Result<f64>;

    fn visit<M: Family>(self) -> Result<f64> {
        let Self(plan, data, threads, run) = self;
        let choices = &plan.choices;
        let mut workload = Workload::of(&data.samples);
        workload.threads = threads;
        workload.domain = data.domain();
        if data.gaps.is_some() {
            let filled = (plan.imputation()).filled_rows(&workload.domain, &data.samples)?;
            workload.rows = filled;
        }
        let footprint = |workload: &Workload| M::footprint(choices, workload);
        let size = footprint(&workload);

        let mut setup = plan.setup(&data.samples, data.variables.names(), run);
        setup.sizing = true;
        let mut peak = match M::own_memory(choices, &workload) {
            Some(own) => own,
            None => {
                let estimator = M::Support::estimator(plan.method, &mut setup)?;
                Recipe::<M>::new(estimator, &setup)?.memory(&footprint, &workload)
            }
        };
        let columns = data.samples.columns();
        let imputing = data
            .gaps
            .map_or(0.0, |_| plan.imputation().memory_for(&size));
        let fitting = peak + imputing;
        peak = fitting;
        if let Some(resamples) = choices.bootstrap.max(choices.stability) {
            // The bootstrap counts on every thread of the present pool.
            let [ours, pool] = [threads, rayon::current_num_threads()].map(|n| 2 * n - 1);
            let share = ours.min(resamples) as f64 / pool.min(resamples).max(1) as f64;
            let refit = share * (fitting + workload.bytes());
            // Subsamples keep no statistics. A node has three centralities, and a distance for each.
            let statistics = (choices.bootstrap).map_or(0, |_| columns * columns / 2 + 6 * columns);
            peak = size.model + Bootstrap::new(resamples).memory(statistics, refit);
        }
        if choices.predictability {
            // Each thread predicts a column of a fold, and every row keeps two errors for each.
            let held_out = Imputation::new()
                .draws(if data.gaps.is_some() { 128 } else { 2 })
                .prediction_memory(workload.rows / 4, columns);
            let errors = 48.0 * (workload.rows * columns) as f64 + 2.0 * workload.bytes();
            peak = peak.max(size.model + errors + fitting.max(threads as f64 * held_out));
        }
        if choices.errors {
            let matrices = Uncertainty::memory(size.parameters as usize).map_err(Error::from);
            let units = workload.merging().peak() + UNIT_BYTES * workload.rows as f64;
            peak = peak.max(fitting + units + matrices.within(Message::option("errors"))?);
        }
        if plan.is_checked {
            peak = peak.max(size.model + imputing + M::Support::mismatch_memory(&size));
        }
        if plan.method.draws_noise() {
            let noise = noise::memory(choices, &workload);
            peak = noise.held + peak.max(noise.working);
        }
        // The start is kept throughout, for whatever fits again.
        Ok(data.bytes() + size.model + peak.max(M::saving_memory(&size)))
    }
}
