use std::fmt;
use std::sync::Arc;

use bregman_core::kernel::shards::BLOCK_ROWS;
use bregman_core::{Footprint, Generator, Model, Noise, Samples, Usage, check};

use super::coverage::Source;
use super::gauss_newton::GaussNewton;
use super::memory;
use super::noise_rows::{Listed, NoiseRows};
use super::two_sample::{Form, TwoSample, check_generator};
use crate::Error;

/// The settings of every method that sets the data against a noise distribution.
#[derive(Clone)]
pub(crate) struct NoiseContrast {
    noise: Arc<dyn Noise>,
    pub generator: Arc<dyn Generator>,
    /// Noise rows per unit of row weight, unless they are given.
    pub nu: f64,
    pub given: Option<Samples>,
}

impl NoiseContrast {
    pub fn new(noise: impl Noise + 'static, generator: impl Generator + 'static) -> Self {
        Self {
            noise: Arc::new(noise),
            generator: Arc::new(generator),
            nu: 10.0,
            given: None,
        }
    }

    /// The noise rows' own memory, and their number.
    pub fn noise_memory(&self, footprint: &Footprint) -> (Usage, usize) {
        let workload = &footprint.workload;
        match &self.given {
            Some(given) => {
                let densities = Usage::new(8.0 * given.len() as f64, 0.0);
                (
                    workload.with_rows(given.len()).merging() + densities,
                    given.len(),
                )
            }
            None => NoiseRows::memory(
                &workload.with_rows((self.nu * workload.total_weight).ceil() as usize),
            ),
        }
    }

    /// The memory of the objective, with its noise rows.
    pub fn memory(&self, footprint: &Footprint) -> Usage {
        let (workload, (noise, noise_rows)) = (&footprint.workload, self.noise_memory(footprint));
        let rows = workload.rows as f64;
        let preconditioner = footprint
            .preconditioner
            .or(GaussNewton::memory(footprint, rows));
        let preconditioner = preconditioner.unwrap_or(0.0) + 8.0 * rows;
        let data = memory::by_blocks(footprint, footprint.block, preconditioner);
        // A thread may draw a block again, and evaluate the noise on a copy of it.
        let block = footprint.block + 3.0 * BLOCK_ROWS as f64 * (workload.row_bytes() + 64.0);
        let all = workload.with_rows(noise_rows.saturating_add(workload.rows + BLOCK_ROWS));
        let pass = all.sum_bytes(footprint.parameters + 1.0) + all.busy_threads() * block;
        data.in_turn_with(noise)
            .in_turn_with(Usage::new(0.0, pass + preconditioner))
    }

    /// The objective of Eq. 13 on the distinct data rows. Errors name `method`.
    pub fn objective(
        &self,
        method: &'static str,
        model: Box<dyn Model>,
        data: &Samples,
        seed: u64,
    ) -> Result<TwoSample, Error> {
        check_generator(method, &*self.generator)?;
        check::domain("data", &model.domain(), data.domain())?;
        check::domain("noise", &model.domain(), &self.noise.domain())?;
        let total = data.total_weight();
        let (noise, nu) = match &self.given {
            Some(given) => (
                NoiseRows::listed(&*self.noise, given.merged())?,
                given.total_weight() / total,
            ),
            None => {
                let nu = check::positive("nu", self.nu)?;
                (NoiseRows::draw(&self.noise, nu * total, seed)?, nu)
            }
        };
        Ok(TwoSample {
            model,
            generator: self.generator.clone(),
            form: Form::Ratio { nu },
            data: Listed::new(&*self.noise, data.merged())?,
            noise,
            source: Some(Source {
                noise: self.noise.clone(),
                seed,
            }),
            rough: false,
        })
    }
}

impl fmt::Debug for NoiseContrast {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NoiseContrast")
            .field("generator", &self.generator)
            .field("nu", &self.nu)
            .finish_non_exhaustive()
    }
}
