use bregman_core::shared::chains::{self, Schedule, Search, Sweeper};
use bregman_core::{Discrete, Footprint, Monitor, Samples, check};

use super::margins::{Margins, grouped, pooled};
use super::mismatch::Mismatch;
use crate::Error;

/// Each stage does four times the work of the last.
const STAGES: u32 = 4;
const GROUPS: usize = 16;
/// The nominal seconds past which no stage but the first two is begun.
const MOST_SECONDS: f64 = 5.0;

/// A cheap test of whether a discrete model is grossly unlike its data.
///
/// Methods that see a model only near its data can leave most of its mass far from them. This
/// searches for modes and weighs them, as the samplers do, but with a few thousand sweeps. It
/// takes more only if those leave a [`Mismatch`] possible.
///
/// ```
/// use bregman_estimators::Screening;
/// use bregman_models::{Boltzmann, Sample};
///
/// let rare = Boltzmann::new(&[-2.0; 3], &[0.0; 9])?;
/// let data = rare.sample(500, 0)?.samples;
/// assert_eq!(Screening::new().mismatch(&rare, &data)?, None);
/// assert!(Screening::new().mismatch(&Boltzmann::zeros(3)?, &data)?.is_some());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Screening {
    seed: u64,
    monitor: Monitor,
}

impl Screening {
    /// The test with the seed 0.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the seed of the chains.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Tells `monitor` of the progress, and lets it cancel.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// The peak bytes of the test.
    pub fn memory(&self, footprint: &Footprint) -> f64 {
        let (chains, runs, rows) = sizes(1 << (STAGES - 1));
        let states: usize = footprint.workload.domain.levels().iter().sum();
        let margins = 16.0 * footprint.workload.rows as f64 + (8 * (GROUPS + 8) * states) as f64;
        chains::memory(footprint, chains, runs, rows) + margins
    }

    /// The mismatch between the model and the data, if the chains show one.
    ///
    /// # Errors
    /// If the data are not of the model's domain, a parameter is not finite, or it is cancelled.
    pub fn mismatch(
        &self,
        model: &dyn Discrete,
        data: &Samples,
    ) -> Result<Option<Mismatch>, Error> {
        check::discrete("model", &model.domain())?;
        check::domain("data", &model.domain(), data.domain())?;
        check::all_finite("parameters", model.parameters())?;
        let (sweeper, margins) = (
            Sweeper::new(model).monitor(&self.monitor),
            Margins::new(data)?,
        );
        let mut likely = None;
        for stage in 0..STAGES {
            let (scale, seed) = (1 << stage, self.seed ^ u64::from(stage) << 56);
            let (chains, runs, rows) = sizes(scale);
            if stage >= 2 && 4 * rows * scale > sweeper.sweeps_in(MOST_SECONDS) {
                break;
            }
            let search = Search {
                chains,
                sweeps: 32 * scale,
                starts: Some(data),
            };
            let schedule = Schedule {
                runs,
                first_steps: 12 * scale,
                max_steps: 12 * scale,
                target_error: 1.0,
                even_share: 0.1,
            };
            let population = sweeper.population(search, schedule, seed)?;
            let count = population.ends.len();
            let rows = rows.next_multiple_of(count);
            let draws = Samples::new(
                model.domain(),
                sweeper.draw(&population.ends, rows, scale, seed)?,
            )?;
            let draws = draws.with_weights(population.shares().repeat(rows / count))?;
            let (values, errors) = pooled(&grouped(&margins, &draws, count, GROUPS)?);
            // The largest of many noisy gaps overstates, but twice the tolerance must be ruled out.
            let is_small = |(&(gap, most), error): (&(f64, f64), &f64)| {
                gap - 0.5 * error <= most && gap + 2.0 * error <= 2.0 * most
            };
            if margins.gaps(&values).iter().zip(&errors).all(is_small) {
                return Ok(None);
            }
            let sure = margins.mismatch(&values, &errors, 4.0);
            if stage > 0 && sure.is_some() {
                return Ok(sure);
            }
            likely = margins.mismatch(&values, &errors, 2.0);
        }
        Ok(likely)
    }
}

/// The chains of a stage's search, its annealing runs, and the rows that it draws.
fn sizes(scale: usize) -> (usize, usize, usize) {
    (32 * scale, 96 * scale, 2048 * scale)
}
