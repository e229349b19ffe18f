use bregman_core::kernel::shards;
use bregman_core::math::{self, log_sum_exp};
use bregman_core::rand::RngExt;
use bregman_core::shared::states;
use bregman_core::{Domain, Model, Samples, check, stream};

use super::traits::{Draws, LogNormalizer, Normalize, Sample};
use crate::Error;

/// The exact distribution of any discrete model with few states, found by listing them all.
#[derive(Debug, Clone)]
pub struct Enumeration {
    domain: Domain,
    cumulative: Vec<f64>,
    log_normalizer: f64,
}

impl Enumeration {
    /// The most states that are listed: those of 22 binary columns.
    pub const MAX_STATES: usize = states::MOST_LISTED;

    /// Evaluates the model at every state.
    ///
    /// # Errors
    /// If there are more than [`MAX_STATES`](Self::MAX_STATES), or ln Z is not finite.
    pub fn new(model: &dyn Model) -> Result<Self, Error> {
        let (domain, limit) = (model.domain(), Self::MAX_STATES);
        check::discrete("model", &domain)?;
        let Some(count) = states::count(&domain, limit) else {
            return Err(Error::TooManyStates { domain, limit });
        };
        let mut cumulative = shards::map(count, |numbers, out| {
            model.log_density(states::rows(&domain, numbers).rows(), out);
        });
        let log_normalizer = check::finite("ln Z", log_sum_exp(&cumulative))?;
        cumulative
            .iter_mut()
            .for_each(|density| *density -= log_normalizer);
        math::exp(&mut cumulative);
        for state in 1..count {
            cumulative[state] += cumulative[state - 1];
        }
        Ok(Self {
            domain,
            cumulative,
            log_normalizer,
        })
    }
}

impl Sample for Enumeration {
    fn sample(&self, rows: usize, seed: u64) -> Result<Draws, Error> {
        check::allocation::<f64>("sample", &[rows, self.domain.columns()])?;
        let mut rng = stream(seed, "exact sample", 0);
        let total = self.cumulative[self.cumulative.len() - 1];
        let numbers = (0..rows).map(|_| {
            let level = total * rng.random::<f64>();
            self.cumulative.partition_point(|&below| below <= level)
        });
        Ok(Draws::exact(Samples::new(
            self.domain.clone(),
            states::rows(&self.domain, numbers),
        )?))
    }
}

impl Normalize for Enumeration {
    fn log_normalizer(&self, _seed: u64) -> Result<LogNormalizer, Error> {
        Ok(LogNormalizer::exact(self.log_normalizer))
    }
}
